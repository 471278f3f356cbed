# With the extensions beside it, this uses every key of the manifest. ../../README.md says what a server must do.
id: com.example/contract
revision: "2"
schema: ./schema.yaml
scenarios: ./scenarios.yaml
requires: [../base]
settings: { server: ServerSettings, client: ClientSettings }
capabilities: [completions]

methods:
  com.example/contract.put:
    params: PutParams
    results: [PutResult]
    nameHeader: id
  com.example/contract.get:
    params: GetParams
    results: [GetResult, PendingResult, "base#MovedResult"]
    cacheable: true
  com.example/contract.list:
    name: listIds
    params: ListParams
    results: [ListResult]
  com.example/contract.count:
    params: CountParams
    results: [CountResult]
    streams: [notifications/com.example/contract.counted]
    when: counting
  com.example/contract.purge:
    from: [client]
    results: [CountResult]
    when: purging
  com.example/contract.echo:
    params: EchoParams
    results: [EchoResult]
  com.example/contract.describe:
    results: [DescribeResult]
    clientMustDeclare: false
  com.example/contract.fail:
    params: FailParams
    results: [CountResult]
  com.example/contract.flood:
    params: FloodParams
    results: [CountResult]
  com.example/contract.identify:
    results: [IdentifyResult]

notifications:
  notifications/com.example/contract.changed:
    params: Entry
    from: [server]
  notifications/com.example/contract.counted:
    params: Counted
    from: [server]
  notifications/com.example/contract.poked:
    name: poke
    params: GetParams
    from: [client]

inputRequests:
  com.example/contract.choose: { params: ChooseParams, result: Choice }

errors:
  Locked: { code: 423, data: Lock, description: Someone else holds it. }

extends:
  tools/call: { params: Ticket, results: [QueuedResult] }
  prompts/get: { results: [QueuedResult] }
  subscriptions/listen: { filter: Filter }

fields: { tool: ToolCost, resource: Cost, prompt: Cost }

meta:
  tool: { com.example/label: Label }
  resource: { com.example/label: Label }
  resourceContents: { com.example/label: Label }
  prompt: { com.example/label: Label }
  content: { com.example/label: Label }
  request: { com.example/label: Label }
  result: { com.example/label: Label }

patches:
  - { op: add, path: /$defs/Id/maxLength, value: 64 }

kit:
  files: [./kit/redact.ts]
