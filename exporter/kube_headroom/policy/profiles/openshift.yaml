# Release 4.n has kubelet 1.(n + 13).
profile:
  - name: openshift
    description: OpenShift, OKD, ROSA and ARO
    source: openshift/machine-config-operator:templates/common/_base/files/kubelet-auto-sizing.yaml
    pool:
      - {label: hypershift.openshift.io/nodePool}
      - {labelPrefix: node-role.kubernetes.io/}
    parameters:
      cpuV1: {base: $coreTiers, roundUp: 1m}
      cpuV2:
        of: cores
        tiers: [{upTo: 1, each: 60m}, {each: 12m}]
        roundHalfUp: 10m
    systemReserved:
      cpu: 500m
      memory: 1Gi
      ephemeral-storage:
        # Nodes of 4.9 are seen without it, and nodes of 4.7 with it.
        cases:
          - {match: [{field: kubeletVersion, startsWith: v, since: "1.21", before: "1.24"}], use: unknown}
          - {use: 1Gi}
    variants:
      - name: static
        unless: [&windows {field: operatingSystem, value: windows}]

      - unless: [*windows]
        variants:
          - match: [{field: kubeletVersion, since: "1.34"}]
            name: auto-sized from 4.21
            systemReserved:
              memory:
                of: wholeMemory
                cases:
                  - upTo: 128Gi
                    use:
                      of: wholeMemory
                      base: 1Gi
                      tiers: [{upTo: 8Gi, share: 0%}, {share: 6%}]
                  - use:
                      of: wholeMemory
                      base: 7.72Gi
                      tiers: [{upTo: 120Gi, share: 0%}, {share: 2%}]
                roundHalfUp: 1Gi
            variants: &cpu
              - name: CPU v2 with a minimum
                match: [{field: kubeletVersion, since: "1.30"}]
                systemReserved: {cpu: {base: $cpuV2, atLeast: 500m}}
              - name: CPU v2
                match: [{field: kubeletVersion, since: "1.30", before: "1.33"}]
                systemReserved: {cpu: $cpuV2}
              - name: CPU v1
                match: [{field: kubeletVersion, before: "1.33"}]
                systemReserved: {cpu: $cpuV1}
              - name: CPU v1 with a minimum
                match: [{field: kubeletVersion, since: "1.29"}]
                systemReserved: {cpu: {base: $cpuV1, atLeast: 500m}}
          - match: [{field: kubeletVersion, since: "1.25", before: "1.35"}]
            name: auto-sized
            systemReserved:
              memory: {base: $wholeMemoryTiers, roundHalfUp: 1Gi}
            variants: *cpu
          - match: [{field: kubeletVersion, before: "1.25"}]
            name: auto-sized before 4.12
            systemReserved: {cpu: $cpuV1, memory: $wholeMemoryTiers}

      # openshift/cluster-node-tuning-operator:pkg/performanceprofile/controller/performanceprofile/components/kubeletconfig
      - name: performance profile
        unless: [*windows]
        reservedSystemCPUs: unknown
        kubeReserved: {memory: 500Mi}
        systemReserved: {memory: 500Mi}
        evictionHard: {memory.available: 100Mi, nodefs.available: 10%, nodefs.inodesFree: 5%, imagefs.available: 15%}

      - name: Windows
        match: [*windows]
        systemReserved:
          memory:
            cases:
              - {match: [{field: kubeletVersion, since: "1.32"}], use: 2Gi}
              - {use: 1Gi}
        variants:
          - evictionHard: {nodefs.available: 10%, imagefs.available: 15%}
          - name: the kubelet's own thresholds

recommend:
  - profile: openshift
    priority: 90
    match:
      - {label: node.openshift.io/os_id}
