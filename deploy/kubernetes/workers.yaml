# Embedding costs far more than folding, so the two scale apart. Workers beyond the number of
# partitions stand idle.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: afterlog-fold
spec:
  replicas: 2
  selector:
    matchLabels: { app: afterlog, component: fold }
  template:
    metadata:
      labels: { app: afterlog, component: fold }
    spec:
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: { app: afterlog, component: fold }
      containers:
        - name: afterlog
          image: afterlog
          args: [worker, --only, fold]
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: afterlog-vectors
spec:
  replicas: 2
  selector:
    matchLabels: { app: afterlog, component: vectors }
  template:
    metadata:
      labels: { app: afterlog, component: vectors }
    spec:
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: { app: afterlog, component: vectors }
      containers:
        - name: afterlog
          image: afterlog
          args: [worker, --only, vectors]
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: afterlog-fold
spec:
  maxUnavailable: 1
  selector:
    matchLabels: { app: afterlog, component: fold }
