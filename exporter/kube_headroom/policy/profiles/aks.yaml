profile:
  - name: aks
    description: Azure Kubernetes Service
    source: MicrosoftDocs/azure-aks-docs:articles/aks/node-resource-reservations.md
    pool: [{label: kubernetes.azure.com/agentpool}]
    parameters:
      aQuarterOfMemory: {of: azureMemory, share: 25%, roundDown: 1Mi}
      byPods: {of: pods, base: 50Mi, each: 20Mi, atMost: $aQuarterOfMemory}
      bySize: {base: $azureMemoryTiers, roundDown: 1Mi}
      windows: 2Gi
    kubeReserved:
      cpu:
        of: azureCores
        tiers: &cpu [{upTo: 1, each: 60m}, {upTo: 2, each: 40m}, {upTo: 4, each: 20m}, {each: 10m}]
    variants:
      - name: from 1.29
        match: [&new {field: kubeletVersion, since: "1.29"}]
        unless: [&windows {field: operatingSystem, value: windows}]
        kubeReserved: {memory: $byPods}
        evictionHard: {memory.available: 100Mi, nodefs.available: 10%, nodefs.inodesFree: 5%, pid.available: 2000}
        # That a constrained size reserves for its parent's vCPUs is confirmed only for the HB family.
        variants: &constrained
          - {}
          - name: usable vCPUs
            unless: [{field: instanceType, contains: _hb}, {field: instanceType, contains: _HB}]
            kubeReserved: {cpu: {of: cores, tiers: *cpu}}
      - name: before 1.29
        unless: [*new, *windows]
        kubeReserved: {memory: $bySize}
        evictionHard: &old {memory.available: 750Mi, nodefs.available: 10%, nodefs.inodesFree: 5%, pid.available: 2000}
        variants: *constrained
      - name: Karpenter
        match: [{label: karpenter.sh/nodepool}]
        unless: [*windows]
        kubeReserved: {memory: $bySize}
        variants:
          - {evictionHard: {memory.available: 750Mi}, variants: *constrained}
          - {evictionHard: *old, variants: *constrained}
      - name: Windows
        match: [*windows]
        evictionHard: {}
        variants:
          - {name: by pods, match: [*new], kubeReserved: {memory: {add: [$byPods, $windows]}}, variants: *constrained}
          - {name: by size, kubeReserved: {memory: {add: [$bySize, $windows]}}, variants: *constrained}

recommend:
  - profile: aks
    priority: 120
    match:
      - {label: kubernetes.azure.com/cluster}
