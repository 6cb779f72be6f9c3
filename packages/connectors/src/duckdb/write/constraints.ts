// An error of DuckDB's ends the transaction, and it has no savepoints. So for a row that breaks a constraint to become a
// dead letter, a query has to find it before it is sent.
import { type Batch, quoted, rowError } from '@faucet/core';
import { quoteName } from '@faucet/duckdb/quoting.ts';
import type { EncodedRows } from '@faucet/duckdb/write/encode.ts';
import type { TableColumn } from '@faucet/tables/write/dialect.ts';
import type { DuckTable } from '../database/catalog.ts';
import type { Session } from '../database/session.ts';
import { ACTION, type Action, byBytes, Stage, type StageTarget, sameKey, shapesOf } from './stage.ts';
import type { ColumnType } from './types.ts';

export interface Target extends StageTarget {
  readonly columns: readonly TableColumn<ColumnType>[];
}

/** The rows of one write, which are not yet sent. */
export interface Write {
  readonly batch: Batch;
  readonly rows: EncodedRows;
  actionOf(row: number): Action;
  send(): Promise<void>;
}

interface Constraint {
  readonly columns: readonly string[];
  readonly problem: string;
  /** Selects the number of each of the `results` that breaks it. */
  readonly sql: string;
}

/** To ask for the next number of a sequence would use it up. */
const isSerial = ({ defaults }: Target, name: string): boolean =>
  /\bnextval\(/i.test(defaults.get(name) ?? '');

const placeOf = ({ columns }: Target, name: string): number =>
  columns.findIndex((column) => column.name === name);

/** Those that `encode` cannot rule out. `isLacking` says whether some row has no such field. */
export function constraintsOn(
  session: Session,
  table: DuckTable,
  target: Target,
  isLacking: (name: string) => boolean,
): Constraint[] {
  const { columns, key } = target;
  const cell = (name: string): string => `a.c${placeOf(target, name)}`;
  const listed = (names: readonly string[]): string => names.map(quoted).join(', ');
  const named = columns.map(({ name }, index) => `c${index} as ${quoteName(name)}`).join(', ');

  const notNull = columns
    .filter(({ isRequired, hasDefault }) => key.length > 0 && isRequired && !hasDefault)
    .filter(({ name }) => isLacking(name))
    .map(({ name }) => ({
      columns: [name],
      problem: 'a new row lacks it, and the column is NOT NULL',
      sql: `select n from results a where ${cell(name)} is null`,
    }));
  const checks = table.checks.map(({ expression, columns: used }) => {
    const known = used.filter((name) => isSerial(target, name)).map((name) => `${cell(name)} is not null`);
    const rows = `select n as "faucet row", ${named} from results a where ${known.join(' and ') || 'true'}`;
    return {
      columns: used,
      problem: `it breaks a CHECK on ${listed(used)}`,
      sql: `select "faucet row" from (${rows}) where not (${expression})`,
    };
  });
  const unique = table
    .uniqueKeys!.filter((names) => names.every((name) => placeOf(target, name) >= 0))
    .filter((names) => key.length === 0 || !key.every((name) => names.includes(name)))
    .map((names) => ({
      columns: names,
      problem: `another row has the same ${listed(names)}, which must be unique`,
      sql: repeatsOf(target, names),
    }));
  const references = table.foreignKeys
    .filter(({ parent }) => parent.toLowerCase() !== table.relation.name.toLowerCase())
    .map(({ columns: names, parent, parentColumns }) => ({
      columns: names,
      problem: `it refers to a row that the table ${quoted(parent)} lacks`,
      sql: `select a.n from results a anti join ${session.quote({ schema: table.relation.schema, name: parent })} t
        on ${isEqual(target, names, (_, at) => `t.${quoteName(parentColumns[at]!)}`)}
        where ${names.map((name) => `${cell(name)} is not null`).join(' and ')}`,
    }));
  return [...notNull, ...checks, ...unique, ...references];
}

function isEqual(
  target: Target,
  names: readonly string[],
  other: (name: string, at: number) => string,
): string {
  const parts = names.map((name, at) => {
    const place = placeOf(target, name);
    const { type } = target.columns[place]!;
    return `${byBytes(`a.c${place}`, type)} = ${byBytes(other(name, at), type)}`;
  });
  return parts.join(' and ');
}

/** A row holds its values until the next one with its key, and a row of the table until the first. */
function repeatsOf(target: Target, names: readonly string[]): string {
  return `select a.n from results a join results b
      on ${isEqual(target, names, (name) => `b.c${placeOf(target, name)}`)} where b.n < a.n and coalesce(b.until > a.n, true)
    union all select a.n from results a join ${target.table} t on ${isEqual(target, names, (name) => `t.${quoteName(name)}`)}
      left join numbered s on ${sameKey(target)} group by a.n having coalesce(min(s.n) > a.n, true)`;
}

/** Each staged row but the deletes, as the table would hold it after all those before it. */
function resultsOf(target: Target, stage: string): string {
  const { table, columns, key, defaults } = target;
  const keys = key.map((name) => `c${placeOf(target, name)}`).join(', ') || 'rowid';
  const latest = columns.map(
    (_, index) =>
      `last_value(case when shape[${index + 2}] = '1' then {v: c${index}} end ignore nulls) over since_delete as given${index}`,
  );
  const values = columns.map(({ name, type }, index) => {
    const fallback = isSerial(target, name) ? 'null' : (defaults.get(name) ?? 'null');
    const isOld = key.length === 0 ? 'false' : `s.deletes = 0 and t.${quoteName(key[0]!)} is not null`;
    return `case when s.given${index} is not null then s.given${index}.v when ${isOld} then t.${quoteName(name)}
      else (${fallback})::${type.sql} end as c${index}`;
  });
  return `with numbered as materialized (
      select *, row_number() over (order by rowid) - 1 as n, min(rowid) over by_key as id,
        count(*) filter (shape = '${ACTION.delete}') over by_key as deletes
      from ${stage} window by_key as (partition by ${keys} order by rowid)),
    folded as (
      select *, lead(n) over (partition by id order by n) as until, ${latest.join(', ')}
      from numbered window since_delete as (partition by id, deletes order by n)),
    results as materialized (
      select s.n, s.until, ${values.join(', ')} from folded s left join ${table} t on ${sameKey(target)}
      where s.shape <> '${ACTION.delete}')`;
}

/** Throws a RowError for the first row that would break one. The table must have all the rows that came before. */
export async function checkConstraints(
  { connection }: Session,
  target: Target,
  constraints: readonly Constraint[],
  writes: readonly Write[],
): Promise<void> {
  const stage = new Stage(connection);
  await stage.reshape(target.columns);
  for (const { batch, rows, actionOf } of writes)
    await stage.add(rows, shapesOf(batch, target.columns, actionOf));
  const breaches = constraints.map(({ sql }, index) => `select n, ${index} as place from (${sql}) broken(n)`);
  const [first] = await connection.all<{ n: string; place: number }>(
    `${resultsOf(target, await stage.flushed())} ${breaches.join(' union all ')} order by all limit 1`,
  );
  await stage.drop();
  if (first === undefined) return;
  const { columns, problem } = constraints[first.place]!;
  const column = columns.length === 1 ? columns[0] : undefined;
  let [row, at] = [Number(first.n), 0];
  while (row >= writes[at]!.rows.rowCount) row -= writes[at++]!.rows.rowCount;
  const { places } = writes[at]!.batch;
  throw rowError('VALUE_REJECTED', {
    places,
    row,
    column,
    problem,
    hint: 'Mend the row, or change the table.',
  });
}
