# For `make kind-up`: the cluster's default kind of Broker, and a Service that prints all that the shop's pipeline posts.
---
apiVersion: eventing.knative.dev/v1
kind: Broker
metadata:
  name: default
---
apiVersion: serving.knative.dev/v1
kind: Service
metadata:
  name: display
  labels: {networking.knative.dev/visibility: cluster-local}
spec:
  template:
    metadata:
      annotations: {autoscaling.knative.dev/min-scale: "1", autoscaling.knative.dev/max-scale: "1"}
    spec:
      containers:
        - name: display
          image: dev.local/tenon:dev
          args: [dead-letters]
          securityContext:
            runAsNonRoot: true
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
            seccompProfile: {type: RuntimeDefault}
---
apiVersion: eventing.knative.dev/v1
kind: Trigger
metadata:
  name: display
spec:
  broker: default
  filter:
    attributes: {source: /tenon/shop}
  subscriber:
    ref: {apiVersion: serving.knative.dev/v1, kind: Service, name: display}
