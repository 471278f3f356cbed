$schema: https://json-schema.org/draft/2020-12/schema
title: Contract
description: A store of short texts, on which every language shows the same behaviour.
$defs:
  ServerSettings:
    type: object
    properties:
      counting: { type: boolean }
      purging: { type: boolean }
      locale: { description: The client's own locale., type: string }
    required: [counting, purging]
    additionalProperties: false

  ClientSettings:
    type: object
    properties:
      locale: { type: string }
    required: [locale]
    additionalProperties: false
    examples: [{ locale: en }]

  Id: { type: string, minLength: 1 }

  Entry:
    type: object
    properties:
      id: { $ref: "#/$defs/Id" }
      text: { type: string }
    required: [id, text]

  PutParams:
    type: object
    properties:
      id: { $ref: "#/$defs/Id" }
      text: { type: string }
    required: [id, text]
    additionalProperties: false

  PutResult:
    type: object
    properties:
      resultType: { const: complete }
      created: { type: boolean }
    required: [resultType, created]

  GetParams:
    type: object
    properties:
      id: { $ref: "#/$defs/Id" }
    required: [id]

  GetResult:
    type: object
    properties:
      resultType: { const: complete }
      text: { type: [string, "null"] }
    required: [resultType, text]

  PendingResult:
    type: object
    properties:
      resultType: { const: com.example/contract.pending }
      retryMs: { type: integer }
    required: [resultType, retryMs]

  ListParams:
    type: object
    properties:
      prefix: { type: string }
      cursor: { type: string }
    required: [prefix]

  ListResult:
    type: object
    properties:
      resultType: { const: complete }
      ids: { type: array, items: { $ref: "#/$defs/Id" } }
      nextCursor: { type: string }
    required: [resultType, ids]

  CountParams:
    type: object
    properties:
      to: { type: integer, minimum: 0, maximum: 100 }
    required: [to]

  Counted:
    type: object
    properties:
      number: { type: integer }
    required: [number]

  CountResult:
    type: object
    properties:
      resultType: { const: complete }
      total: { type: integer, minimum: 0 }
    required: [resultType, total]

  Circle:
    type: object
    properties:
      kind: { const: circle }
      radius: { type: number }
    required: [kind, radius]

  Square:
    type: object
    properties:
      kind: { const: square }
      side: { type: integer }
    required: [kind, side]

  Shape:
    oneOf: [{ $ref: "#/$defs/Circle" }, { $ref: "#/$defs/Square" }]

  Drawing:
    type: object
    properties:
      shapes: { type: array, items: { $ref: "#/$defs/Shape" } }
      title: { type: [string, "null"] }
      scale: { type: integer, default: 3 }
      inner: { $ref: "#/$defs/Drawing" }
    required: [shapes]

  EchoParams:
    type: object
    properties:
      drawing: { $ref: "#/$defs/Drawing" }
    required: [drawing]

  EchoResult:
    type: object
    properties:
      resultType: { const: complete }
      drawing: { $ref: "#/$defs/Drawing" }
      scale: { description: The drawing's scale as it was read., type: integer }
    required: [resultType, drawing, scale]

  DescribeResult:
    type: object
    properties:
      resultType: { const: complete }
      negotiated: { type: boolean }
      legacy: { type: boolean }
      caller: { type: string }
      locale: { type: string }
      label: { type: string }
      _meta: { type: object }
    required: [resultType, negotiated, legacy]

  FailParams:
    type: object
    properties:
      how: { enum: [throw, malformed] }
    required: [how]

  FloodParams:
    type: object
    properties:
      id: { $ref: "#/$defs/Id" }
    required: [id]

  IdentifyResult:
    type: object
    properties:
      resultType: { const: complete }
      extension: { const: contract }
    required: [resultType, extension]

  ChooseParams:
    type: object
    properties:
      options: { type: array, items: { type: string } }
    required: [options]

  Choice:
    type: object
    properties:
      choice: { type: string }
    required: [choice]

  Lock:
    type: object
    properties:
      holder: { type: string }
    required: [holder]

  Ticket:
    type: object
    properties:
      ticket: { type: string, pattern: "^t-[0-9]+$" }

  QueuedResult:
    type: object
    properties:
      resultType: { const: com.example/contract.queued }
      position: { type: integer }
    required: [resultType, position]

  Filter:
    type: object
    properties:
      entryIds: { type: array, items: { $ref: "#/$defs/Id" } }

  Cost:
    type: object
    properties:
      cost: { type: integer }

  ToolCost:
    type: object
    properties:
      cost: { type: integer }
      annotations:
        type: object
        properties:
          reviewed: { type: boolean }

  Label:
    type: object
    properties:
      text: { type: string, minLength: 1 }
    required: [text]
