import {
  type CatalogFunction,
  type CatalogRelation,
  type CatalogType,
  FaucetError,
  type SqlCatalog,
  type SqlName,
} from '@faucet/core';
import { spellTable } from '@faucet/tables/write/spelling.ts';
import type { TableName } from '../connection/options.ts';
import { quoteTable, type Session } from '../connection/session.ts';
import { type CatalogAccess, inCatalogSession } from './catalog-session.ts';
import { postgresContents } from './contents.ts';
import { describeColumns, namesLike, type TableColumns } from './table.ts';

export type CatalogQuery = (text: string, values: unknown[]) => Promise<readonly Record<string, unknown>[]>;

/** Enough for a domain over a domain over an array of the same again. */
const TYPE_LAYERS = 6;

// Not a recursive query: the planner thinks those so costly that it spends half a second on JIT compilation.
function innermost(type: string, layers: number): string {
  if (layers === 0) return type;
  return `(select case when typtype = 'd' then typbasetype when typcategory = 'A' then typelem else oid end
    from pg_catalog.pg_type where oid = ${innermost(type, layers - 1)})`;
}

/** The field names of a type, seen through domains and arrays; null unless it is composite. */
const fieldsOf = (type: string): string => `(
  select json_agg(field.attname order by field.attnum)
  from pg_catalog.pg_attribute field
  where field.attrelid = (select typrelid from pg_catalog.pg_type where oid = ${innermost(type, TYPE_LAYERS)})
    and field.attnum > 0 and not field.attisdropped
)`;

/** Whether an object in namespace `n` goes by the wanted name. Unlike to_regclass, this never raises. */
const isWanted = (isOnSearchPath: string): string => `case
  when wanted.schema is null then ${isOnSearchPath}
  when wanted.schema = 'pg_temp' then n.oid = pg_my_temp_schema()
  else n.nspname = wanted.schema
end`;

/** The tables above or below `c`, however far. */
const relativesBy = (known: string, next: string): string => `(
  with recursive step(ids) as (
    select array[c.oid]
    union all
    select array(select ${next} from pg_catalog.pg_inherits where ${known} = any(ids)) from step where ids <> '{}'
  ) select array_agg(id) from step, unnest(ids) id
)`;

const RELATIVES = `(
  select json_agg(json_build_object(
    'database', current_database(),
    'schema', (select nspname from pg_catalog.pg_namespace where oid = r.relnamespace),
    'name', r.relname,
    'lacks', case when not r.relispartition and r.relkind <> 'p' then to_json(array(
      select attname from pg_catalog.pg_attribute where attrelid = c.oid and attnum > 0 and not attisdropped
      except select attname from pg_catalog.pg_attribute where attrelid = r.oid
    )) end
  ) order by r.relname)
  from pg_catalog.pg_class r
  where r.oid = any(${relativesBy('inhparent', 'inhrelid')} || ${relativesBy('inhrelid', 'inhparent')}) and r.oid <> c.oid
)`;

// The expression is read from its tree, as the dependencies of one are recorded differently by each version.
const GENERATED_FROM = `(
  select json_agg(attname order by attnum) from pg_catalog.pg_attribute
  where attrelid = c.oid and attnum > 0 and position(':varattno ' || attnum || ' ' in
    (select adbin::text from pg_catalog.pg_attrdef where adrelid = c.oid and adnum = a.attnum)) > 0
)`;

/** Whether a function is the system's or an extension's. */
const isBuiltIn = (proc: string): string => `(${proc}.pronamespace = 'pg_catalog'::regnamespace or exists (
  select from pg_catalog.pg_depend d where d.classid = ${proc}.tableoid and d.objid = ${proc}.oid and d.deptype = 'e'
))`;

const hasOwnCast = (condition: string): string => `nullif(exists (
  select from pg_catalog.pg_cast join pg_catalog.pg_proc caster on caster.oid = castfunc
  where castfunc >= 16384 and (${condition}) and not ${isBuiltIn('caster')}
), false)`;

/** The server applies such a cast where the query names none. */
const castsUnasked = (type: string): string => `castcontext = 'i' and ${type} in (castsource, casttarget)`;

const FAMILY = `(c.oid || case when c.relhassubclass then ${relativesBy('inhparent', 'inhrelid')} end)`;

