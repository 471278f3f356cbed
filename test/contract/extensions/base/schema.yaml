$schema: https://json-schema.org/draft/2020-12/schema
title: Base
$defs:
  Bell:
    type: object
    properties:
      bell: { type: string }
    required: [bell]

  RingResult:
    type: object
    properties:
      resultType: { const: complete }
      ttlMs: { description: How long the bell rings., type: integer }
    required: [resultType]

  MovedResult:
    type: object
    properties:
      resultType: { const: com.example/contract-base.moved }
      to: { type: string }
    required: [resultType, to]
