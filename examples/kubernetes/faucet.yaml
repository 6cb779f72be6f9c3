# Copies a table in chunks of a million ids. Each run loads what no earlier one has.
name: orders_backfill
pipeline:
  source:
    type: postgres
    config:
      connection_url: ${env:SOURCE_URL}
      query: select * from orders where id between ${partition.start} and ${partition.end}
  sink:
    type: postgres
    config:
      connection_url: ${env:TARGET_URL}
      table_name: orders_copy
  state:
    type: postgres
    config:
      url: ${env:TARGET_URL}
      ensure_table: true
partition:
  kind: integer
  bounds: inclusive
  from: 1
  to:
    from_source:
      type: postgres
      config:
        connection_url: ${env:SOURCE_URL}
        query: select max(id) from orders
    value_path: $.max
  chunk_size: 1000000
execution:
  # The default follows the node's cores, and not the pod's share of them.
  max_concurrent: 2
