# Nothing on a Node marks this platform, so it has no rule. Both roundings are inferred from the vendor's samples.
profile:
  - name: nova
    description: Nova Container Platform, from 5.2.0
    source: Nova's documentation of reserved resources
    parameters:
      firstCore: 60m
      furtherCore: 12m
      master: 1300m
    kubeReserved:
      cpu:
        of: cores
        tiers: [{upTo: 1, each: $firstCore}, {each: $furtherCore}]
        cases:
          - match: [{label: node-role.kubernetes.io/control-plane}, {label: node-role.kubernetes.io/master}]
            use: $master
        roundHalfUp: 10m
      memory:
        of: wholeMemory
        tiers:
          - {upTo: 4Gi, share: 50%}
          - {upTo: 8Gi, share: 20%}
          - {upTo: 16Gi, share: 10%}
          - {upTo: 128Gi, share: 6%}
          - {share: 2%}
        roundHalfDown: 1Gi
      ephemeral-storage: 1Gi
    evictionHard: {memory.available: 100Mi, nodefs.available: 10%}
    unlistedSettings: unknown
