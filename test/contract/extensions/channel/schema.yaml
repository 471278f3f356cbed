$schema: https://json-schema.org/draft/2020-12/schema
title: Channel
$defs:
  ChannelSettings:
    type: object
    properties:
      number: { type: integer }
    required: [number]
