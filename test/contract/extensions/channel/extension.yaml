# Legacy clients find it under capabilities.experimental. A language that lacks that feature need not mount it.
id: com.example/contract-channel
name: channel
schema: ./schema.yaml
scenarios: ./scenarios.yaml
legacy: experimental
settings: { server: ChannelSettings }
