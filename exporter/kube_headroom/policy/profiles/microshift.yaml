# Its Nodes carry OpenShift's label, but it has none of OpenShift's reserves.
profile:
  - name: microshift
    description: MicroShift
    source: openshift/microshift:assets/core/kubelet.yaml
    enforceNodeAllocatable: []

recommend:
  - profile: microshift
    priority: 85
    match:
      - label: node.openshift.io/os_id
        match: [{field: instanceType, value: rhde}]
