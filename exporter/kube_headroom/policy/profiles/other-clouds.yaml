# Their published rules are not exact enough to alert on, so they are recognised only for their pools.
profile:
  - name: ibm
    description: IBM Cloud Kubernetes Service, and OpenShift on IBM Cloud
    extends: no-formula
    pool: [{label: ibm-cloud.kubernetes.io/worker-pool-name}]
  - name: doks
    description: DigitalOcean Kubernetes
    extends: no-formula
    pool: [{label: doks.digitalocean.com/node-pool}]
  - name: oke
    description: Oracle Kubernetes Engine
    extends: no-formula
    pool: [{annotation: oci.oraclecloud.com/node-pool-id}]
  - name: ack
    description: Alibaba Cloud Container Service for Kubernetes
    extends: no-formula
    pool: [{label: alibabacloud.com/nodepool-id}]

recommend:
  - {profile: ibm, priority: 80, match: [{label: ibm-cloud.kubernetes.io/worker-id}]}
  - {profile: doks, priority: 150, match: [{label: doks.digitalocean.com/node-id}]}
  - {profile: oke, priority: 160, match: [{labelPrefix: oke.oraclecloud.com/}]}
  - {profile: ack, priority: 170, match: [{label: ack.aliyun.com}]}
