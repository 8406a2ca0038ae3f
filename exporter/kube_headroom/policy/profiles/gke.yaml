profile:
  - name: gke
    description: Google Kubernetes Engine
    source: GoogleCloudPlatform/cluster-autoscaler:pkg/cloudprovider/gke/reserved.go
    pool: [{label: cloud.google.com/gke-nodepool}]
    parameters:
      machineCpu:
        cases:
          - match: &shared-core
              - {field: instanceType, value: e2-micro}
              - {field: instanceType, value: e2-small}
              - {field: instanceType, value: e2-medium}
            use: $sharedCore
          - {use: $tieredCpu}
      sharedCore: 1060m
      manyPods:
        of: pods
        cases: [{from: 111, use: 400m}]
      cpu: {add: [$machineCpu, $manyPods]}
      # GKE counts a GB as 1000 MiB.
      memoryTiers:
        of: gceMemory
        tiers:
          - {upTo: 4000Mi, share: 25%}
          - {upTo: 8000Mi, share: 20%}
          - {upTo: 16000Mi, share: 10%}
          - {upTo: 128000Mi, share: 6%}
          - {share: 2%}
        roundDown: 1Mi
      imageStreaming:
        cases:
          - match:
              - {label: cloud.google.com/gke-gcfs, value: "true"}
              - {label: cloud.google.com/gke-image-streaming, value: "true"}
            use:
              of: gceMemory
              tiers:
                - {upTo: 4000Mi, share: 1%}
                - {upTo: 8000Mi, share: 0.8%}
                - {upTo: 16000Mi, share: 0.4%}
                - {upTo: 128000Mi, share: 0.24%}
                - {share: 0.08%}
              roundDown: 1Mi
      tieredMemory:
        of: gceMemory
        cases:
          - {upTo: 1000Mi, use: 255Mi}
          - {use: {add: [$memoryTiers, $imageStreaming]}}
      ubuntu:
        cases: [{match: [{label: cloud.google.com/gke-os-distribution, value: ubuntu}], use: 200Mi}]
      halfTheDisk: {of: gceBootDisk, share: 50%, roundDown: 1Gi}
      bootDisk:
        of: gceBootDisk
        cases:
          # GKE multiplies floats, and 0.35 times 180 falls just short of 63.
          - {from: 180Gi, upTo: 180Gi, use: 68Gi}
          - use: {of: gceBootDisk, base: 6Gi, share: 35%, roundDown: 1Gi, atMost: $halfTheDisk}
        atMost: 100Gi
      localDisks:
        of: gceLocalSSDs
        cases: [{upTo: 1, use: 50Gi}, {upTo: 2, use: 75Gi}, {use: 100Gi}]
    variants:
      - unless: [&windows {field: operatingSystem, value: windows}]
        kubeReserved:
          cpu: $cpu
          memory: $tieredMemory
          ephemeral-storage:
            cases:
              - {match: [{label: cloud.google.com/gke-ephemeral-storage-local-ssd, value: "true"}], use: $localDisks}
              - {use: $bootDisk}
        evictionHard: {memory.available: 100Mi, nodefs.available: 10%, nodefs.inodesFree: 5%, pid.available: 10%}
        variants:
          - variants: &threads
              - {}
              # With one thread a core this type keeps its 88 CPUs, but reserves as for 44.
              - name: one thread a core
                match: [{field: instanceType, value: h3-standard-88}]
                parameters: {machineCpu: 180m}
              # Pasted text can lack the labels. A shared-core type shows 2 CPUs and has at most 4Gi.
              - name: shared-core e2
                match: [{field: instanceType, value: ""}]
                parameters:
                  small: {of: memory, cases: [{upTo: 4Gi, use: $sharedCore}, {use: $tieredCpu}]}
                  machineCpu: {of: cores, cases: [{from: 2, upTo: 2, use: $small}, {use: $tieredCpu}]}
          - name: V2
            match: [{field: kubeletVersion, since: "1.37"}]
            kubeReserved:
              cpu:
                cases:
                  - {match: *shared-core, use: $cpu}
                  - {use: {base: $cpu, atMost: 1000m}}
              memory: {of: pods, base: 500Mi, each: 15Mi, add: [$imageStreaming, $ubuntu], atMost: $tieredMemory}
            variants: *threads
      - name: Windows
        match: [*windows]
        kubeReserved: {cpu: unknown, memory: unknown, ephemeral-storage: unknown}
        unlistedSettings: unknown

recommend:
  - profile: gke
    priority: 110
    match:
      - {label: cloud.google.com/gke-nodepool}
      - field: kubeletVersion
        contains: -gke.
        match: [{field: providerID, startsWith: "gce://"}]