const REMOTE_NAMES = `(
  select json_agg(distinct coalesce(
    (select option_value from pg_catalog.pg_options_to_table(ftoptions) where option_name in ('table_name', 'table') limit 1),
    (select relname::text from pg_catalog.pg_class where oid = ftrelid)
  )) from pg_catalog.pg_foreign_table where ftrelid = any(${FAMILY})
)`;

/** The commonest trigger, which only notes the time in its row. */
const STAMPS_TIME = String.raw`^\s*begin(\s+new\.\w+\s*:?=\s*(now\(\)|clock_timestamp\(\)|current_timestamp)\s*;)+\s*return\s+new\s*;\s*end\s*;?\s*$`;

const isNamedInBody = (name: string): string =>
  `(lower(${name}) = any(words) or (${name} ~ '\\W' and strpos(body, ${name}) > 0))`;

// A body is not parsed: it may touch each table whose name is one of its words. It may touch any at all if it builds
// its SQL, calls a function of the user's, or names a relation that passes rows on in turn.
const TRIGGERS = `(
  select json_agg(json_build_object('tables', case
    when is_readable and not words && array['execute', 'dblink', 'dblink_exec'] and not coalesce(named.passes_on, false) and not exists (
      select from pg_catalog.pg_proc called
      where called.oid >= 16384 and ${isNamedInBody('called.proname')} and called.prorettype <> 'trigger'::regtype
        and not ${isBuiltIn('called')}
    ) then coalesce(named.tables, '[]') end
  ) order by code.name)
  from (
    select tgname as name, prosrc as body, prolang = (select oid from pg_catalog.pg_language where lanname = 'plpgsql') as is_readable
    from pg_catalog.pg_trigger join pg_catalog.pg_proc fired on fired.oid = tgfoid
    where tgrelid = any(${FAMILY}) and prosrc !~* $pattern$${STAMPS_TIME}$pattern$
      and prosrc !~ '^(RI_FKey_\\w+|unique_key_recheck|suppress_redundant_updates_trigger|moddatetime)$'
    union
    select rulename, pg_get_ruledef(oid), true from pg_catalog.pg_rewrite where ev_class = c.oid and rulename <> '_RETURN'
  ) code,
    lateral regexp_split_to_array(lower(body), '\\W+') words,
    lateral (
      select bool_or(r.relkind <> 'r' or r.relhasrules or r.relhassubclass or r.relispartition or exists (
          select from pg_catalog.pg_trigger where tgrelid = r.oid and not tgisinternal
        )) as passes_on,
        json_agg(json_build_object('database', current_database(), 'schema', nspname, 'name', r.relname) order by nspname, r.relname) as tables
      from pg_catalog.pg_class r join pg_catalog.pg_namespace rn on rn.oid = r.relnamespace
      where r.oid >= 16384 and r.oid <> c.oid and r.relkind in ('r', 'p', 'f', 'v', 'm') and ${isNamedInBody('r.relname')}
    ) named
)`;

// A temporary schema's real name changes from one connection to the next.
// The system's own views have no definition here: what lies behind them is not the user's data.
const RELATION = `
  select json_build_object(
    'database', current_database(),
    'schema', case when n.oid = pg_my_temp_schema() then 'pg_temp' else n.nspname end,
    'name', c.relname,
    'kind', case when c.relkind in ('v', 'm') then 'view' else 'table' end,
    'description', obj_description(c.oid, 'pg_class'),
    'definition', case when c.relkind in ('v', 'm') and n.nspname not in ('pg_catalog', 'information_schema')
      then pg_get_viewdef(c.oid) end,
    'isMaterialized', nullif(c.relkind = 'm', false),
    'relatives', ${RELATIVES},
    'triggers', ${TRIGGERS},
    'remoteNames', ${REMOTE_NAMES},
    'columns', (
      select coalesce(json_agg(json_build_object(
        'name', a.attname,
        'type', format_type(a.atttypid, a.atttypmod),
        'description', col_description(c.oid, a.attnum),
        'generatedFrom', case when a.attgenerated <> '' then ${GENERATED_FROM} end,
        'hasOwnCast', ${hasOwnCast(castsUnasked('a.atttypid'))},
        'fields', ${fieldsOf('a.atttypid')}
      ) order by a.attnum), '[]')
      from pg_catalog.pg_attribute a
      where a.attrelid = c.oid and a.attnum > 0 and not a.attisdropped
    )
  )
  from pg_catalog.pg_class c join pg_catalog.pg_namespace n on n.oid = c.relnamespace
  where c.relname = wanted.name and c.relkind in ('r', 'p', 'f', 'v', 'm', 'S')
    and ${isWanted('pg_table_is_visible(c.oid)')}`;

