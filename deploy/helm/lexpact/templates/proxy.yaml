{{- if include "lexpact.proxied" . }}
{{- $name := include "lexpact.name" . }}
{{- $labels := include "lexpact.labels" (list . "proxy") }}
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ $name }}-proxy
  labels: {{- $labels | nindent 4 }}
data:
  nginx.conf: {{ .Files.Get "files/nginx.conf" | quote }}
  start.sh: |
    set -e
    # nginx doesn't read resolv.conf. Only its first server is sure to know the cluster's names.
    own=$(awk '$1 == "nameserver" { print ($2 ~ /:/ ? "[" $2 "]" : $2); exit }' /etc/resolv.conf)
    echo "resolver {{ .Values.proxy.resolver | default "$own" }} valid=2s ipv6=off;" > /tmp/resolver.conf
    exec nginx -p /tmp -e stderr -c /etc/lexpact/nginx.conf
  replicas.conf: |
    include /tmp/resolver.conf;
    # nginx hashes names, not addresses, and only SRV records give each pod a name. Their weights
    # change with the number of pods, which would move more sessions. Any weight but 1 overrides them.
    server {{ $name }}-replicas.{{ .Release.Namespace }}.svc.{{ .Values.proxy.clusterDomain }} service=grpc resolve weight=10 fail_timeout=1s;
  listen.conf: |
    http2 on;
    {{- if not .Values.tls.secret }}
    listen 50051;
    set $replicas grpc://replicas;
    {{- else }}
    listen 50051 ssl;
    set $replicas grpcs://replicas;
    # With a variable in its path, a certificate is read anew for each connection.
    ssl_certificate /secrets/tls/tls.crt$rotating;
    ssl_certificate_key /secrets/tls/tls.key$rotating;
    grpc_ssl_verify on;
    grpc_ssl_verify_depth 3;
    grpc_ssl_trusted_certificate /secrets/tls/ca.crt;
    grpc_ssl_name {{ .Values.tls.serverName | default (printf "%s.%s.svc" $name .Release.Namespace) }};
    {{- end }}
    {{- if .Values.tls.mutual }}
    ssl_verify_client on;
    ssl_verify_depth 3;
    ssl_client_certificate /secrets/tls/ca.crt;
    grpc_ssl_certificate /secrets/tls/tls.crt$rotating;
    grpc_ssl_certificate_key /secrets/tls/tls.key$rotating;
    {{- end }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ $name }}-proxy
  labels: {{- $labels | nindent 4 }}
spec:
  replicas: {{ .Values.proxy.replicas }}
  selector:
    matchLabels: {{- $labels | nindent 6 }}
  template:
    metadata:
      labels: {{- $labels | nindent 8 }}
      annotations: # nginx reads its settings only when it starts
        checksum/settings: {{ list (.Files.Get "files/nginx.conf") .Chart.Version .Values.proxy .Values.tls | toJson | sha256sum | quote }}
    spec:
      {{- include "lexpact.pod" (list . "proxy") | nindent 6 }}
      containers:
        - name: nginx
          image: {{ .Values.proxy.image | quote }}
          command: [sh, /etc/lexpact/start.sh]
          ports:
            - { name: grpc, containerPort: 50051 }
          readinessProbe:
            tcpSocket: { port: grpc }
          livenessProbe:
            tcpSocket: { port: grpc }
          resources: {{ toJson .Values.proxy.resources }}
          {{- include "lexpact.container" . | nindent 10 }}
          volumeMounts:
            - { name: tmp, mountPath: /tmp }
            - { name: settings, mountPath: /etc/lexpact, readOnly: true }
            {{- if .Values.tls.secret }}
            - { name: tls, mountPath: /secrets/tls, readOnly: true }
            {{- end }}
      volumes:
        - { name: tmp, emptyDir: {} }
        - { name: settings, configMap: { name: {{ $name }}-proxy } }
        {{- with .Values.tls.secret }}
        - { name: tls, secret: { secretName: {{ quote . }} } }
        {{- end }}
{{- end }}
