# -- How many pods serve.
replicas: 1
podAnnotations: {}
settings:
  limit: 10000000
  mode: "0755"
  answer: "no"
cache:
  enabled: false
