image:
  repository: lexpact # where you pushed the image from deploy/Dockerfile
  tag: "" # by default, the chart's appVersion
  pullPolicy: IfNotPresent
imagePullSecrets: []

replicas: 2
rollingUpdate: { maxSurge: 1, maxUnavailable: 0 }
device: cpu
threads: 2 # keep it at the CPU request; without a limit, a pod would size its pools for the node
resources:
  requests: { cpu: 2, memory: 3Gi }
  limits: { memory: 5Gi }
# Any other flag of `lexpact serve`, such as {preset: paper, retention-days: 365}.
settings: {}
# The server's other variables, each a name with a value or a valueFrom.
extraEnv: []
# For example a prior of your own, to name in `settings`.
extraVolumes: []
extraVolumeMounts: []
podAnnotations: {}
nodeSelector: {}
tolerations: []
runtimeClassName: ""

store:
  type: postgresql # or sqlite, for one replica
  urlSecret: { name: lexpact-store, key: url } # holds postgresql://...
  sqlite: { size: 20Gi, storageClass: "" }

auth:
  keysSecret: lexpact-keys # holds keys.toml; empty for none
  mesh: false # a service mesh authenticates callers

tls:
  secret: "" # holds tls.crt, tls.key and ca.crt, as cert-manager writes them
  mutual: false # callers need a certificate from ca.crt
  serverName: "" # a name in tls.crt, for the proxy to check; by default, the Service's

service:
  type: ClusterIP
  port: 50051
  annotations: {}

proxy:
  enabled: true # not used with SQLite. Without it, the Service leads straight to the servers
  image: nginxinc/nginx-unprivileged:1.28-alpine
  replicas: 2
  clusterDomain: cluster.local
  resolver: "" # by default, the pod's own DNS server
  sysctls: # a replica that vanishes mid-call is noticed in 10 s; null if your cluster forbids them
    net.ipv4.tcp_keepalive_time: 4
    net.ipv4.tcp_keepalive_intvl: 2
    net.ipv4.tcp_keepalive_probes: 3
  resources:
    requests: { cpu: 100m, memory: 64Mi }
    limits: { memory: 512Mi }

autoscaling:
  enabled: false
  minReplicas: 2
  maxReplicas: 10
  cpuPercent: 60

networkPolicy:
  enabled: true
  callers: # by default, this namespace's pods
    - podSelector: {}
  scrapers:
    - namespaceSelector:
        matchLabels: { kubernetes.io/metadata.name: monitoring }
  storePort: 5432
  extraEgress: [] # such as a mesh's control plane

monitoring:
  serviceMonitor: false # this and the next need the Prometheus Operator
  alerts: false
  dashboard: false # a ConfigMap for Grafana's sidecar
  labels: {} # that your Prometheus selects on
