# Figures that people published from real nodes. `source` credits them; `expect` is model-labelled.
# capacity: CPU, memory, storage, pods. allocatable: CPU, memory, storage.
- profile: eks
  expect: stock
  source: HolmesGPT/holmesgpt:tests/llm/fixtures/test_investigate/08_memory_pressure/kubectl_describe.txt
  version: v1.30.4-eks-a737599
  image: Amazon Linux 2
  type: t3.medium
  provider: aws
  capacity: ['2', 3943312Ki, 20959212Ki, '17']
  allocatable: [1930m, 3388304Ki, '18242267924']
- profile: eks
  expect: stock
  source: converged-computing/aws-performance-study:experiment/eks/cpu/nfd/features/_nfd-features-7lnf8/node.json
  version: v1.32.5-eks-98436be
  image: Bottlerocket OS 1.42.0 (aws-k8s-1.32-nvidia)
  type: g4dn.xlarge
  provider: aws
  capacity: ['4', 16140068Ki, 51134Mi, '29']
  allocatable: [3920m, 15449892Ki, '47182354762']
- profile: eks
  expect: stock
  source: converged-computing/aws-performance-study:experiment/eks/cpu/nfd/features/nfd-features-7x954/node.json
  version: v1.32.3-eks-473151a
  image: Amazon Linux 2023.7.20250609
  type: c6in.4xlarge
  provider: aws
  capacity: ['16', 32303420Ki, 20893676Ki, '110']
  allocatable: [15890m, 29304124Ki, '18181869946']
- profile: eks
  expect: stock
  source: converged-computing/aws-performance-study:experiment/eks/cpu/nfd/features/nfd-features-n8nhc/node.json
  version: v1.32.3-eks-473151a
  image: Amazon Linux 2023.7.20250609
  type: d3.xlarge
  provider: aws
  capacity: ['4', 32476284Ki, 31379436Ki, '10']
  allocatable: [3920m, 32000124Ki, '27845546346']
- profile: eks
  expect: stock
  source: converged-computing/operator-experiments:aws/indexed-job-timing/run0/data/nodes.yaml
  version: v1.27.5-eks-43840fb
  image: Amazon Linux 2
  type: m5.16xlarge
  provider: aws
  capacity: ['64', 261093024Ki, 83873772Ki, '250']
  allocatable: [63770m, 252427936Ki, '76224326324']
- profile: eks
  expect: stock
  source: converged-computing/operator-experiments:aws/lammps/hpc7g/run1/data/hpc7g/hpc7g-nodes.json
  version: v1.27.1-eks-2f008fe
  image: Amazon Linux 2
  type: hpc7g.16xlarge
  provider: aws
  hugepages: {hugepages-2Mi: 14082Mi}
  capacity: ['64', 129550072Ki, 83864556Ki, '198']
  allocatable: [63770m, 112536312Ki, '76215832858']
- profile: eks
  expect: stock
  source: converged-computing/performance-study:experiments/aws/eks/gpu/nodes-16.json
  version: v1.27.15-eks-1552ad0
  image: Amazon Linux 2
  type: p3dn.24xlarge
  provider: aws
  hugepages: {hugepages-2Mi: 21122Mi}
  capacity: ['96', 784066028Ki, 157274092Ki, '250']
  allocatable: [95690m, 753772012Ki, '143870061124']
- profile: eks
  expect: custom
  source: a public repository
  version: v1.32.9-eks-113cf36
  image: Amazon Linux 2023.9.20250929
  type: g6e.12xlarge
  provider: aws
  capacity: ['48', 390834728Ki, 536793068Ki, '110']
  allocatable: [47625m, 389057064Ki, '492561007002']
- profile: virtual
  expect: no-profile
  source: a public repository
  version: v1.18.8-eks-7c9bda
  image: Amazon Linux 2
  provider: aws
  labels: {eks.amazonaws.com/compute-type: fargate}
  capacity: ['2', 15649708Ki, 30832548Ki, '1']
  allocatable: ['2', 15547308Ki, '28415276190']
