profile:
  - name: kops
    description: kOps
    source: kubernetes/kops:pkg/model/components/kubelet.go
    pool: [{label: kops.k8s.io/instancegroup}]
    evictionHard:
      memory.available: 100Mi
      nodefs.available: 10%
      nodefs.inodesFree: 5%
      imagefs.available: 10%
      imagefs.inodesFree: 5%

recommend:
  - profile: kops
    priority: 100
    match:
      - {label: kops.k8s.io/instancegroup}
