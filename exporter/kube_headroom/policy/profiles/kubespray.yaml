# Its Nodes look like kubeadm's and show no Kubespray version, so these have no rule.
profile:
  - name: kubespray
    description: Kubespray, any release from 2.20
    source: &source kubernetes-sigs/kubespray:roles/kubernetes/node/
    variants:
      - name: from 2.27
        kubeReserved: &kube {cpu: 100m, memory: 256Mi, ephemeral-storage: 500Mi}
        systemReserved: &system {cpu: 500m, memory: 512Mi, ephemeral-storage: 500Mi}
      - name: 2.20 and 2.26
        kubeReserved: &by-role
          cpu:
            cases:
              - match: &control-plane
                  - {label: node-role.kubernetes.io/control-plane}
                  - {label: node-role.kubernetes.io/master}
                use: 200m
              - {use: 100m}
          memory:
            cases: [{match: *control-plane, use: 512Mi}, {use: 256Mi}]
      - name: 2.21 to 2.25

  - name: kubespray-2.27
    description: Kubespray from 2.27
    source: *source
    kubeReserved: *kube
    systemReserved: *system

  - name: kubespray-2.26
    description: Kubespray 2.20 and 2.26
    source: *source
    kubeReserved: *by-role
