version: 1
scenarios:
  - name: A legacy client may find an extension under experimental
    connection: legacy
    x-needs: [experimental]
    x-raw: true
    steps:
      - method: server/discover
        result:
          capabilities:
            experimental: { com.example/contract-channel: { number: 4 } }
