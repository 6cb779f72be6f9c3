# yaml-language-server: $schema=../../schemas/config.json
# Appends each new order once: the bookmark commits in the same transaction as the rows.
delivery: exactly_once

pipeline:
  source:
    type: mysql
    config:
      connection_url: ${env:SHOP_URL}
      query: select id, customer_id, amount, paid_at from orders where status = ?
      params: [paid]
      incremental: { cursor_field: id }
      # Reads 0000-00-00 as null, and counts it.
      on_invalid_value: "null"
  sink:
    type: mysql
    config:
      connection_url: ${env:WAREHOUSE_URL}
      table_name: paid_orders
  state:
    type: file
    config: { path: state }
