# Pages through an API's orders, and upserts those that have changed since the last run.
version: 1
name: api_orders

auth:
  shop:
    type: oauth2
    config:
      token_url: ${env:TOKEN_URL} # such as https://auth.example.com/oauth/token
      client_id: ${env:CLIENT_ID}
      client_secret: ${env:CLIENT_SECRET}
      scopes: [orders.read]

pipeline:
  source:
    type: rest
    config:
      base_url: ${env:API_URL} # such as https://api.example.com/v1
      path: /orders
      auth: { ref: shop }
      timeout: 60
      records_path: $.data[*]
      pagination: { type: Cursor, next_token_path: $.next, param_name: cursor }
      replication_method: { type: Incremental }
      replication_key: updated_at
      replication_bind: { name: updated_since }
      primary_keys: [id]

  sink:
    type: postgres
    config:
      connection_url: ${env:PG_URL}
      table_name: orders
      write_mode: upsert
      key: [id]

  state:
    type: file
    config: { path: state }
