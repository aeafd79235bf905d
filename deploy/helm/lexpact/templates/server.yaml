{{- $name := include "lexpact.name" . }}
{{- $labels := include "lexpact.labels" (list . "server") }}
{{- $sqlite := eq .Values.store.type "sqlite" }}
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ $name }}
  labels: {{- $labels | nindent 4 }}
spec:
  {{- if not .Values.autoscaling.enabled }}
  replicas: {{ .Values.replicas }}
  {{- end }}
  strategy:
    {{- if $sqlite }}
    type: Recreate
    {{- else }}
    rollingUpdate: {{ toJson .Values.rollingUpdate }}
    {{- end }}
  selector:
    matchLabels: {{- $labels | nindent 6 }}
  template:
    metadata:
      labels: {{- $labels | nindent 8 }}
      annotations: {{ toJson .Values.podAnnotations }}
    spec:
      {{- include "lexpact.pod" (list . "server") | nindent 6 }}
      nodeSelector: {{ toJson .Values.nodeSelector }}
      tolerations: {{ toJson .Values.tolerations }}
      {{- with .Values.runtimeClassName }}
      runtimeClassName: {{ . }}
      {{- end }}
      containers:
        - name: server
          image: "{{ .Values.image.repository }}:{{ .Values.image.tag | default .Chart.AppVersion }}"
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          args:
            - serve
            - --host=0.0.0.0
            - --port=50051
            - --metrics-port=9090
            - --device={{ .Values.device }}
            - --threads={{ .Values.threads }}
            {{- if .Values.auth.keysSecret }}
            - --keys=/secrets/keys/keys.toml
            {{- end }}
            {{- if .Values.auth.mesh }}
            - --trust-network
            {{- end }}
            {{- if .Values.tls.secret }}
            - --tls-cert=/secrets/tls/tls.crt
            - --tls-key=/secrets/tls/tls.key
            {{- end }}
            {{- if .Values.tls.mutual }}
            - --tls-client-ca=/secrets/tls/ca.crt
            {{- end }}
          env:
            - name: LEXPACT_STORE
              {{- if $sqlite }}
              value: sqlite:////data/store.db
              {{- else }}
              valueFrom:
                secretKeyRef: {{ toJson .Values.store.urlSecret }}
              {{- end }}
            {{- range $flag, $value := merge (deepCopy .Values.settings) (dict "log-format" "json") }}
            - name: LEXPACT_{{ $flag | upper | replace "-" "_" }}
              value: {{ ternary $value (toJson $value) (kindIs "string" $value) | quote }}
            {{- end }}
            {{- range .Values.extraEnv }}
            - {{ toJson . }}
            {{- end }}
          ports:
            - { name: grpc, containerPort: 50051 }
            - { name: metrics, containerPort: 9090 }
          startupProbe:
            httpGet: { path: /readyz, port: metrics }
            periodSeconds: 2
            timeoutSeconds: 5
            failureThreshold: 150
          readinessProbe:
            httpGet: { path: /readyz, port: metrics }
            periodSeconds: 3
            timeoutSeconds: 3
          livenessProbe:
            httpGet: { path: /healthz, port: metrics }
            timeoutSeconds: 5
            failureThreshold: 6
          resources: {{ toJson .Values.resources }}
          {{- include "lexpact.container" . | nindent 10 }}
          volumeMounts:
            - { name: tmp, mountPath: /tmp }
            {{- if $sqlite }}
            - { name: data, mountPath: /data }
            {{- end }}
            {{- if .Values.auth.keysSecret }}
            - { name: keys, mountPath: /secrets/keys, readOnly: true }
            {{- end }}
            {{- if .Values.tls.secret }}
            - { name: tls, mountPath: /secrets/tls, readOnly: true }
            {{- end }}
            {{- range .Values.extraVolumeMounts }}
            - {{ toJson . }}
            {{- end }}
      volumes:
        - { name: tmp, emptyDir: {} }
        {{- if $sqlite }}
        - { name: data, persistentVolumeClaim: { claimName: {{ $name }} } }
        {{- end }}
        {{- with .Values.auth.keysSecret }}
        - { name: keys, secret: { secretName: {{ quote . }} } }
        {{- end }}
        {{- with .Values.tls.secret }}
        - { name: tls, secret: { secretName: {{ quote . }} } }
        {{- end }}
        {{- range .Values.extraVolumes }}
        - {{ toJson . }}
        {{- end }}
{{- if $sqlite }}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: {{ $name }}
  labels: {{- $labels | nindent 4 }}
  annotations:
    helm.sh/resource-policy: keep # an uninstall must not take the pacts with it
spec:
  accessModes: [ReadWriteOnce]
  {{- with .Values.store.sqlite.storageClass }}
  storageClassName: {{ . }}
  {{- end }}
  resources:
    requests: { storage: {{ .Values.store.sqlite.size }} }
{{- end }}
