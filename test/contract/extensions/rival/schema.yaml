$schema: https://json-schema.org/draft/2020-12/schema
title: Rival
$defs:
  IdentifyResult:
    type: object
    properties:
      resultType: { const: complete }
      extension: { const: rival }
    required: [resultType, extension]

  Filter:
    type: object
    properties:
      greetings: { type: boolean }

  Greeted:
    type: object
    properties:
      text: { type: string }
    required: [text]
