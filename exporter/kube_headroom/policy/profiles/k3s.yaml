profile:
  - name: k3s
    description: k3s
    source: k3s-io/k3s:pkg/daemons/agent/
    variants:
      - unless: [&windows {field: operatingSystem, value: windows}]
        evictionHard: {nodefs.available: 5%, imagefs.available: 5%}
      - name: Windows
        match: [*windows]
        unlistedSettings: unknown

  - name: rke2
    description: RKE2, which embeds the k3s agent
    source: rancher/rke2
    extends: k3s

recommend:
  - profile: k3s
    priority: 50
    match:
      - {field: kubeletVersion, contains: +k3s}
  - profile: rke2
    priority: 50
    match:
      - {field: kubeletVersion, contains: +rke2}
