create type address as (street text, city text);
create type parcel as (code text, weight numeric);
create domain parcel_list as parcel[];

create table customers (id int primary key, name text, email text, region text, home address);
create table orders (
  id int primary key, customer_id int, amount numeric(10, 2), status text, placed timestamptz,
  tags text[], extra jsonb, parcels parcel_list
);
create table stock (sku text, dropped int, qty int);
alter table stock drop column dropped;
create table prices (sku text, price numeric);
create table staff (id int, boss_id int, name text);
create table notes (body text, words tsvector);
create table "Mixed Case" ("Id" int, id int, "unit cost" numeric, "a""b" text);
comment on table stock is 'What is on the shelves.';
comment on column stock.qty is 'Units.';

create schema archive;
create table archive.stock (sku text, qty int, year int);
create table archive.returns (sku text, reason text);

create view paid as select id, amount from orders where status = 'paid';
create materialized view totals as select customer_id, sum(amount) as total from orders group by 1;
create table events (day date, kind text) partition by range (day);
create table events_2024 partition of events for values from ('2024-01-01') to ('2025-01-01')
  partition by list (kind);
create table events_2024_rest partition of events_2024 default;
create table people (first text, last text, initial text generated always as (left(first, 1)) stored);
create table interns (school text) inherits (people);
create foreign data wrapper nowhere;
create server nowhere foreign data wrapper nowhere;
create foreign table remote (code text) server nowhere;

create function price_of(text) returns numeric stable language sql
  as 'select price from public.prices where sku = $1';
create function doubled(int, times int default 2) returns int immutable language sql as 'select $1 * $2';
create function orders_of(int) returns table (order_id int, total numeric) stable language sql
  as 'select id, amount from public.orders where customer_id = $1';
create function archive.md5(text) returns text immutable language sql as 'select $1';
create aggregate product(numeric) (sfunc = numeric_mul, stype = numeric);
create function either(int) returns int immutable language sql as 'select $1';
create aggregate either(numeric) (sfunc = numeric_mul, stype = numeric);
create function mail_of(cid int) returns text language sql
  begin atomic select email from customers where id = cid; end;
create function hidden(x text) returns text language sql return md5(x);
create function mail_hash(int) returns text language sql return hidden(mail_of($1));
create function pick(a text, b text) returns text language sql return a;
create function everyone() returns setof customers language sql as 'select * from customers';
create function opaque(int) returns text immutable language plpgsql
  as 'begin return (select email from customers where id = $1); end';
create function elsewhere() returns text language sql set search_path = archive as 'select sku from stock';
create function twice() returns text language sql as 'select 1; select email from customers';
create function endless(n int) returns int language sql as 'select endless(n) from staff';
create operator @@@@ (rightarg = int, function = opaque);
create function append_mail(text, int) returns text language sql return $1 || mail_of($2);
create aggregate mails(int) (sfunc = append_mail, stype = text);
