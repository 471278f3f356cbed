# What the contract builds on. It owns a result kind, and no client has to declare it.
id: com.example/contract-base
name: base
schema: ./schema.yaml
scenarios: ./scenarios.yaml
clientMustDeclare: false

methods:
  com.example/contract-base.ring:
    params: Bell
    results: [RingResult, MovedResult]

notifications:
  notifications/com.example/contract-base.rang:
    params: Bell
    from: [server]
