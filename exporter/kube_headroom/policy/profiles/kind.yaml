profile:
  - name: kind
    description: kind
    source: kubernetes-sigs/kind:pkg/cluster/internal/kubeadm/config.go
    evictionHard: {}
    imageGCHighThresholdPercent: 100

recommend:
  - profile: kind
    priority: 20
    match:
      - {field: providerID, startsWith: "kind://"}
