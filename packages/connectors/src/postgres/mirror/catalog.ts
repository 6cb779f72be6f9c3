import { type SourceTable, sourceField } from '@faucet/core';
import type { CatalogTable, TableFilter } from '@faucet/tables/mirror/database.ts';
import { quoteTable, type Session } from '../connection/session.ts';
import type { LogNames } from '../log/options.ts';
import type { Publishable } from '../log/publication.ts';
import { type PostgresType, resolveTypes, type TypeReference } from '../types/types.ts';
import { lacksOf, loggedColumns } from './lacks.ts';
import { shapeOf } from './shape.ts';

export interface ColumnRow extends TypeReference {
  readonly name: string;
  /** The transaction that last changed its row in the catalog. */
  readonly version: string;
  readonly is_dropped: boolean;
  readonly is_generated: boolean;
  /** It was added with a default, which the rows before it take. */
  readonly has_missing: boolean;
  /** The attributes of the composite types in it, at any depth. */
  readonly parts: string[] | null;
}

/** A table that holds rows itself: a plain one, or a partition. */
export interface Storage {
  readonly oid: number;
  readonly label: string;
  readonly filenode: number;
  readonly is_durable: boolean;
  readonly is_full: boolean;
  /** The columns of its replica identity's index. */
  readonly identity: string[] | null;
}

export interface TableRow extends Storage {
  readonly schema: string;
  readonly name: string;
  readonly columns: ColumnRow[];
  readonly primary_key: string[] | null;
  readonly unique_indexes: NonNullable<SourceTable['uniqueIndexes']>;
  readonly is_deferrable: boolean;
  /** Of the constraint, or else of the replica identity's index. A key that is dropped and added again has another. */
  readonly key_oid: number | null;
  /** Those of the enums in its columns at any depth, oldest first, each with the transaction that last named it. */
  readonly labels: string[];
  /** `is_in_log`: the log has every row that the partition has, if its table was published before it joined. */
  readonly partitions: (Storage & { readonly version: string; readonly is_in_log: boolean })[] | null;
  readonly user: string;
  readonly owner: string;
  readonly is_owner: boolean;
  readonly may_read: boolean;
  readonly hides_rows: boolean;
  readonly server_version: number;
  /** Null while the publication lacks it. */
  readonly membership: string | null;
  readonly is_filtered: boolean;
}

export interface PostgresTable extends CatalogTable, Publishable {
  readonly schema: string;
  /** One for each field. */
  readonly types: readonly PostgresType[];
  readonly columns: readonly Pick<ColumnRow, 'name' | 'oid' | 'modifier' | 'is_generated'>[];
  /** The oids of the table and its partitions. */
  readonly storage: readonly number[];
}

export interface CatalogSettings {
  readonly names: LogNames | undefined;
  namesOf(schema: string, name: string): Pick<SourceTable, 'uri' | 'dataset'>;
}

const TABLES = `
  select c.oid, n.nspname as schema, c.relname as name, pg_catalog.current_schema() as default_schema
  from pg_catalog.pg_class c join pg_catalog.pg_namespace n on n.oid = c.relnamespace
  where c.relkind in ('r', 'p') and not c.relispartition and c.relpersistence <> 't'
    and n.nspname !~ '^pg_' and n.nspname <> 'information_schema'`;

const indexColumns = (table: string, which: string): string => `
  (select array_agg(a.attname::text order by k.place) from pg_catalog.pg_index i
   cross join unnest(i.indkey::int2[]) with ordinality k(number, place)
   join pg_catalog.pg_attribute a on a.attrelid = i.indrelid and a.attnum = k.number
   where i.indrelid = ${table}.oid and k.place <= i.indnkeyatts and ${which})`;

const storageOf = (table: string): string => `
  ${table}.oid::int8 as oid, ${table}.relfilenode::int8 as filenode, ${table}.relreplident = 'f' as is_full,
  (select format('%I.%I', nspname, ${table}.relname) from pg_catalog.pg_namespace where oid = ${table}.relnamespace) as label,
  ${table}.relpersistence = 'p' and ${table}.relkind <> 'f' as is_durable,
  ${indexColumns(
    table,
    `i.indisvalid and i.indimmediate and case ${table}.relreplident when 'd' then i.indisprimary when 'i' then i.indisreplident end`,
  )} as identity`;

