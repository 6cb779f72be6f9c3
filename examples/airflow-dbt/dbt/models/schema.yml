version: 2

sources:
  - name: landing
    tables:
      - name: orders

# Marquez keeps column lineage only for the columns that are listed here.
models:
  - name: customer_revenue
    columns:
      - name: customer_id
      - name: revenue
