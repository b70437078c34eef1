replicas: 2
settings: { answer: null }
cache: { enabled: true }
global: { region: north }
