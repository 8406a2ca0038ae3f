profile:
  - name: gardener
    description: Gardener
    source: gardener/gardener:plugin/pkg/shoot/resourcereservation/admission.go
    pool: [{label: worker.gardener.cloud/pool}]
    evictionHard:
      memory.available: 100Mi
      nodefs.available: 5%
      nodefs.inodesFree: 5%
      imagefs.available: 5%
      imagefs.inodesFree: 5%
    evictionSoft:
      memory.available: 200Mi
      nodefs.available: 10%
      nodefs.inodesFree: 10%
      imagefs.available: 10%
      imagefs.inodesFree: 10%
    imageGCHighThresholdPercent: 50
    imageGCLowThresholdPercent: 40
    variants:
      - name: static
        kubeReserved: {cpu: 80m, memory: 1Gi}
      - name: useGKEFormula
        kubeReserved:
          cpu: $tieredCpu
          memory:
            of: nominalMemory
            cases:
              - {below: 1Gi, use: 255Mi}
              - {use: $machineMemoryTiers}

recommend:
  - profile: gardener
    priority: 70
    match:
      - {label: worker.gardener.cloud/pool}
