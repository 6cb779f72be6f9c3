{{ config(materialized='table') }}

select customer_id, sum(amount) as revenue
from {{ source('landing', 'orders') }}
group by customer_id
