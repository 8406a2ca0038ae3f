profile:
  - name: kubeadm
    description: kubeadm, which keeps the kubelet's defaults
    source: kubernetes/kubernetes:pkg/kubelet/eviction/defaults_linux.go

recommend:
  - profile: kubeadm
    priority: 190
    match:
      - {annotation: kubeadm.alpha.kubernetes.io/cri-socket}
