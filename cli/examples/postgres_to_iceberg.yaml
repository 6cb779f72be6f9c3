# yaml-language-server: $schema=../../schemas/config.json
# Each run adds the new orders in one commit, which also holds the bookmark, so no crash doubles a row.
name: orders_to_lake
delivery: exactly_once
pipeline:
  source:
    type: postgres
    config:
      connection_url: ${env:PG_URL}
      table: orders
      incremental: { cursor_field: created_at }
  sink:
    type: iceberg
    config:
      catalog: { uri: "${env:ICEBERG_URL}" }
      namespace: lake
      table: orders
      partition_spec: [{ source: created_at, transform: day }]
  state:
    type: file
    config: { path: state }
