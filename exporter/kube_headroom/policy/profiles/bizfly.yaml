profile:
  - name: bizfly
    description: Bizfly Kubernetes Engine
    source: Bizfly Cloud's documentation of allocatable resources
    parameters:
      bySize: {base: $reportedMemoryTiers, roundDown: 1Mi}
    kubeReserved:
      cpu: $tieredCpu
    evictionHard: {memory.available: 100Mi, nodefs.available: 10%}
    unlistedSettings: unknown
    # The vendor's "under 1 GB" can be read both ways.
    variants:
      - kubeReserved:
          memory: {of: memory, cases: [{below: 1Gi, use: 255Mi}, {use: $bySize}]}
      - name: decimal GB
        kubeReserved:
          memory: {of: memory, cases: [{below: 1G, use: 255Mi}, {use: $bySize}]}

recommend:
  - profile: bizfly
    priority: 180
    match:
      - {field: providerID, startsWith: "bizflycloud://"}
