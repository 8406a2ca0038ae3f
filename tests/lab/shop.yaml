# Workloads that behave until the file /troubles/NAME exists on their node.
apiVersion: v1
kind: List
items:
  - apiVersion: v1
    kind: Namespace
    metadata: {name: shop}
  # The sidecar of each replica leaks about 1Mi a second.
  - apiVersion: apps/v1
    kind: Deployment
    metadata: {name: checkout, namespace: shop}
    spec:
      replicas: 2
      selector: {matchLabels: {app: checkout}}
      template:
        metadata: {labels: {app: checkout}}
        spec:
          terminationGracePeriodSeconds: 3
          volumes: [&troubles {name: troubles, hostPath: {path: /troubles, type: DirectoryOrCreate}}]
          containers:
            - &busybox
              name: app
              image: lab.invalid/busybox:1
              imagePullPolicy: Never
              command: [sh, -c, dd if=/dev/zero bs=100M count=1 | sleep 999999]
              resources: {requests: {memory: 128Mi}}
              volumeMounts: [&troubles-mount {name: troubles, mountPath: /troubles}]
            - <<: *busybox
              name: log-shipper
              command: &leak
                - awk
                - >-
                  BEGIN {
                    chunk = "x"; while (length(chunk) < 262144) chunk = chunk chunk;
                    while (1) {
                      while (held < 80 + leaked) { held++; chunks[held] = chunk held }
                      if (system("sleep 2; test -e /troubles/" ARGV[1]) == 0) leaked += ARGV[2]
                    }
                  }
              args: [checkout, "8"]
              resources: {requests: {memory: 32Mi}}
  # It leaks to its own limit every six minutes.
  - apiVersion: apps/v1
    kind: Deployment
    metadata: {name: thumbnailer, namespace: shop}
    spec:
      selector: {matchLabels: {app: thumbnailer}}
      template:
        metadata: {labels: {app: thumbnailer}}
        spec:
          terminationGracePeriodSeconds: 3
          volumes: [*troubles]
          containers:
            - <<: *busybox
              command: *leak
              args: [thumbnailer, "1"]
              resources: {limits: {memory: 64Mi}}
  # It writes about 3Mi a second to an emptyDir.
  - apiVersion: apps/v1
    kind: Deployment
    metadata: {name: reports, namespace: shop}
    spec:
      selector: {matchLabels: {app: reports}}
      template:
        metadata: {labels: {app: reports}}
        spec:
          terminationGracePeriodSeconds: 3
          volumes: [*troubles, {name: scratch, emptyDir: {}}]
          containers:
            - <<: *busybox
              command: [sh, -c, 'while sleep 2; do test -e /troubles/reports && fallocate -l 6M /scratch/$((i += 1)); done']
              resources: {requests: {memory: 16Mi}}
              volumeMounts: [*troubles-mount, {name: scratch, mountPath: /scratch}]
