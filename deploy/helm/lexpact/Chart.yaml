apiVersion: v2
name: lexpact
description: A gRPC service that forms conventions with each person it talks to
version: 0.5.0
appVersion: "0.5.0"
kubeVersion: ">=1.30.0-0" # for the preStop sleep
