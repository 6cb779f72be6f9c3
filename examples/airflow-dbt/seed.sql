create schema shop;
create table shop.orders (
  id bigint primary key,
  customer_id integer not null,
  customer_email text not null,
  total numeric(10, 2) not null,
  placed_at timestamptz not null
);
create index on shop.orders (placed_at);

-- One order a minute, from 1 to 3 March 2025.
insert into shop.orders
select n, n % 10, 'customer' || n % 10 || '@example.com', 5 + n % 200 / 4.0,
  timestamptz '2025-03-01 00:00Z' + n * interval '1 minute'
from generate_series(0, 3 * 24 * 60 - 1) as n;

create schema landing;
create table landing.orders (
  id bigint primary key,
  customer_id integer not null,
  amount numeric(10, 2) not null,
  placed_at timestamptz not null
);
