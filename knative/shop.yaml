# Made by tenon knative. Its namespace must hold:
#   Broker default, unless no event comes from it or goes to it
#   Secret tenon-redis, with the key url
# Its state must exist. For a first deployment, add --create.
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: shop-5be59cc2
  labels:
    app.kubernetes.io/name: tenon
    app.kubernetes.io/instance: shop
immutable: true
data:
  pipeline.yaml: |
    # The shop's pipeline for a Knative broker: CloudEvents in, CloudEvents out.
    name: shop

    sources:
      orders:
        columns: {order_id: string, customer_id: long, amount: decimal, ts: timestamp}
        time: ts
        watermark: 5s
        idle: 3s # when the shop is quiet, its last unpaid orders still come out
        from: {cloudevents: {type: shop.order.placed}}
      payments:
        columns: {payment_id: string, order_id: string, ts: timestamp}
        time: ts
        watermark: 5s
        idle: 3s
        from: {cloudevents: {type: shop.payment.received}}

    tables:
      customers:
        columns: {id: long, tier: string}
        key: [id]
        idle: 3s
        from: {cloudevents: {type: shop.customer.changed}} # Debezium's change events

    query: |
      SELECT o.order_id, o.customer_id, o.amount, p.payment_id, c.tier
      FROM orders o
      LEFT JOIN payments p
        ON p.order_id = o.order_id AND p.ts BETWEEN o.ts AND o.ts + INTERVAL '30' MINUTE
      LEFT JOIN customers FOR SYSTEM_TIME AS OF o.ts AS c ON c.id = o.customer_id

    to: {cloudevents: {type: shop.order.settled}}
---
apiVersion: sources.knative.dev/v1
kind: SinkBinding
metadata:
  name: shop-join
  labels:
    app.kubernetes.io/name: tenon
    app.kubernetes.io/instance: shop
spec:
  subject:
    apiVersion: serving.knative.dev/v1
    kind: Service
    name: shop-join
  sink:
    ref:
      apiVersion: eventing.knative.dev/v1
      kind: Broker
      name: default
---
apiVersion: serving.knative.dev/v1
kind: Service
metadata:
  name: shop-join
  labels:
    app.kubernetes.io/name: tenon
    app.kubernetes.io/instance: shop
    networking.knative.dev/visibility: cluster-local
spec:
  template:
    metadata:
      labels:
        app.kubernetes.io/name: tenon
        app.kubernetes.io/instance: shop
      annotations:
        autoscaling.knative.dev/min-scale: "0"
        autoscaling.knative.dev/max-scale: "4"
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      containers:
        - name: tenon
          image: "dev.local/tenon:dev"
          args: [serve, /etc/tenon/pipeline.yaml, --role, join, --no-create, --coordinate, --marks, --redelivery-window, "5m55s", --deduplicate, "15m", --sleeps-for, "1d"]
          ports:
            - containerPort: 8080
          resources:
            requests:
              cpu: "250m"
              memory: "512Mi"
            limits:
              memory: "512Mi"
          securityContext:
            runAsNonRoot: true
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities:
              drop: [ALL]
            seccompProfile:
              type: RuntimeDefault
          env:
            - name: TENON_REDIS
              valueFrom:
                secretKeyRef:
                  name: tenon-redis
                  key: url
            - name: TENON_READ_TOKEN
              valueFrom:
                secretKeyRef:
                  name: shop
                  key: TENON_READ_TOKEN
                  optional: true
          readinessProbe:
            httpGet:
              path: /q/health/ready
          livenessProbe:
            httpGet:
              path: /q/health/live
            initialDelaySeconds: 30
            periodSeconds: 10
            timeoutSeconds: 5
            failureThreshold: 6
          volumeMounts:
            - name: pipeline
              mountPath: /etc/tenon
              readOnly: true
            - name: tmp
              mountPath: /tmp
      volumes:
        - name: pipeline
          configMap:
            name: shop-5be59cc2
        - name: tmp
          emptyDir: {}
      responseStartTimeoutSeconds: 15
      timeoutSeconds: 120
---
apiVersion: serving.knative.dev/v1
kind: Service
metadata:
  name: shop-dead-letters
  labels:
    app.kubernetes.io/name: tenon
    app.kubernetes.io/instance: shop
    networking.knative.dev/visibility: cluster-local
spec:
  template:
    metadata:
      labels:
        app.kubernetes.io/name: tenon
        app.kubernetes.io/instance: shop
      annotations:
        autoscaling.knative.dev/min-scale: "0"
        autoscaling.knative.dev/max-scale: "1"
        autoscaling.knative.dev/scale-down-delay: "1h"
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      containers:
        - name: tenon
          image: "dev.local/tenon:dev"
          args: [dead-letters]
          ports:
            - containerPort: 8080
          resources:
            requests:
              cpu: "250m"
              memory: "512Mi"
            limits:
              memory: "512Mi"
          securityContext:
            runAsNonRoot: true
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities:
              drop: [ALL]
            seccompProfile:
              type: RuntimeDefault
          readinessProbe:
            httpGet:
              path: /q/health
          livenessProbe:
            httpGet:
              path: /q/health
            initialDelaySeconds: 30
            periodSeconds: 10
            timeoutSeconds: 5
            failureThreshold: 6
      timeoutSeconds: 120
