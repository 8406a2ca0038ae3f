# Formulas that several platforms took from GKE, and the parent of platforms that have none.
parameters:
  coreTiers:
    of: cores
    tiers:
      - {upTo: 1, share: 6%}
      - {upTo: 2, share: 1%}
      - {upTo: 4, share: 0.5%}
      - {share: 0.25%}
  tieredCpu: {base: $coreTiers, roundDown: 1m}
  reportedMemoryTiers:
    of: memory
    tiers: &memory
      - {upTo: 4Gi, share: 25%}
      - {upTo: 8Gi, share: 20%}
      - {upTo: 16Gi, share: 10%}
      - {upTo: 128Gi, share: 6%}
      - {share: 2%}
  wholeMemoryTiers: {of: wholeMemory, tiers: *memory}
  machineMemoryTiers: {of: nominalMemory, tiers: *memory}
  azureMemoryTiers: {of: azureMemory, tiers: *memory}

profile:
  - name: no-formula
    description: Expects nothing
    kubeReserved: {cpu: unknown, memory: unknown, ephemeral-storage: unknown}
    unlistedSettings: unknown
