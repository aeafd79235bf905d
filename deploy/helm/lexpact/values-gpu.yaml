image:
  tag: 0.5.0-gpu
device: cuda
threads: 4
resources:
  requests: { cpu: 4, memory: 8Gi }
  limits: { memory: 8Gi, nvidia.com/gpu: 1 }
tolerations:
  - { key: nvidia.com/gpu, operator: Exists, effect: NoSchedule }
# A rolling update would otherwise wait for a spare GPU.
rollingUpdate: { maxSurge: 0, maxUnavailable: 1 }
