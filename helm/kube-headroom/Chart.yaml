apiVersion: v2
name: kube-headroom
description: Exporter, alerts and dashboards for what each node holds back and how close it is to evicting pods
type: application
version: 0.3.0
appVersion: 0.3.0
kubeVersion: ">=1.30.0-0"
keywords: [prometheus, exporter, kubelet, allocatable, eviction]
