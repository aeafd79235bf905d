{{- define "lexpact.name" -}}
{{- ternary .Release.Name (printf "%s-lexpact" .Release.Name) (contains "lexpact" .Release.Name) | trunc 50 | trimSuffix "-" -}}
{{- end -}}

{{/* Takes a list of the root and the component. */}}
{{- define "lexpact.labels" -}}
app.kubernetes.io/name: lexpact
app.kubernetes.io/instance: {{ (first .).Release.Name | quote }}
app.kubernetes.io/component: {{ last . }}
{{- end -}}

{{- define "lexpact.proxied" -}}
{{- if and .Values.proxy.enabled (ne .Values.store.type "sqlite") }}true{{ end -}}
{{- end -}}

{{/* What the pods share. Takes the same list as the labels. */}}
{{- define "lexpact.pod" -}}
automountServiceAccountToken: false
# A Service named lexpact would otherwise set LEXPACT_PORT to a URL.
enableServiceLinks: false
terminationGracePeriodSeconds: 60
imagePullSecrets: {{ toJson (first .).Values.imagePullSecrets }}
securityContext:
  runAsNonRoot: true
  runAsUser: 10001
  runAsGroup: 10001
  fsGroup: 10001
  fsGroupChangePolicy: OnRootMismatch
  seccompProfile: { type: RuntimeDefault }
  {{- if and (eq (last .) "proxy") (first .).Values.proxy.sysctls }}
  sysctls:
    {{- range $name, $value := (first .).Values.proxy.sysctls }}
    - { name: {{ $name }}, value: {{ quote $value }} }
    {{- end }}
  {{- end }}
topologySpreadConstraints:
  - maxSkew: 1
    topologyKey: kubernetes.io/hostname
    whenUnsatisfiable: ScheduleAnyway
    labelSelector:
      matchLabels: {{- include "lexpact.labels" . | nindent 8 }}
{{- end -}}

{{- define "lexpact.container" -}}
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: { drop: [ALL] }
lifecycle:
  preStop:
    sleep: { seconds: 10 } # until callers have heard that the pod is leaving
{{- end -}}
