# yaml-language-server: $schema=../../schemas/config.json
# Keeps a table of an SQLite file in step with a CSV export. The file and the table are created on the first run.
pipeline:
  source:
    type: csv
    config: { path: orders.csv }
  transforms:
    - type: cast
      config:
        fields: { id: int }
  sink:
    type: sqlite
    config:
      database_url: out/shop.db
      table_name: orders
      write_mode: upsert
      key: [id]