- profile: gke
  expect: stock
  source: converged-computing/container-chonks:experiments/pulling-test/metadata/run1/128/nodes-128-1727824149.json
  version: v1.30.3-gke.1969001
  image: Container-Optimized OS from Google
  type: n1-standard-16
  provider: gce
  labels: {cloud.google.com/gke-memory-gb-scaling-level: '61', cloud.google.com/gke-nodepool: pool-1}
  capacity: ['8', 61727200Ki, 98831908Ki, '110']
  allocatable: [7910m, 56170976Ki, '47060071478']
- profile: gke
  expect: stock
  source: converged-computing/gke-compute-engine-performance-study:experiments/google/gke/cpu/size128/nodes.json
  version: v1.33.4-gke.1350000
  image: Container-Optimized OS from Google
  type: c4-standard-96
  provider: gce
  labels: {cloud.google.com/gke-memory-gb-scaling-level: '368', cloud.google.com/gke-nodepool: pool-1}
  capacity: ['96', 371453944Ki, 98831908Ki, '110']
  allocatable: [95690m, 356880376Ki, '47060071478']
- profile: gke
  expect: stock
  source: converged-computing/metrics-operator-experiments:google/kubecon/lammps/run2/data/labeled-node.json
  version: v1.27.3-gke.100
  image: Container-Optimized OS from Google
  type: c2d-standard-112
  provider: gce
  labels: {cloud.google.com/gke-nodepool: pool-1}
  capacity: ['56', 462306824Ki, 98831908Ki, '110']
  allocatable: [55790m, 445886984Ki, '47060071478']
- profile: gke
  expect: stock
  source: converged-computing/google-performance-study:experiments/gke/cpu/size-128/nodes/nodes-128-batch-3.json
  version: v1.32.2-gke.1182003
  image: Container-Optimized OS from Google
  type: h3-standard-88
  provider: gce
  labels: {cloud.google.com/gke-memory-gb-scaling-level: '360', cloud.google.com/gke-nodepool: pool-1}
  capacity: ['88', 363198148Ki, 98831908Ki, '110']
  allocatable: [87820m, 348792516Ki, '47060071478']
- profile: gke
  expect: stock
  source: converged-computing/operator-experiments:google/service-timing/run13/e2-medium-8-local-cache/nodes.json
  version: v1.26.5-gke.1200
  image: Container-Optimized OS from Google
  type: e2-medium
  provider: gce
  labels: {cloud.google.com/gke-nodepool: pool-1}
  capacity: ['2', 4022964Ki, 98831908Ki, '110']
  allocatable: [940m, 2877108Ki, '47060071478']
- profile: gke
  expect: stock
  source: converged-computing/operator-experiments:google/service-timing/run13/tau-t2a-standard-8-arm-8/nodes-tainted.json
  version: v1.26.5-gke.1200
  image: Container-Optimized OS from Google
  type: t2a-standard-8
  provider: gce
  labels: {cloud.google.com/gke-nodepool: pool-1}
  capacity: ['8', 32822208Ki, 98766372Ki, '110']
  allocatable: [7910m, 29027264Ki, '46999673501']
- profile: gke
  expect: stock
  source: a public repository
  version: v1.36.3-gke.1767000
  image: Container-Optimized OS from Google
  type: n2-standard-4
  provider: gce
  labels: {cloud.google.com/gke-memory-gb-scaling-level: '16', cloud.google.com/gke-nodepool: pool-1}
  capacity: ['4', 16380004Ki, 98831908Ki, '22']
  allocatable: [3920m, 13591652Ki, '47060071478']
- profile: gke
  expect: stock
  source: a public repository
  version: v1.16.13-gke.401
  image: Container-Optimized OS from Google
  type: n2-standard-8
  provider: gce
  labels: {cloud.google.com/gke-nodepool: pool-1}
  capacity: ['8', 32944200Ki, 1027832452Ki, '110']
  allocatable: [7910m, 29149256Ki, '839876203795']