// The server does not hold an IMMUTABLE function to its promise, so only an extension's is believed.
// A few of the system's own run SQL that they are given.
const mayReadTables = (proc: string): string => `case
  when ${proc}.pronamespace = 'pg_catalog'::regnamespace then ${proc}.proname ~ '_to_xml|^ts_stat$'
  else ${proc}.provolatile <> 'i' or not ${isBuiltIn(proc)}
end`;

// The server parses a standard body, and prints it for this search path. A body in quotes is parsed at each call,
// on the caller's path unless the function has its own or runs as its owner. A default that is a call is in neither.
const BODY = `case
  when p.prolang <> (select oid from pg_catalog.pg_language where lanname = 'sql') or ${isBuiltIn('p')}
    or pg_get_expr(p.proargdefaults, 0) like '%(%' then null
  when p.prosrc = '' then regexp_replace(
    substring(pg_get_functiondef(p.oid) from '\\n((?:BEGIN ATOMIC|RETURN ).*)$'),
    '^BEGIN ATOMIC(.*)END\\s*$|^RETURN (.*)$', case when pg_get_functiondef(p.oid) ~ '\\nBEGIN ATOMIC' then '\\1' else 'select \\2' end)
  when not p.prosecdef and coalesce(p.proconfig::text, '') !~* 'search_path' then p.prosrc
end`;

const OVERLOADS = `
  select coalesce(json_agg(json_build_object(
    'type', format_type(p.prorettype, null),
    'fields', case when cardinality(outputs.names) > 1 then to_json(outputs.names)
      else ${fieldsOf('p.prorettype')} end,
    'outputName', case when cardinality(outputs.names) = 1 then outputs.declared end,
    'aggregate', p.prokind = 'a',
    'returnsRows', p.proretset,
    'builtIn', ${isBuiltIn('p')},
    'mayReadTables', case when p.prokind <> 'a' then ${mayReadTables('p')} else exists (
      select from pg_catalog.pg_aggregate join pg_catalog.pg_proc step on step.oid in (aggtransfn, aggfinalfn)
      where aggfnoid = p.oid and ${mayReadTables('step')}
    ) end,
    'body', ${BODY},
    'parameters', array(
      select coalesce(p.proargnames[place], '') from generate_series(1, coalesce(cardinality(p.proargmodes), p.pronargs)) place
      where coalesce(p.proargmodes[place], 'i') in ('i', 'b', 'v') order by place
    ),
    'minArguments', p.pronargs - p.pronargdefaults,
    'maxArguments', case when p.provariadic = 0 then p.pronargs end
  )), '[]')
  from pg_catalog.pg_proc p,
    lateral (
      select array_agg(coalesce(name, 'column' || place) order by place) as names, min(name) as declared
      from (
        select nullif(name, '') as name, row_number() over (order by position) as place
        from unnest(p.proargmodes, p.proargnames) with ordinality as argument(mode, name, position)
        where mode in ('o', 'b', 't')
      ) output
    ) outputs
  where p.oid = any(array(
    select own.oid from pg_catalog.pg_proc own join pg_catalog.pg_namespace n on n.oid = own.pronamespace
    where own.proname = wanted.name and own.prokind <> 'p' and ${isWanted('pg_function_is_visible(own.oid)')}
    union all
    select own.oid from pg_catalog.pg_operator join pg_catalog.pg_proc own on own.oid = oprcode
    where oprname = wanted.name and not ${isBuiltIn('own')}
  ))`;

const TYPE = `
  select json_build_object('type', format_type(t.oid, null), 'fields', ${fieldsOf('t.oid')},
    'hasOwnCast', ${hasOwnCast(`casttarget = t.oid or ${castsUnasked('t.oid')}`)})
  from pg_catalog.pg_type t join pg_catalog.pg_namespace n on n.oid = t.typnamespace
  where t.typname = wanted.name and ${isWanted('pg_type_is_visible(t.oid)')}`;

