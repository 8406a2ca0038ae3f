profile:
  - name: eks
    description: Amazon EKS on Amazon Linux, Bottlerocket or Windows
    source: awslabs/amazon-eks-ami:nodeadm/internal/kubelet/config.go
    pool: &pool
      - {label: eks.amazonaws.com/nodegroup}
      - {label: karpenter.sh/nodepool}
      - {label: alpha.eksctl.io/nodegroup-name}
    parameters:
      byPodCapacity: {of: pods, base: 255Mi, each: 11Mi}
    variants:
      - name: Amazon Linux
        unless:
          - &bottlerocket {field: osImage, startsWith: Bottlerocket OS}
          - &windows {field: operatingSystem, value: windows}
        kubeReserved:
          cpu: $tieredCpu
          memory: {of: eniPods, base: 255Mi, each: 11Mi}
          ephemeral-storage: 1Gi
        evictionHard: &thresholds {memory.available: 100Mi, nodefs.available: 10%, nodefs.inodesFree: 5%}
        variants:
          - {}
          # Images from October 2025, the first of which were 2023.9, can size the reserve by an expression's result.
          - name: maxPodsExpression
            match: [{field: osImage, startsWith: Amazon Linux 2023, since: "2023.9"}]
            kubeReserved: {memory: $byPodCapacity}
      - name: Bottlerocket
        match: [*bottlerocket]
        kubeReserved: {cpu: $tieredCpu, memory: $byPodCapacity, ephemeral-storage: 1Gi}
      - name: Windows
        match: [*windows]
        unlistedSettings: unknown

  - name: eks-hybrid
    description: Amazon EKS hybrid nodes
    source: aws/eks-hybrid:internal/kubelet/config.go
    kubeReserved:
      cpu: $tieredCpu
      memory:
        of: wholeMemory
        cases:
          - {below: 1Gi, use: 255Mi}
          - {use: {base: $wholeMemoryTiers, roundHalfUp: 1Gi}}
      ephemeral-storage: 1Gi
    evictionHard: *thresholds

  - name: eks-auto
    description: Amazon EKS Auto Mode
    extends: no-formula

  - name: eks-other-image
    description: Amazon EKS on an image that is not Amazon's
    extends: no-formula
    pool: *pool

recommend:
  - profile: eks-auto
    priority: 130
    match:
      - {label: eks.amazonaws.com/compute-type, value: auto}
      - {field: osImage, startsWith: Bottlerocket (EKS Auto}
  - profile: eks-hybrid
    priority: 130
    match:
      - {label: eks.amazonaws.com/compute-type, value: hybrid}
      - {field: providerID, startsWith: "eks-hybrid://"}
  - profile: eks
    priority: 140
    match:
      - field: kubeletVersion
        contains: -eks-
        match:
          - field: providerID
            startsWith: "aws://"
            match: &images
              - {field: osImage, value: Amazon Linux 2}
              - {field: osImage, startsWith: Amazon Linux 2023}
              - *bottlerocket
              - *windows
      - {label: eks.amazonaws.com/nodegroup, match: *images}
  - profile: eks-other-image
    priority: 141
    match:
      - field: kubeletVersion
        contains: -eks-
        match: [{field: providerID, startsWith: "aws://"}]
      - {label: eks.amazonaws.com/nodegroup}