/** ATTACH PARTITION updates the catalog row of every column, so one that is as old as a system column's rules it out. */
const IS_BORN_A_PARTITION = `exists (
  select from pg_catalog.pg_attribute s join pg_catalog.pg_attribute a on a.attrelid = s.attrelid and a.attnum > 0
  where s.attrelid = h.inhrelid and s.attnum = -1 and a.xmin = s.xmin and a.cmin = s.cmin)`;

/** It takes no lock, except to see whether an attached partition is empty. $2 is the publication, or null. */
const DETAILS = `
  with recursive tree(root, oid, version, is_born) as (
    select h.inhparent, h.inhrelid, h.xmin::text, ${IS_BORN_A_PARTITION} from pg_catalog.pg_inherits h
    join pg_catalog.pg_class c on c.oid = h.inhparent where c.relkind = 'p' and c.oid = any ($1::oid[])
    union all
    select t.root, h.inhrelid, t.version || ' ' || h.xmin::text, t.is_born and ${IS_BORN_A_PARTITION}
    from tree t join pg_catalog.pg_inherits h on h.inhparent = t.oid
  ), leaves as (
    select t.root, json_agg(s order by s.oid) as partitions, array_agg(l.oid) as oids
    from tree t join pg_catalog.pg_class l on l.oid = t.oid and l.relkind <> 'p', lateral (
      select ${storageOf('l')}, t.version, case when $2::text is null or l.relfilenode <> l.oid then false
        when t.is_born then true else pg_catalog.pg_relation_size(l.oid) = 0 end as is_in_log) s
    group by t.root
  ), nested(root, oid) as (
    select atttypid, atttypid from pg_catalog.pg_attribute where attrelid = any ($1::oid[]) and atttypid >= 16384
    union
    select n.root, i.oid from nested n join pg_catalog.pg_type t on t.oid = n.oid, lateral (
      select unnest(array[t.typelem, t.typbasetype])
      union all select m.atttypid from pg_catalog.pg_attribute m where m.attrelid = t.typrelid and m.attnum > 0
      union all select unnest(array[g.rngtypid, g.rngsubtype]) from pg_catalog.pg_range g
      where t.typtype in ('r', 'm') and t.oid in (g.rngtypid, (to_jsonb(g) ->> 'rngmultitypid')::oid)) i(oid)
    where i.oid >= 16384
  ), published as materialized (
    select schemaname, tablename from pg_catalog.pg_publication_tables where pubname = $2 and $3
  )
  select (select row_to_json(s) from (select ${storageOf('c')}, n.nspname as schema, c.relname as name,
    (select coalesce(json_agg(json_build_object('name', a.attname, 'oid', a.atttypid::int8, 'modifier', a.atttypmod,
        'version', a.xmin::text, 'is_dropped', a.attisdropped, 'is_generated', a.attgenerated <> '',
        'has_missing', a.atthasmissing or case when l.oids is null then false else exists (
          select from pg_catalog.pg_attribute m where m.attrelid = any (l.oids) and m.attname = a.attname and m.atthasmissing) end,
        'parts', case when a.atttypid >= 16384 then (
          select array_agg(concat(t.oid, ' ', m.attnum) order by t.oid, m.attnum)
          from nested d join pg_catalog.pg_type t on t.oid = d.oid join pg_catalog.pg_attribute m
          on m.attrelid = t.typrelid and m.attnum > 0 and not m.attisdropped where d.root = a.atttypid) end
      ) order by a.attnum), '[]') from pg_catalog.pg_attribute a where a.attrelid = c.oid and a.attnum > 0) as columns,
    array(select concat(e.xmin, ' ', e.enumlabel) from pg_catalog.pg_attribute a join nested d on d.root = a.atttypid
      join pg_catalog.pg_enum e on e.enumtypid = d.oid
      where a.attrelid = c.oid and a.atttypid >= 16384 order by e.oid) as labels,
    ${indexColumns('c', 'i.indisprimary')} as primary_key,
    (select coalesce(json_agg(json_build_object('id', u.indexrelid::text,
        'columns', ${indexColumns('c', 'i.indexrelid = u.indexrelid')}) order by u.indexrelid), '[]')
      from pg_catalog.pg_index u where u.indrelid = c.oid and u.indisunique and not u.indisprimary and u.indisvalid
        and u.indimmediate and u.indpred is null and u.indexprs is null) as unique_indexes,
    coalesce((select k.oid from pg_catalog.pg_constraint k where k.conrelid = c.oid and k.contype = 'p'),
      (select i.indexrelid from pg_catalog.pg_index i where i.indrelid = c.oid and i.indisreplident))::int8 as key_oid,
    exists (select from pg_catalog.pg_index i where i.indrelid = c.oid and i.indisprimary and not i.indimmediate) as is_deferrable,
    case when c.relkind = 'p' then coalesce(l.partitions, '[]') end as partitions,
    quote_ident(current_user) as user, c.relowner::regrole::text as owner,
    pg_catalog.pg_has_role(c.relowner, 'usage') as is_owner,
    pg_catalog.has_schema_privilege(n.oid, 'usage') and pg_catalog.has_table_privilege(c.oid, 'select') as may_read,
    c.relrowsecurity and pg_catalog.row_security_active(c.oid) as hides_rows,
    pg_catalog.current_setting('server_version_num')::int as server_version,
    case when case when $3 then (n.nspname, c.relname) in (select * from published) else r.oid is not null end
      then concat(p.oid, ' ', p.xmin, ' ', r.oid) end as membership,
    coalesce(to_jsonb(r) ->> 'prqual', to_jsonb(r) ->> 'prattrs') is not null as is_filtered) s) as details
  from pg_catalog.pg_class c join pg_catalog.pg_namespace n on n.oid = c.relnamespace
  left join leaves l on l.root = c.oid
  left join pg_catalog.pg_publication p on p.pubname = $2
  left join pg_catalog.pg_publication_rel r on r.prpubid = p.oid and r.prrelid = c.oid
  where c.oid = any ($1::oid[]) order by n.nspname, c.relname`;

