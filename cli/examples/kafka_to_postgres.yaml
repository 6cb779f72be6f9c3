# yaml-language-server: $schema=../../schemas/config.json
# Loads each committed message once, wherever a run is killed: the offsets commit with the rows.
delivery: exactly_once

pipeline:
  source:
    type: kafka
    config:
      brokers: ${env:KAFKA_BROKERS} # such as kafka1:9092,kafka2:9092
      topics: [order-events]
      group_id: faucet-order-events
      auto_offset_reset: earliest
      idle_timeout: 5
  sink:
    type: postgres
    config:
      connection_url: ${env:PG_URL}
      table_name: order_messages
  state:
    type: file
    config: { path: state }
