version: 1
scenarios:
  - name: The declaration chooses between two extensions that define a method
    x-needs: [sharedMethods]
    steps:
      - method: com.example/contract.identify
        result: { extension: rival }

  - name: A request that declares both is refused by name
    x-needs: [sharedMethods]
    steps:
      - method: com.example/contract.identify
        declare: { com.example/contract: { revision: "2", locale: en } }
        error: InvalidParams
        data:
          reason: ambiguous
          extensions: [com.example/contract, com.example/contract-rival]

  - name: An extension may be withheld from legacy clients
    connection: legacy
    x-needs: [modernOnly]
    x-raw: true
    steps:
      - method: server/discover
        result:
          capabilities: { extensions: { com.example/contract-rival: $absent } }

  - name: Without authorization, a filter is served as it is asked for
    x-needs: [subscriptions]
    steps:
      - method: subscriptions/listen
        params: { notifications: { greetings: true } }
        result: { notifications: { greetings: true } }
      - notification: notifications/com.example/contract-rival.greeted
        params: { text: welcome }

  - name: A subscription is private by default
    description: Without `accept`, a verified caller's filter is refused.
    x-needs: [subscriptions]
    steps:
      - method: subscriptions/listen
        params: { notifications: { greetings: true } }
        headers: { Authorization: Bearer ada }
        error: InternalError
        message: ${any}accept$any
