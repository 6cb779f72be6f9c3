// Fits a query to its tables. Records may lack a field, or have only nulls in it, and the query must run all the same.
import { ANY, didYouMean, FaucetError, quoted } from '@faucet/core';
import { quoteName } from '@faucet/duckdb/quoting.ts';
import type { Analysis } from '../analysis/index.ts';
import { fold } from '../analysis/names.ts';
import { type Node, nodesIn, placeOf, type Refusal } from '../analysis/syntax.ts';
import type { Session } from '../tables/session.ts';
import { carrierOf, columnNames, type Slot, type Table } from '../tables/slots.ts';
import { guardKeys } from './exactness.ts';
import { planOf } from './plan.ts';

export interface Fit {
  /** With the slots that it had to add. The records come first. */
  readonly tables: readonly Table[];
  /** Defines the records' views. */
  readonly views: string;
  /** DuckDB's plan, unoptimised. Some plans cannot be given as JSON. */
  readonly plan: Node | undefined;
}

type Attempt = Fit & { readonly refusal?: Refusal };

const NO_SUCH_COLUMN =
  /not found in FROM|does not have a column|list not found|does not exist on \w+ side|before it is defined|not found, |Referenced table/i;
const NEEDS_TYPE = /^Could not choose a best candidate/;
const TYPES_FOR_NULL = ['DATE', 'BIGINT', 'VARCHAR', 'JSON'];

/** The query does not fit its tables. Nothing in it comes from a record. */
export class Misfit extends FaucetError {
  /** No other type of any column would help. */
  isCertain = false;
}

function viewsOf({ names, stored, slots }: Table, index: number, extra: readonly string[]): string {
  const columns = columnNames(slots).map((name, at) => {
    const { sql, isCarried } = slots[at]!;
    const carried = `struct_pack(${carrierOf(index, at)} := ${sql ?? 'NULL::VARCHAR'})`;
    return `${isCarried ? carried : (sql ?? 'NULL')} as ${quoteName(name)}`;
  });
  const select = `select ${[...columns, ...extra]} from ${stored}`;
  return names.map((name) => `create or replace view ${quoteName(name)} as ${select};`).join('');
}

function missingSlot(name: string, isCarried: boolean): Slot {
  return { field: { name, type: ANY, origins: [] }, reading: 'json', isMissing: true, isCarried };
}

/** Leaves the views defined. `extra` has more columns for the records. Throws Misfit. */
export async function fit(session: Session, records: Table, extra: readonly string[]): Promise<Fit> {
  const { connection, analysis } = session;
  async function attempt(tables: readonly Table[]): Promise<Attempt> {
    const views = tables.map((table, index) => viewsOf(table, index, index === 0 ? extra : []));
    if (views.join('') !== '') await connection.run(views.join(''));
    return { tables, views: views[0]!, ...(await planOf(connection, analysis.text)) };
  }

  // A view must have a column.
  const tables = [records, ...session.relations].map((table) =>
    table.slots.length > 0 ? table : { ...table, slots: [missingSlot('', true)] },
  );
  let best = await attempt(tables);
  mending: while (best.refusal !== undefined) {
    const { refusal } = best;
    for (const mended of mends(best.tables, refusal, analysis)) {
      const next = await attempt(mended);
      const said = next.refusal?.error_message;
      const isSame = said?.split('\n', 1)[0] === refusal.error_message.split('\n', 1)[0];
      if (isSame && next.refusal!.position === refusal.position) continue;
      const isWrongType =
        said &&
        NEEDS_TYPE.test(refusal.error_message) &&
        !NEEDS_TYPE.test(said) &&
        !NO_SUCH_COLUMN.test(said);
      if (isWrongType) continue;
      best = next;
      continue mending;
    }
    throw misfit(refusal, best.tables, analysis);
  }
  const guarded = best.plan && guardKeys(best.tables, best.plan, analysis);
  return guarded ? attempt(guarded) : best;
}

/** The names in DuckDB's words that the query has and no table does, as the query spells them. */
function unknownNames({ error_message }: Refusal, { uses }: Analysis): string[] {
  const [said = ''] = error_message.split('\n', 1);
  if (!NO_SUCH_COLUMN.test(said)) return [];
  return [...uses.mentioned]
    .flatMap(([name, spelt]) => (fold(said).includes(`"${name}"`) ? spelt : []))
    .sort(
      (one, other) => fold(said).lastIndexOf(`"${fold(other)}"`) - fold(said).lastIndexOf(`"${fold(one)}"`),
    );
}

function* mends(tables: readonly Table[], refusal: Refusal, analysis: Analysis): Generator<readonly Table[]> {
  const [name] = unknownNames(refusal, analysis);
  for (const [index, table] of tables.entries()) {
    const { slots, isComplete } = table;
    const withSlots = (changed: readonly Slot[]): Table[] => tables.with(index, { ...table, slots: changed });
    if (name !== undefined && !isComplete && !slots.some(({ field }) => fold(field.name) === fold(name)))
      yield withSlots([...slots, missingSlot(name, !analysis.uses.computes(name))]);
    if (!NEEDS_TYPE.test(refusal.error_message)) continue;
    for (const [at, slot] of slots.entries())
      if (slot.sql === undefined && slot.reading !== undefined && !slot.isCarried)
        for (const type of TYPES_FOR_NULL) yield withSlots(slots.with(at, { ...slot, sql: `NULL::${type}` }));
  }
}

function misfit(refusal: Refusal, tables: readonly Table[], analysis: Analysis): Misfit {
  const place = placeOf(analysis.text, Number(refusal.position));
  const [name] = unknownNames(refusal, analysis);
  if (name !== undefined) {
    const known = tables.flatMap(({ slots }) =>
      slots.flatMap(({ field, isMissing }) => (isMissing ? [] : field.name)),
    );
    const hint =
      didYouMean(
        name,
        known.filter((each) => fold(each) !== fold(name)),
      ) ?? 'Name it as the steps before leave it. Text goes in single quotes.';
    const problem = `sql names ${quoted(name)}, which its input does not have${place}`;
    return new Misfit('UNKNOWN_FIELD', problem, { hint });
  }
  // Lineage events carry the message, and a literal may be anything.
  let [said = ''] = refusal.error_message.split(/\n|(?<=\.) You might/, 1);
  for (const { value } of nodesIn(analysis.root))
    if (typeof value?.value === 'string' && value.value.length > 1) said = said.replaceAll(value.value, '?');
  const hint = /VARCHAR|JSON/.test(said)
    ? 'Cast the column in the query, as in price::decimal(18, 2) or day::date. For a file, set infer_types: true on the source.'
    : /Did you mean .*/.exec(refusal.error_message)?.[0];
  const fault = new Misfit('TRANSFORM_FAILED', `sql: ${said.replace(/[.!]$/, '')}${place}`, { hint });
  fault.isCertain = refusal.error_type === 'catalog';
  return fault;
}