- profile: gke
  expect: stock
  source: a public repository
  version: v1.11.7-gke.4
  image: Container-Optimized OS from Google
  type: n1-standard-1
  provider: gce
  labels: {cloud.google.com/gke-nodepool: pool-1}
  capacity: ['1', 3787656Ki, 98868448Ki, '110']
  allocatable: [940m, 2702216Ki, '47093746742']
- profile: aks
  expect: stock
  source: converged-computing/performance-study:experiments/azure/aks/cpu/size128/metadata/nodes-128.json
  version: v1.29.7
  image: Ubuntu 22.04.4 LTS
  type: standard_hb120-96rs_v3
  provider: azure
  labels: {kubernetes.azure.com/cluster: cluster-1}
  capacity: ['96', 470535028Ki, 129886128Ki, '30']
  allocatable: [94701m, 469767028Ki, '119703055367']
- profile: aks
  expect: stock
  source: converged-computing/performance-study:experiments/azure/aks/gpu/size16/metadata/nodes-16.json
  version: v1.29.7
  image: Ubuntu 22.04.4 LTS
  type: standard_nd40rs_v2
  provider: azure
  labels: {kubernetes.azure.com/cluster: cluster-1}
  capacity: ['40', 693505076Ki, 129886128Ki, '30']
  allocatable: [39500m, 692737076Ki, '119703055367']
- profile: aks
  expect: stock
  source: a public repository
  version: v1.30.7
  image: Ubuntu 22.04.5 LTS
  type: Standard_E4s_v3
  provider: azure
  labels: {kubernetes.azure.com/cluster: cluster-1}
  capacity: ['4', 32865016Ki, 129886128Ki, '250']
  allocatable: [3860m, 27591416Ki, '119703055367']
- profile: aks
  expect: stock
  source: a public repository
  version: v1.28.12
  image: Windows Server 2022 Datacenter
  type: Standard_D32ads_v5
  provider: azure
  windows: true
  labels: {kubernetes.azure.com/cluster: cluster-1}
  capacity: ['32', 134217268Ki, 133703676Ki, '30']
  allocatable: [31580m, 122348084Ki, 133703676Ki]
- profile: aks
  expect: stock
  source: a public repository
  version: v1.25.6
  image: Ubuntu 22.04.2 LTS
  type: Standard_D2_v2
  provider: azure
  labels: {kubernetes.azure.com/cluster: cluster-1}
  capacity: ['2', 7098320Ki, 129886128Ki, '110']
  allocatable: [1900m, 4653008Ki, '119703055367']
- profile: aks
  expect: stock
  source: a public repository
  version: v1.14.8
  image: Ubuntu 16.04.6 LTS
  type: Standard_F2s_v2
  provider: azure
  labels: {kubernetes.azure.com/cluster: cluster-1}
  capacity: ['2', 4017252Ki, 50633320Ki, '100']
  allocatable: [1900m, 2200676Ki, '46663667635']
- profile: openshift
  expect: stock
  source: openshift/cluster-node-tuning-operator:test/e2e/performanceprofile/testdata/must-gather/must-gather.bare-metal/quay-io-openshift-kni-performance-addon-operator-must-gather-sha256-09d31edb2171e1fe385df1238ce5a6f7ca3556efa271550a7e98e26dce290128/cluster-scoped-resources/core/nodes/master.internal.yaml
  version: v1.31.6
  image: Red Hat Enterprise Linux CoreOS 418.94.202503061016-0
  labels: {node.openshift.io/os_id: rhcos}
  capacity: ['112', 263542292Ki, 468032012Ki, '250']
  allocatable: [111500m, 262391316Ki, '430264559722']
- profile: openshift
  expect: performance-profile
  source: openshift/cluster-node-tuning-operator:test/e2e/performanceprofile/testdata/must-gather/must-gather.bare-metal/quay-io-openshift-kni-performance-addon-operator-must-gather-sha256-09d31edb2171e1fe385df1238ce5a6f7ca3556efa271550a7e98e26dce290128/cluster-scoped-resources/core/nodes/worker1.internal.yaml
  version: v1.31.6
  image: Red Hat Enterprise Linux CoreOS 418.94.202503061016-0
  labels: {node.openshift.io/os_id: rhcos}
  hugepages: {hugepages-2Mi: 256Mi}
  capacity: ['80', 196633676Ki, 467566316Ki, '250']
  allocatable: ['74', 195245132Ki, '429835374289']
