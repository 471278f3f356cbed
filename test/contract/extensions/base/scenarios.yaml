version: 1
scenarios:
  - name: An extension may serve clients that declare nothing
    steps:
      - method: com.example/contract-base.ring
        params: { bell: $unique }
        declare: false

  - name: A result that is not cacheable keeps a ttlMs of its own
    connection: modern
    x-needs: [ownCacheFields]
    steps:
      - method: com.example/contract-base.ring
        params: { bell: $unique }
        result: { ttlMs: 500, cacheScope: $absent }

  - name: A required extension gives its own result kind too
    steps:
      - method: com.example/contract-base.ring
        params: { bell: elsewhere }
        kind: com.example/contract-base.moved

  - name: A notification of no request reaches a legacy client
    x-needs: [connectionNotifications]
    steps:
      - method: com.example/contract-base.ring
        params: { bell: $unique }
      - notification: notifications/com.example/contract-base.rang
        params: { bell: $unique }

  - name: Such a notification also reaches a legacy client that declares nothing
    x-needs: [connectionNotifications]
    steps:
      - method: com.example/contract-base.ring
        params: { bell: $unique }
        declare: false
      - notification: notifications/com.example/contract-base.rang
        params: { bell: $unique }
