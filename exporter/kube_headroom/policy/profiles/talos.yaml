profile:
  - name: talos
    description: Talos Linux
    source: siderolabs/talos:pkg/machinery/constants/constants.go
    variants:
      - name: from 1.8
        match: [{field: osImage, since: "1.8"}]
        systemReserved:
          cpu: 50m
          memory:
            cases:
              - {match: [{label: node-role.kubernetes.io/control-plane}], use: 512Mi}
              - {use: 384Mi}
          ephemeral-storage: 256Mi
      - name: before 1.8
        match: [{field: osImage, since: "1.0", before: "1.8"}]
        systemReserved: {cpu: 50m, memory: 192Mi, ephemeral-storage: 256Mi}

recommend:
  - profile: talos
    priority: 60
    match:
      - {field: osImage, startsWith: Talos (}
