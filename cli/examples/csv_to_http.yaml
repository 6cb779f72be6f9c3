# Posts a file's rows as JSON arrays of 500. Those that the server refuses become dead letters.
version: 1
name: push_orders

pipeline:
  source:
    type: csv
    config: { path: orders.csv }

  sink:
    type: http
    config:
      url: ${env:API_URL}/orders/bulk # API_URL is such as https://api.example.com/v1
      auth: { type: bearer, config: { token: "${env:API_TOKEN}" } }
      batch_mode: { type: Array }
      batch_size: 500
      timeout: 60

  dlq:
    sink: { type: jsonl, config: { path: refused.jsonl } }
