# It defines one of the contract's methods too, and is not for legacy clients.
id: com.example/contract-rival
name: rival
schema: ./schema.yaml
scenarios: ./scenarios.yaml
legacy: false

methods:
  com.example/contract.identify:
    name: identify
    results: [IdentifyResult]

notifications:
  notifications/com.example/contract-rival.greeted:
    params: Greeted
    from: [server]

extends:
  subscriptions/listen: { filter: Filter }