---
apiVersion: eventing.knative.dev/v1
kind: Trigger
metadata:
  name: shop-feeds
  labels:
    app.kubernetes.io/name: tenon
    app.kubernetes.io/instance: shop
  annotations:
    kafka.eventing.knative.dev/delivery.order: ordered
spec:
  broker: default
  filters:
    - any:
        - exact:
            type: shop.order.placed
        - exact:
            type: shop.payment.received
        - exact:
            type: shop.customer.changed
        - all:
            - exact:
                type: dev.tenon.mark
            - exact:
                source: /tenon/shop/marks
  subscriber:
    ref:
      apiVersion: serving.knative.dev/v1
      kind: Service
      name: shop-join
  delivery:
    retry: 9
    backoffPolicy: exponential
    backoffDelay: PT0.2S
    timeout: PT15S
    deadLetterSink:
      ref:
        apiVersion: serving.knative.dev/v1
        kind: Service
        name: shop-dead-letters
---
apiVersion: eventing.knative.dev/v1
kind: Trigger
metadata:
  name: shop-alarm-2m
  labels:
    app.kubernetes.io/name: tenon
    app.kubernetes.io/instance: shop
  annotations:
    kafka.eventing.knative.dev/delivery.order: unordered
spec:
  broker: default
  filter:
    attributes:
      type: dev.tenon.alarm
      source: /tenon/shop/alarms
      subject: "2m"
  subscriber:
    uri: "http://kafka-broker-ingress.knative-eventing.svc.cluster.local/tenon.alarm"
  delivery:
    retry: 1
    backoffPolicy: exponential
    backoffDelay: PT1M
    timeout: PT15S
    deadLetterSink:
      ref:
        apiVersion: serving.knative.dev/v1
        kind: Service
        name: shop-join
---
apiVersion: eventing.knative.dev/v1
kind: Trigger
metadata:
  name: shop-alarm-8m
  labels:
    app.kubernetes.io/name: tenon
    app.kubernetes.io/instance: shop
  annotations:
    kafka.eventing.knative.dev/delivery.order: unordered
spec:
  broker: default
  filter:
    attributes:
      type: dev.tenon.alarm
      source: /tenon/shop/alarms
      subject: "8m"
  subscriber:
    uri: "http://kafka-broker-ingress.knative-eventing.svc.cluster.local/tenon.alarm"
  delivery:
    retry: 1
    backoffPolicy: exponential
    backoffDelay: PT4M
    timeout: PT15S
    deadLetterSink:
      ref:
        apiVersion: serving.knative.dev/v1
        kind: Service
        name: shop-join
---
apiVersion: eventing.knative.dev/v1
kind: Trigger
metadata:
  name: shop-alarm-32m
  labels:
    app.kubernetes.io/name: tenon
    app.kubernetes.io/instance: shop
  annotations:
    kafka.eventing.knative.dev/delivery.order: unordered
spec:
  broker: default
  filter:
    attributes:
      type: dev.tenon.alarm
      source: /tenon/shop/alarms
      subject: "32m"
  subscriber:
    uri: "http://kafka-broker-ingress.knative-eventing.svc.cluster.local/tenon.alarm"
  delivery:
    retry: 1
    backoffPolicy: exponential
    backoffDelay: PT16M
    timeout: PT15S
    deadLetterSink:
      ref:
        apiVersion: serving.knative.dev/v1
        kind: Service
        name: shop-join
---
apiVersion: eventing.knative.dev/v1
kind: Trigger
metadata:
  name: shop-alarm-128m
  labels:
    app.kubernetes.io/name: tenon
    app.kubernetes.io/instance: shop
  annotations:
    kafka.eventing.knative.dev/delivery.order: unordered
spec:
  broker: default
  filter:
    attributes:
      type: dev.tenon.alarm
      source: /tenon/shop/alarms
      subject: "128m"
  subscriber:
    uri: "http://kafka-broker-ingress.knative-eventing.svc.cluster.local/tenon.alarm"
  delivery:
    retry: 1
    backoffPolicy: exponential
    backoffDelay: PT1H4M
    timeout: PT15S
    deadLetterSink:
      ref:
        apiVersion: serving.knative.dev/v1
        kind: Service
        name: shop-join
---
apiVersion: sources.knative.dev/v1
kind: PingSource
metadata:
  name: shop-tick
  labels:
    app.kubernetes.io/name: tenon
    app.kubernetes.io/instance: shop
spec:
  schedule: "0 0 * * *"
  sink:
    ref:
      apiVersion: serving.knative.dev/v1
      kind: Service
      name: shop-join
