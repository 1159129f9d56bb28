apiVersion: apps/v1
kind: Deployment
metadata:
  name: afterlog-server
spec:
  selector:
    matchLabels: { app: afterlog, component: server }
  template:
    metadata:
      labels: { app: afterlog, component: server }
    spec:
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: { app: afterlog, component: server }
      containers:
        - name: afterlog
          image: afterlog
          args: [serve]
          ports:
            - { name: http, containerPort: 7700 }
          lifecycle:
            # Requests keep arriving until every node has heard that the pod is leaving.
            preStop:
              exec: { command: [sleep, "5"] }
---
apiVersion: v1
kind: Service
metadata:
  name: afterlog
spec:
  selector: { app: afterlog, component: server }
  ports:
    - { name: http, port: 7700, targetPort: http }
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: afterlog-server
spec:
  scaleTargetRef: { apiVersion: apps/v1, kind: Deployment, name: afterlog-server }
  minReplicas: 2
  maxReplicas: 20
  metrics:
    - type: Resource
      resource:
        name: cpu
        target: { type: Utilization, averageUtilization: 60 }
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: afterlog-server
spec:
  maxUnavailable: 1
  selector:
    matchLabels: { app: afterlog, component: server }
