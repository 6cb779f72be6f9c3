# yaml-language-server: $schema=../../schemas/config.json
# Each run adds a day's orders to the folder, in files of about 128 MiB.
pipeline:
  source:
    type: postgres
    config:
      connection_url: ${env:PG_URL}
      query: select * from orders where created_at::date = $1
      params: ["${now.date}"]
  sink:
    type: parquet
    config:
      destination: { type: local_path, path: out/orders }
      compression: zstd
      max_bytes_per_file: 134217728
      column_types:
        amount: decimal(12,2)

lineage:
  namespace: shop
  mode: full
  transport:
    type: file
    config: { path: out/lineage.jsonl }
