# yaml-language-server: $schema=../../schemas/config.json
# A tap sends some rows twice, so the sink upserts.
pipeline:
  source:
    type: singer
    config:
      executable: tap-github
      stream: issues
      tap_config:
        repositories: [OpenLineage/OpenLineage]
        auth_token: ${secret:GITHUB_TOKEN}
      idle_timeout_secs: 600
  sink:
    type: postgres
    config:
      connection_url: ${env:WAREHOUSE_URL}
      table_name: issues
      write_mode: upsert
      key: [id]
  state:
    type: file
    config: { path: state }
