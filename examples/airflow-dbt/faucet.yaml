# yaml-language-server: $schema=../../schemas/config.json
name: land_orders

params:
  from: { required: true, description: The first day to load. }
  to: { required: true, description: The day after the last. }

vars:
  # The password, if there is one, comes from PGPASSWORD.
  database: postgres://${env:PGUSER}@${env:PGHOST}:${env:PGPORT}/${env:PGDATABASE}

partition:
  kind: timestamp
  from: ${param.from}
  to: ${param.to}
  chunk_size: 3h

pipeline:
  source:
    type: postgres
    config:
      connection_url: ${vars.database}
      query: select * from shop.orders where placed_at >= $1 and placed_at < $2
      params: ["${partition.start}", "${partition.end}"]

  transforms:
    - type: drop
      config: { fields: [customer_email] }
    - type: rename_field
      config:
        fields: { total: amount }

  sink:
    type: postgres
    config:
      connection_url: ${vars.database}
      table_name: landing.orders
      column_mapping: auto_map

  # Remembers finished partitions, so that a retried task loads only the rest.
  state:
    type: postgres
    config:
      url: ${vars.database}
      ensure_table: true
