# yaml-language-server: $schema=../../schemas/config.json
# Turns a day's CSV drops into gzipped JSON Lines, which appear together at the end of the run.
# Credentials come from the environment, a profile or a role. On AWS itself, leave out endpoint_url.
pipeline:
  source:
    type: s3
    config:
      bucket: ${env:S3_BUCKET}
      prefix: drops/${now.date}/
      endpoint_url: ${env:S3_URL:-http://127.0.0.1:9000}
      file_format: { type: csv, null_values: [""] }
      verify_checksum: true
  transforms:
    - type: cast
      config:
        fields: { id: int, amount: decimal }
  sink:
    type: s3
    config:
      bucket: ${env:S3_BUCKET}
      prefix: orders/day=${now.date}/
      endpoint_url: ${env:S3_URL:-http://127.0.0.1:9000}
      compression: gzip
      max_records_per_file: 1000000

lineage:
  namespace: shop
  mode: full
  transport:
    type: file
    config: { path: out/lineage.jsonl }
