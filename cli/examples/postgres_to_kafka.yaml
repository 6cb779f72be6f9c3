# yaml-language-server: $schema=../../schemas/config.json
# Publishes each new or changed order as a JSON message, keyed by its id.
pipeline:
  source:
    type: postgres
    config:
      connection_url: ${env:PG_URL}
      table: orders
      incremental: { cursor_field: updated_at }
  sink:
    type: kafka
    config:
      brokers: ${env:KAFKA_BROKERS} # such as kafka1:9092,kafka2:9092
      topic: { type: fixed, name: order-changes }
      key_path: $.id
      compression: zstd
  state:
    type: file
    config: { path: state }
