# A Redis that keeps what it acknowledges. It takes its password from the Secret that Tenon's pods use:
#   password=$(openssl rand -hex 24)
#   kubectl create secret generic tenon-redis --from-literal=password="$password" \
#     --from-literal=url="redis://:$password@tenon-redis:6379"
---
apiVersion: v1
kind: Service
metadata:
  name: tenon-redis
spec:
  selector: {app.kubernetes.io/name: tenon-redis}
  ports:
    - {name: redis, port: 6379}
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: tenon-redis
spec:
  serviceName: tenon-redis
  replicas: 1
  selector:
    matchLabels: {app.kubernetes.io/name: tenon-redis}
  template:
    metadata:
      labels: {app.kubernetes.io/name: tenon-redis}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext: {runAsNonRoot: true, runAsUser: 999, runAsGroup: 999, fsGroup: 999}
      containers:
        - name: redis
          image: redis:7.2
          command: [redis-server]
          args: [
            --dir, /data,
            --requirepass, "$(REDISCLI_AUTH)",
            # Each write is on disk before Tenon answers for its event.
            --appendonly, "yes",
            --appendfsync, always,
            --save, "",
            # When it is full, events get 503 and no row is dropped. The other half of the pod is for rewriting the file.
            --maxmemory, 512mb,
            --maxmemory-policy, noeviction
          ]
          env:
            - name: REDISCLI_AUTH
              valueFrom:
                secretKeyRef: {name: tenon-redis, key: password}
          ports:
            - {name: redis, containerPort: 6379}
          readinessProbe:
            exec:
              command: [sh, -c, "redis-cli ping | grep -q PONG"]
            timeoutSeconds: 5
          livenessProbe:
            tcpSocket: {port: redis}
          resources:
            requests: {cpu: 100m, memory: 1Gi}
            limits: {memory: 1Gi}
          securityContext:
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
            seccompProfile: {type: RuntimeDefault}
          volumeMounts:
            - {name: data, mountPath: /data}
  volumeClaimTemplates:
    - metadata:
        name: data
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 4Gi}