/** Looks names up as the connection behind `query` would resolve them, in one round trip per call. */
export function postgresCatalog(query: CatalogQuery): SqlCatalog {
  async function lookUp<Answer>(
    subquery: string,
    names: readonly SqlName[],
  ): Promise<(Answer | undefined)[]> {
    if (names.length === 0) return [];
    // As text, so that the answer does not depend on the connection's type parsers.
    // The subselects hide the number of names, which could also push the plan's cost up to JIT.
    const rows = await query(
      `select case when coalesce(wanted.database = current_database(), true)
         then json_strip_nulls((${subquery}))::text end as answer
       from unnest((select $1::name[]), (select $2::name[]), (select $3::name[]))
         with ordinality as wanted(database, schema, name, position)
       order by wanted.position`,
      (['database', 'schema', 'name'] as const).map((part) => names.map((each) => each[part] ?? null)),
    );
    return rows.map(({ answer }) => (typeof answer === 'string' ? JSON.parse(answer) : undefined));
  }

  return {
    relations: (names) => lookUp<CatalogRelation>(RELATION, names),
    functions: async (names) => (await lookUp<CatalogFunction[]>(OVERLOADS, names)).map((each) => each ?? []),
    types: (names) => lookUp<CatalogType>(TYPE, names),
  };
}

const TABLES_BEHIND = `
  with recursive behind(id) as (
    select $1::regclass::oid
    union
    select refobjid from behind join pg_catalog.pg_rewrite rule on ev_class = id join pg_catalog.pg_depend on objid = rule.oid
    where classid = rule.tableoid and refclassid = 'pg_catalog.pg_class'::regclass
  )
  select nspname as schema, relname as name
  from behind join pg_catalog.pg_class c on c.oid = id join pg_catalog.pg_namespace n on n.oid = relnamespace
  where relkind in ('r', 'p', 'f', 'v') order by 1, 2`;

type Located = Pick<CatalogRelation, 'schema' | 'name'>;

export interface Target {
  /** Of a view. */
  readonly tablesBehind?: readonly Located[];
  readonly relation: Pick<
    CatalogRelation,
    'schema' | 'name' | 'columns' | 'description' | 'triggers' | 'remoteNames'
  >;
  /** Undefined when the table is yet to be created. */
  readonly columns: TableColumns | undefined;
}

export function withCatalog<Result>(
  access: CatalogAccess,
  signal: AbortSignal,
  use: (catalog: SqlCatalog, session: Session) => Promise<Result>,
): Promise<Result> {
  return inCatalogSession(access, signal, async (session) => {
    // Compiling one of these queries would take far longer than running it.
    await session.query('set local jit = off');
    return use(
      {
        ...postgresCatalog((text, values) => session.query(text, values)),
        contents: postgresContents(session),
      },
      session,
    );
  });
}

/** The table that a load would reach, or where it would be created. */
export function findTarget(access: CatalogAccess, written: TableName, signal: AbortSignal): Promise<Target> {
  return withCatalog(access, signal, async (catalog, session) => {
    const table = await spellTable({ namesLike: (name) => namesLike(session, name) }, written);
    const [relation] = await catalog.relations([table]);
    if (relation !== undefined) {
      const columns = await describeColumns(session, table);
      if (relation.kind !== 'view') return { relation, columns };
      const names = await session.query<Located>(TABLES_BEHIND, [quoteTable(table)]);
      const reached = (await catalog.relations(names)).filter((each) => each !== undefined);
      return {
        relation: {
          ...relation,
          triggers: reached.flatMap(({ triggers = [] }) => triggers),
          remoteNames: reached.flatMap(({ remoteNames = [] }) => remoteNames),
        },
        tablesBehind: reached.filter(({ kind }) => kind === 'table'),
        columns,
      };
    }
    const [place] = await session.query<{ schema: string | null }>(
      'select coalesce($1::name, current_schema()) as schema',
      [table.schema],
    );
    if (!place?.schema) throw new FaucetError('NOT_FOUND', 'no schema on the search path exists');
    return { relation: { schema: place.schema, name: table.name, columns: [] }, columns: undefined };
  });
}
