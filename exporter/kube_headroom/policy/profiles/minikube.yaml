profile:
  - name: minikube
    description: minikube
    source: kubernetes/minikube:pkg/minikube/bootstrapper/bsutil/ktmpl/
    evictionHard: {}
    imageGCHighThresholdPercent: 100

recommend:
  - profile: minikube
    priority: 30
    match:
      - {label: minikube.k8s.io/name}