export async function listTables(
  session: Session,
  isWanted: TableFilter,
  { names, namesOf }: CatalogSettings,
): Promise<PostgresTable[]> {
  type Listed = { oid: number; schema: string; name: string; default_schema: string | null };
  const oids = (await session.query<Listed>(TABLES))
    .filter((table) => isWanted(table, table.default_schema ?? undefined))
    .map(({ oid }) => oid);
  // Compiling a query of this many parts takes far longer than running it.
  await session.query('set local jit = off');
  const values = [oids, names?.publication, names?.ownsPublication === false];
  const rows = (await session.query<{ details: TableRow }>(DETAILS, values)).map(({ details }) => details);
  const live = (row: TableRow): ColumnRow[] => row.columns.filter(({ is_dropped }) => !is_dropped);
  const typeId = ({ oid, modifier }: TypeReference): string => `${oid} ${modifier}`;
  const references = new Map(rows.flatMap(live).map((column) => [typeId(column), column]));
  const resolved = await resolveTypes(session, [...references.values()]);
  const typesById = new Map([...references.keys()].map((id, index) => [id, resolved[index]!]));

  return rows.map((row) => {
    const { schema, name, oid } = row;
    const columns = live(row);
    const types = columns.map((column) => typesById.get(typeId(column))!);
    const key = row.primary_key ?? row.identity ?? [];
    const logged = loggedColumns(row);
    return {
      schema,
      name,
      oid,
      ...namesOf(schema, name),
      fields: columns.map((column, index) => sourceField(column.name, types[index]!)),
      types,
      columns,
      key,
      uniqueIndexes: row.unique_indexes,
      storage: [oid, ...(row.partitions ?? []).map((partition) => partition.oid)],
      from: `${row.partitions === null ? 'only ' : ''}${quoteTable(row)}`,
      isLogged: (by) => by.every((column) => logged.includes(column)),
      ...lacksOf(row, key, names),
      ...shapeOf(row, logged.length > 0),
    };
  });
}
