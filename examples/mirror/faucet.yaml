# Keeps every table of a Postgres database in an SQLite file.
name: local_copy
pipeline:
  source:
    type: postgres
    config:
      connection_url: ${env:PG_URL}
      tables: [public.*]
      exclude: [public.audit_*]
      changes: log # without this, each run copies every table again, and needs only the right to select
  sink:
    type: sqlite
    config:
      database_url: copy.db
