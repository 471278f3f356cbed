version: 1
scenarios:
  # Methods and results

  - name: A stored text can be read
    steps:
      - method: com.example/contract.put
        params: { id: $unique, text: tea }
        result: { created: true }
      - method: com.example/contract.put
        params: { id: $unique, text: "☕ \"milk\"\n" }
        result: { created: false }
      - method: com.example/contract.get
        params: { id: $unique }
        result: { text: "☕ \"milk\"\n" }

  - name: A required null is sent
    steps:
      - method: com.example/contract.get
        params: { id: $unique }
        result: { text: null }

  - name: A cacheable result is private and stale unless its handler says otherwise
    connection: modern
    steps:
      - method: com.example/contract.get
        params: { id: $unique }
        result: { ttlMs: 0, cacheScope: private }
      - method: com.example/contract.put
        params: { id: $unique, text: tea }
        result: { ttlMs: $absent, cacheScope: $absent }

  - name: A method may give a result kind of its own
    steps:
      - method: com.example/contract.get
        params: { id: later }
        kind: com.example/contract.pending
        result: { retryMs: 50, ttlMs: $absent }

  - name: A method may give the result kind of a required extension
    steps:
      - method: com.example/contract.get
        params: { id: elsewhere }
        kind: com.example/contract-base.moved
        result: { to: attic }

  - name: A legacy client gets no other result kind
    connection: legacy
    steps:
      - method: com.example/contract.get
        params: { id: later }
        error: UnsupportedProtocolVersion

  - name: A cursor leads to the next page
    steps:
      - {
          method: com.example/contract.put,
          params: { id: $unique-a, text: "" },
        }
      - {
          method: com.example/contract.put,
          params: { id: $unique-b, text: "" },
        }
      - {
          method: com.example/contract.put,
          params: { id: $unique-c, text: "" },
        }
      - method: com.example/contract.list
        params: { prefix: $unique }
        result: { ids: [$unique-a, $unique-b] }
        keep: { cursor: /nextCursor }
      - method: com.example/contract.list
        params: { prefix: $unique, cursor: $cursor }
        result: { ids: [$unique-c], nextCursor: $absent }

  - name: A stream's notifications come in order, before its result
    x-needs: [streams]
    steps:
      - method: com.example/contract.count
        params: { to: 2 }
        result: { total: 2 }
      - notification: notifications/com.example/contract.counted
        params: { number: 1 }
      - notification: notifications/com.example/contract.counted
        params: { number: 2 }

  - name: A method that its setting switches off is not found
    x-raw: true
    steps:
      - method: com.example/contract.purge
        error: MethodNotFound

  - name: A declared error comes with its description and its data
    steps:
      - method: com.example/contract.put
        params: { id: locked, text: tea }
        error: Locked
        message: Someone else holds it.
        data: { holder: ada }

  - name: A name that a header cannot hold is sent encoded
    steps:
      - method: com.example/contract.put
        params: { id: " café $unique", text: tea }
        result: { created: true }

  # Values

  - name: A value comes back unchanged
    steps:
      - method: com.example/contract.echo
        params:
          drawing: &drawing
            title: null
            scale: 9007199254740991
            shapes:
              - { kind: square, side: 5000000000 }
              - { kind: circle, radius: 0.123456789, side: 2 }
            inner: { shapes: [], com.example/unknown: { nested: [1, null] } }
        result: { drawing: *drawing, scale: 9007199254740991 }

  - name: An absent field reads as its default, and stays absent
    steps:
      - method: com.example/contract.echo
        params: { drawing: { shapes: [] } }
        result: { drawing: { title: $absent, scale: $absent }, scale: 3 }

  # The order of the stages

  - name: A client that does not declare the extension is refused
    steps:
      - method: com.example/contract.put
        params: { id: $unique, text: tea }
        declare: false
        error: MissingRequiredClientCapability
        data:
          requiredCapabilities: { extensions: { com.example/contract: $any } }

  - name: Negotiation comes before the check of params
    steps:
      - method: com.example/contract.count
        params: { to: many }
        declare: { com.example/contract: false }
        error: MissingRequiredClientCapability

  - name: Invalid params are refused with their path, and nothing is stored
    x-raw: true
    steps:
      - method: com.example/contract.put
        params: { id: $unique, text: 5 }
        error: InvalidParams
        data: { path: [text] }
      - method: com.example/contract.put
        params: { id: $unique, text: tea, colour: green }
        error: InvalidParams
      - method: com.example/contract.get
        params: { id: $unique }
        result: { text: null }

  - name: Params are not coerced
    x-raw: true
    steps:
      - method: com.example/contract.count
        params: { to: "2" }
        error: InvalidParams
      - method: com.example/contract.count
        params: { to: true }
        error: InvalidParams
      - method: com.example/contract.list
        params: { prefix: a, cursor: null }
        error: InvalidParams

  - name: A mistake in a union's member is found by its tag
    x-raw: true
    steps:
      - method: com.example/contract.echo
        params: { drawing: { shapes: [{ kind: square, side: 1.5 }] } }
        error: InvalidParams
        data: { path: [drawing, shapes, 0, side] }

  - name: A patched rule holds
    x-raw: true
    steps:
      - method: com.example/contract.get
        params:
          { id: "$unique$unique$unique$unique$unique$unique$unique$unique!" }
        error: InvalidParams

  - name: Closed params may still have _meta
    steps:
      - method: com.example/contract.put
        params: { id: $unique, text: tea, _meta: { com.example/other: 1 } }
        result: { created: true }

  - name: A name header that contradicts the body is refused
    connection: modern
    x-raw: true
    x-needs: [nameHeader]
    steps:
      - method: com.example/contract.put
        params: { id: $unique, text: tea }
        headers: { Mcp-Name: other }
        error: HeaderMismatch
      - method: com.example/contract.get
        params: { id: $unique }
        result: { text: null }

  - name: The text of an exception stays on the server
    steps:
      - method: com.example/contract.fail
        params: { how: throw }
        error: InternalError
        message: Internal error
        data: $absent

  - name: A malformed result is not sent
    steps:
      - method: com.example/contract.fail
        params: { how: malformed }
        error: InternalError
        message: Internal error

  # Negotiation and the context

  - name: A handler sees the client's settings
    connection: modern
    steps:
      - method: com.example/contract.describe
        result: { negotiated: true, legacy: false, locale: en, caller: $absent }

  - name: A handler knows a legacy connection
    connection: legacy
    steps:
      - method: com.example/contract.describe
        result: { negotiated: true, legacy: true, locale: en }

  - name: A handler sees the verified caller
    steps:
      - method: com.example/contract.describe
        headers: { Authorization: Bearer ada }
        result: { caller: ada }

  - name: A method may serve a client that declares nothing
    steps:
      - method: com.example/contract.describe
        declare: false
        result: { negotiated: false, locale: $absent }

  - name: A peer may be newer
    description: A key that the closed settings do not know leaves the extension on.
    steps:
      - method: com.example/contract.describe
        declare: { com.example/contract: { locale: fr, fromTheFuture: true } }
        result: { negotiated: true, locale: fr }

  - name: The server advertises what the extension needs
    x-needs: [requires, capabilities]
    x-raw: true
    steps:
      - method: server/discover
        result:
          capabilities:
            completions: {}
            extensions: { com.example/contract-base: {} }

  - name: The server's settings may depend on the client's
    steps:
      - method: server/discover
        result:
          capabilities:
            extensions:
              com.example/contract:
                { counting: true, purging: false, locale: en }

  - name: A client of another revision is refused, and told both
    steps:
      - method: com.example/contract.get
        params: { id: $unique }
        declare: &older { com.example/contract: { revision: "1", locale: en } }
        error: MissingRequiredClientCapability
        message: $any"1"$any"2"$any
        data:
          requiredCapabilities:
            extensions: { com.example/contract: { revision: "2" } }
      - method: com.example/contract.describe
        declare: *older
        error: MissingRequiredClientCapability

  - name: A client of another revision may still use the core
    steps:
      - method: tools/call
        params: { name: queue }
        declare: *older
        result: { content: [{ text: done }] }

  - name: A method that another extension defines too follows the declaration
    x-needs: [sharedMethods]
    connection: modern
    steps:
      - method: com.example/contract.identify
        result: { extension: contract }

  - name: A request and its result carry typed _meta
    steps:
      - method: com.example/contract.describe
        params: { _meta: { com.example/label: { text: asked } } }
        result:
          { label: asked, _meta: { com.example/label: { text: described } } }

  # Core methods

  - name: A tool sees the params that the extension adds
    x-needs: [addedParams]
    steps:
      - method: tools/call
        params: { name: greet, arguments: { name: Ada }, ticket: t-7 }
        result: { content: [{ type: text, text: "Hello, Ada (t-7)" }] }

  - name: Added params are checked
    x-raw: true
    x-needs: [addedParams]
    steps:
      - method: tools/call
        params: { name: greet, arguments: { name: Ada }, ticket: forged }
        error: InvalidParams

  - name: A tool may give an added result kind
    x-needs: [toolResultKinds]
    steps:
      - method: tools/call
        params: { name: queue }
        kind: com.example/contract.queued
        result: { position: 1 }

  - name: A prompt may give an added result kind
    x-needs: [otherResultKinds]
    steps:
      - method: prompts/get
        params: { name: queue }
        kind: com.example/contract.queued
        result: { position: 2 }

  - name: A client that does not declare the extension gets the core's result
    steps:
      - method: tools/call
        params: { name: queue }
        declare: false
        result: { content: [{ text: done }] }

  - name: A result has one way out
    description: The decorator changes a tool's result for every client.
    steps:
      - method: tools/call
        params: { name: greet, arguments: { name: secret agent } }
        result: { content: [{ text: "Hello, ****** agent" }] }

  - name: A client cannot go round the decorator by declaring nothing
    steps:
      - method: tools/call
        params: { name: greet, arguments: { name: secret agent } }
        declare: false
        result: { content: [{ text: "Hello, ****** agent" }] }

  - name: A rule sees what is served
    description: No spelling of a URI reaches the resource past the rule that guards it.
    steps:
      - method: resources/read
        params: { uri: "doc://files/private" }
        error: Locked
      - method: resources/read
        params: { uri: "doc://files/open/../%70rivate" }
        error: Locked
      - method: resources/read
        params: { uri: "doc://files/private/../%6Fpen" }
        result: { contents: [{ text: open }] }

  - name: A tool may ask with an input request of the extension's own
    x-needs: [inputRequests]
    steps:
      - method: tools/call
        params: { name: pick }
        input: { com.example/contract.choose: { choice: milk } }
        result: { content: [{ text: milk }] }

  - name: A malformed answer to an input request is refused
    connection: modern
    x-needs: [inputRequests]
    x-raw: true
    steps:
      - method: tools/call
        params: { name: pick }
        kind: input_required
        result:
          inputRequests:
            drink:
              method: com.example/contract.choose
              params: { options: [tea, milk] }
      - method: tools/call
        params: { name: pick, inputResponses: { drink: { choice: 5 } } }
        error: InvalidParams

  - name: What is listed carries typed _meta
    steps:
      - method: tools/list
        result:
          tools:
            [
              { name: greet, _meta: { com.example/label: { text: tool } } },
              $more,
            ]
      - method: resources/list
        result:
          resources:
            - { name: open, _meta: { com.example/label: { text: resource } } }
            - $more
      - method: prompts/list
        result:
          prompts:
            [{ name: hello, _meta: { com.example/label: { text: prompt } } }]

  - name: Contents carry typed _meta
    steps:
      - method: resources/read
        params: { uri: "doc://files/open" }
        result:
          contents: [{ _meta: { com.example/label: { text: contents } } }]
      - method: tools/call
        params: { name: greet, arguments: { name: Ada } }
        result:
          content: [{ _meta: { com.example/label: { text: greeting } } }]

  - name: What is listed has the added fields
    x-needs: [addedFields]
    steps:
      - method: tools/list
        result: { tools: [{ name: greet, cost: 1 }, $more] }
      - method: resources/list
        result: { resources: [{ name: open, cost: 2 }, $more] }
      - method: prompts/list
        result: { prompts: [{ name: hello, cost: 3 }] }

  - name: An added annotation stands beside the core's
    x-needs: [addedFields]
    steps:
      - method: tools/list
        result:
          tools:
            - {
                name: greet,
                annotations: { readOnlyHint: true, reviewed: true },
              }
            - $more

  # Subscriptions

  - name: A subscription hears what its filter names, and nothing else
    x-needs: [subscriptions]
    steps:
      - method: subscriptions/listen
        params: { notifications: { entryIds: [$unique] } }
        result: { notifications: { entryIds: [$unique] } }
      - method: com.example/contract.put
        params: { id: $unique-other, text: coffee }
      - method: com.example/contract.put
        params: { id: $unique, text: tea }
      - notification: notifications/com.example/contract.changed
        params: { id: $unique, text: tea }

  - name: A client's notification reaches its handler
    x-needs: [subscriptions, clientNotifications]
    steps:
      - method: subscriptions/listen
        params: { notifications: { entryIds: [$unique] } }
      - method: notifications/com.example/contract.poked
        params: { id: $unique }
      - notification: notifications/com.example/contract.changed
        params: { id: $unique, text: poked }

  - name: A filter needs the declaration, and is checked
    x-needs: [subscriptions]
    steps:
      - method: subscriptions/listen
        params: { notifications: { entryIds: [$unique] } }
        declare: false
        error: MissingRequiredClientCapability
      - method: subscriptions/listen
        params: { notifications: { entryIds: [5] } }
        error: InvalidParams

  - name: A caller gets the part of a filter that is accepted
    x-needs: [subscriptions]
    steps:
      - method: subscriptions/listen
        params: { notifications: { entryIds: [private-bob, private-ada] } }
        headers: { Authorization: Bearer ada }
        result: { notifications: { entryIds: [private-ada] } }
      - method: com.example/contract.put
        params: { id: private-bob, text: $unique }
      - method: com.example/contract.put
        params: { id: private-ada, text: $unique }
      - notification: notifications/com.example/contract.changed
        params: { id: private-ada, text: $unique }

  - name: A subscription ends when its token expires
    x-needs: [subscriptions]
    steps:
      - method: subscriptions/listen
        params: { notifications: { entryIds: [$unique] } }
        headers: { Authorization: Bearer brief }
      - ends: subscription
        error: InternalError
        data: { reason: token_expired }

  - name: One caller at its limit leaves room for the others
    x-needs: [subscriptions]
    steps:
      - &listen
        method: subscriptions/listen
        params: { notifications: { entryIds: [$unique] } }
        headers: { Authorization: Bearer greedy-$unique }
      - *listen
      - *listen
      - *listen
      - method: subscriptions/listen
        params: { notifications: { entryIds: [$unique] } }
        headers: { Authorization: Bearer greedy-$unique }
        error: InternalError
        data: { reason: limit }
      - method: subscriptions/listen
        params: { notifications: { entryIds: [$unique] } }
        headers: { Authorization: Bearer ada }

  - name: Nothing is dropped in silence
    description: A subscription that cannot be sent all of its events ends with an error.
    x-needs: [subscriptions]
    steps:
      - method: subscriptions/listen
        params: { notifications: { entryIds: [$unique] } }
      - method: com.example/contract.flood
        params: { id: $unique }
      - ends: subscription
        error: InternalError
        data: { reason: overflow }

  - name: A legacy connection has no subscriptions
    connection: legacy
    x-raw: true
    steps:
      - method: subscriptions/listen
        params: { notifications: { entryIds: [$unique] } }
        error: MethodNotFound
