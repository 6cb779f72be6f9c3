import { FaucetError } from '@faucet/core';
import type { Session } from '../../connection/session.ts';

const ON_RELATION = `pg_catalog.pg_depend d join pg_catalog.pg_rewrite r on r.oid = d.objid and r.rulename = '_RETURN'
  and d.classid = 'pg_catalog.pg_rewrite'::regclass and d.refclassid = 'pg_catalog.pg_class'::regclass`;
const GRANTEE = `case grantee when 0 then 'public' else grantee::regrole::text end`;
const GRANT_OPTION = `case when is_grantable then 'with grant option' end`;

// Each comes after the views that it reads.
const VIEWS = `
  with recursive above(oid, depth) as (
    select r.ev_class, 1 from ${ON_RELATION}
    join pg_catalog.pg_attribute on attrelid = d.refobjid and attnum = d.refobjsubid
    where d.refobjid = $1::regclass and attname = any($2::text[])
    union
    select r.ev_class, depth + 1 from above, ${ON_RELATION}
    where d.refobjid = above.oid and r.ev_class <> above.oid and depth < 100
  )
  select name,
    relkind = 'v' and not relhastriggers and (select count(*) from pg_catalog.pg_rewrite where ev_class = c.oid) = 1
      and not exists (select from pg_catalog.pg_attrdef where adrelid = c.oid) as is_plain,
    format('create view %s %s as %s alter view %1$s owner to %4$s', name, 'with (' || array_to_string(reloptions, ',') || ')',
      pg_catalog.pg_get_viewdef(c.oid), relowner::regrole) as creation,
    array(
      select format('grant %s on %s to %s %s', privilege_type, name, ${GRANTEE}, ${GRANT_OPTION})
      from pg_catalog.aclexplode(relacl) where grantee <> relowner
      union all
      select format('grant %s (%I) on %s to %s %s', privilege_type, attname, name, ${GRANTEE}, ${GRANT_OPTION})
      from pg_catalog.pg_attribute, pg_catalog.aclexplode(attacl) where attrelid = c.oid
      union all
      select format('comment on %s is %L', coalesce('column ' || name || '.' || quote_ident(attname), 'view ' || name), description)
      from pg_catalog.pg_description left join pg_catalog.pg_attribute on attrelid = objoid and attnum = objsubid
      where objoid = c.oid and classoid = 'pg_catalog.pg_class'::regclass
    ) as extras
  from (select oid, max(depth) as depth from above group by oid) v join pg_catalog.pg_class c using (oid),
    format('%s.%I', relnamespace::regnamespace, relname) as name
  order by depth`;

// Default privileges may have given the new view readers that the old one did not have.
const REVOCATIONS = `
  select distinct format('revoke all on %s from %s', oid::regclass, ${GRANTEE}) as sql
  from pg_catalog.pg_class, pg_catalog.aclexplode(relacl) where oid = $1::regclass and grantee <> relowner`;

interface View {
  /** Quoted. */
  readonly name: string;
  readonly is_plain: boolean;
  readonly creation: string;
  readonly extras: readonly string[];
}

/** Postgres will not change the type of a column that a view reads, so such views are dropped and made again. */
export async function beneathViews(
  session: Session,
  table: string,
  columns: readonly string[],
  change: () => Promise<unknown>,
): Promise<void> {
  const views = columns.length === 0 ? [] : await session.query<View>(VIEWS, [table, columns]);
  const inTheWay = ({ name }: View, why: string, detail?: string): FaucetError =>
    new FaucetError(
      'WRITE_FAILED',
      `${table} needs another type for ${columns.join(', ')}, but ${name} ${why}`,
      {
        hint: 'Drop that view, run again, and then make it anew.',
        detail,
      },
    );
  const special = views.find(({ is_plain }) => !is_plain);
  if (special !== undefined)
    throw inTheWay(special, 'reads it, and is materialized or has rules or triggers');
  if (views.length > 0) await session.query(`drop view ${views.map(({ name }) => name)}`);
  await change();
  for (const view of views) {
    await session.query(view.creation).catch((thrown: FaucetError) => {
      throw thrown.retryable ? thrown : inTheWay(view, 'cannot be made on that type', thrown.message);
    });
    const revocations = await session.query<{ sql: string }>(REVOCATIONS, [view.name]);
    await session.query([...revocations.map(({ sql }) => sql), ...view.extras].join('; '));
  }
}