- profile: openshift
  expect: stock
  source: oracle-cne/k8s-conformance:v1.25/openshift-dedicated/e2e.log
  version: v1.25.4+77bec7a
  image: Red Hat Enterprise Linux CoreOS 412.86.202301061548-0 (Ootpa)
  type: m5.2xlarge
  provider: aws
  labels: {node.openshift.io/os_id: rhcos}
  capacity: ['8', 32442888Ki, 366466028Ki, '250']
  allocatable: [7910m, 29194760Ki, '336661349022']
- profile: ibm
  expect: no-profile
  source: oracle-cne/k8s-conformance:v1.26/ibm-openshift/e2e.log
  version: v1.26.9+636f2be
  image: Red Hat Enterprise Linux 8.8 (Ootpa)
  type: b3c.4x16.encrypted
  provider: ibm
  labels: {ibm-cloud.kubernetes.io/worker-id: node-1, node.openshift.io/os_id: rhel}
  capacity: ['4', 16382396Ki, 102609848Ki, '110']
  allocatable: [3910m, 13594044Ki, '93913280025']
- profile: openshift
  expect: stock
  source: openshift/cluster-authentication-operator:test-data/apply-configuration/overall/oauth-server-creation-minimal/input-dir/cluster-scoped-resources/core/nodes/
  version: v1.33.2
  image: Red Hat Enterprise Linux CoreOS 9.6.20250729-1 (Plow)
  type: m6a.xlarge
  provider: aws
  labels: {node.openshift.io/os_id: rhel}
  capacity: ['4', 16010444Ki, 125238252Ki, '250']
  allocatable: [3500m, 14859468Ki, '114345831029']
- profile: k3s
  expect: stock
  source: oracle-cne/k8s-conformance:v1.32/k3s/e2e.log
  version: v1.32.0+k3s1
  image: SUSE Linux Enterprise Server 15 SP5
  type: k3s
  provider: k3s
  capacity: ['2', 3925368Ki, 20937708Ki, '110']
  allocatable: ['2', 3925368Ki, '20368202327']
- profile: k3s
  expect: custom
  source: oracle-cne/k8s-conformance:v1.31/civo/e2e.log
  version: v1.31.6+k3s1
  image: Alpine Linux v3.18
  type: g4s.kube.medium
  provider: civo
  capacity: ['2', 3834820Ki, 48429256Ki, '110']
  allocatable: [1820m, 3220420Ki, '42484918608']
- profile: rke2
  expect: stock
  source: oracle-cne/k8s-conformance:v1.31/OneKE/e2e.log
  version: v1.31.3+rke2r1
  image: Ubuntu 22.04.5 LTS
  type: rke2
  provider: rke2
  capacity: ['2', 3039924Ki, 25215872Ki, '110']
  allocatable: ['2', 3039924Ki, '24530000263']
- profile: talos
  expect: stock
  source: oracle-cne/k8s-conformance:v1.28/talos/e2e.log
  version: v1.28.0
  image: Talos (v1.5.0)
  capacity: ['4', 2954560Ki, 4876Mi, '110']
  allocatable: [3950m, 2655552Ki, '4333135455']
- profile: kubeadm
  expect: stock
  source: oracle-cne/k8s-conformance:v1.33/orka/e2e.log
  version: v1.33.0
  image: Fedora CoreOS 32.20200601.3.0
  kubeadm: true
  capacity: ['2', 8144876Ki, 104322028Ki, '110']
  allocatable: ['2', 8042476Ki, '96143180846']
- profile: kubeadm
  expect: custom
  source: oracle-cne/k8s-conformance:v1.33/viola/e2e.log
  version: v1.33.3
  image: Ubuntu 22.04.3 LTS
  kubeadm: true
  capacity: ['4', 8127024Ki, 101430960Ki, '110']
  allocatable: [3400m, 7238192Ki, '92430196582']
