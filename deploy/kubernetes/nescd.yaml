# kubectl create secret generic nescd-tokens --from-file=tokens
# kubectl apply -f nescd.yaml
apiVersion: apps/v1
kind: Deployment
metadata:
  name: nescd
spec:
  selector:
    matchLabels: {app.kubernetes.io/name: nescd}
  strategy:
    rollingUpdate: {maxUnavailable: 0}
  template:
    metadata:
      labels: {app.kubernetes.io/name: nescd}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      terminationGracePeriodSeconds: 60
      securityContext:
        runAsNonRoot: true
        runAsUser: 6502
        runAsGroup: 6502
        fsGroup: 6502
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: nescd
          image: nescd:0.1.0 # built from deploy/container and pushed to your registry
          command: [nescd]
          args:
            - --listen=0.0.0.0:6502
            - --tokens=/etc/nescd/tokens
            - --cache=/var/cache/nescd/cache.db
            - --cache-size=1G
            - --workers=2 # the default would count the node's cores
          ports:
            - {name: http, containerPort: 6502}
          readinessProbe:
            httpGet: {path: /health, port: http}
            periodSeconds: 2
          livenessProbe:
            httpGet: {path: /health, port: http}
            periodSeconds: 10
            timeoutSeconds: 5
          lifecycle:
            # New requests keep arriving until every node has dropped this pod's address.
            preStop:
              exec: {command: [sleep, "5"]}
          resources:
            requests: {cpu: "1", memory: 256Mi}
            limits: {memory: 1536Mi} # two builds of 512 MiB, and the front process
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: cache, mountPath: /var/cache/nescd}
            - {name: tokens, mountPath: /etc/nescd, readOnly: true}
      volumes:
        - name: cache
          emptyDir: {sizeLimit: 2Gi}
        - name: tokens
          secret: {secretName: nescd-tokens, defaultMode: 288} # octal 0440
---
apiVersion: v1
kind: Service
metadata:
  name: nescd
spec:
  selector: {app.kubernetes.io/name: nescd}
  sessionAffinity: ClientIP # a client returns to the cache that has its files
  ports:
    - {name: http, port: 6502, targetPort: http}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: nescd
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: nescd}
  minReplicas: 2
  maxReplicas: 10
  metrics:
    - type: Resource
      resource:
        name: cpu
        target: {type: Utilization, averageUtilization: 70}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: nescd
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app.kubernetes.io/name: nescd}
