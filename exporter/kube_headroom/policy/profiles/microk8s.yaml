profile:
  - name: microk8s
    description: MicroK8s
    source: canonical/microk8s:microk8s-resources/default-args/kubelet
    evictionHard: {memory.available: 100Mi, nodefs.available: 1Gi, imagefs.available: 1Gi}

recommend:
  - profile: microk8s
    priority: 40
    match:
      - {label: microk8s.io/cluster}