- profile: kind
  expect: stock
  source: HolmesGPT/holmesgpt:tests/llm/fixtures/test_investigate/03_cpu_throttling/kubectl_describe_node.txt
  version: v1.31.2
  image: Debian GNU/Linux 12 (bookworm)
  provider: kind
  capacity: ['32', 95773032Ki, 65739308Ki, '500']
  allocatable: ['32', 95773032Ki, 65739308Ki]
- profile: minikube
  expect: stock
  source: newrelic/nri-kubernetes:internal/testutil/data/1_34/nodes.yaml
  version: v1.34.0
  image: Ubuntu 22.04.5 LTS
  labels: {minikube.k8s.io/name: cluster-1}
  capacity: ['10', 16356452Ki, 474095688Ki, '110']
  allocatable: ['10', 16356452Ki, 474095688Ki]
- profile: microk8s
  expect: stock
  source: oracle-cne/k8s-conformance:v1.33/microk8s/e2e.log
  version: v1.33.0
  image: Ubuntu 22.04.5 LTS
  labels: {microk8s.io/cluster: 'true'}
  capacity: ['4', 8118748Ki, 20141632Ki, '110']
  allocatable: ['4', 8016348Ki, 19093056Ki]
- profile: kops
  expect: stock
  source: oracle-cne/k8s-conformance:v1.24/kops/e2e.log
  version: v1.24.3
  image: Ubuntu 20.04.4 LTS
  type: c5.large
  provider: aws
  labels: {kops.k8s.io/instancegroup: pool-1}
  capacity: ['2', 3774396Ki, 48600704Ki, '110']
  allocatable: ['2', 3671996Ki, '44790408733']
- profile: gardener
  expect: stock
  source: oracle-cne/k8s-conformance:v1.26/gardener-azure/e2e.log
  version: v1.26.1
  image: Garden Linux 934.6
  type: Standard_DS2_v2
  provider: azure
  labels: {worker.gardener.cloud/pool: pool-1}
  capacity: ['2', 7115032Ki, 34129196Ki, '110']
  allocatable: [1920m, 5964056Ki, '33200881843']
- profile: ''
  expect: no-profile
  source: oracle-cne/k8s-conformance:v1.31/k0s/e2e.log
  version: v1.31.1+k0s
  image: Ubuntu 22.04.5 LTS
  capacity: ['4', 7950372Ki, 50622456Ki, '110']
  allocatable: ['4', 7847972Ki, '46653655373']
- profile: doks
  expect: no-profile
  source: oracle-cne/k8s-conformance:v1.26/digitalocean/e2e.log
  version: v1.26.3
  image: Debian GNU/Linux 11 (bullseye)
  type: s-2vcpu-4gb
  provider: digitalocean
  labels: {doks.digitalocean.com/node-id: node-1}
  capacity: ['2', 4023932Ki, 82394940Ki, '110']
  allocatable: [1900m, 3110Mi, '75935176579']
- profile: oke
  expect: no-profile
  source: https://github.com/kubernetes-sigs/kueue/issues/5039
  version: v1.31.1
  image: Ubuntu 22.04.5 LTS
  type: VM.Standard.E5.Flex
  labels: {oke.oraclecloud.com/node.info.private_worker: 'true'}
  capacity: ['16', 32859464Ki, 129886128Ki, '31']
  allocatable: [15783m, 29508936Ki, '119703055367']
- profile: ack
  expect: no-profile
  source: Netcracker/k8s-conformance:v1.22/alicloud/e2e.log
  version: v1.22.3-aliyun.1
  image: Alibaba Cloud Linux (Aliyun Linux) 2.1903 LTS (Hunting Beagle)
  type: ecs.hfr6.2xlarge
  labels: {ack.aliyun.com: cluster-1}
  capacity: ['8', 64612624Ki, 123722704Ki, '64']
  allocatable: [7800m, 58710288Ki, '114022843818']
