profile:
  - name: virtual
    description: Fargate and virtual-kubelet nodes, whose capacity is no real machine's
    extends: no-formula
    virtual: true

recommend:
  - profile: virtual
    priority: 10
    match:
      - {label: eks.amazonaws.com/compute-type, value: fargate}
      - {label: type, value: virtual-kubelet}
