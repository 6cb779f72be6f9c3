// The query that DuckDB runs in place of the one that was written.
import { FaucetError } from '@faucet/core';
import type { Connection } from '@faucet/duckdb/connection.ts';
import { type Route, withRowNumbers } from '../analysis/route.ts';
import { type Node, nodesIn, parse, print } from '../analysis/syntax.ts';
import type { Session } from '../tables/session.ts';
import { checkRounding, keepDigits } from './exactness.ts';
import type { Fit } from './fit.ts';
import { type Bound, type Planned, planOf, scaleOf } from './plan.ts';
import {
  averagesIn,
  divideExactly,
  pivotedAveragesIn,
  QUOTIENT_PLACES,
  refuseZeros,
  splitAverage,
  tallyAverage,
} from './quotients.ts';
import { orderAsNumbers } from './text-order.ts';

/** `names` are those of the result's columns. With a route, the last column is what each record passes along it. */
export async function rewrite(
  { connection, analysis }: Session,
  { plan, tables }: Fit,
  route: Route | undefined,
  names: readonly string[],
): Promise<string> {
  let root = route ? withRowNumbers(analysis.root, route) : structuredClone(analysis.root);
  await namePivoted(connection, root);
  const isOrdered = orderAsNumbers(root, tables, analysis.uses, names);
  let isChanged = (plan !== undefined && keepDigits(root, plan)) || isOrdered || route !== undefined;
  let next = plan;
  const averaged = await withoutAverages(connection, root);
  if (averaged !== undefined) [root, next, isChanged] = [averaged.root, averaged.plan, true];
  // Only the next plan shows that a quotient, which is now exact, is divided or averaged in turn.
  while (next !== undefined && (divideExactly(root, next) || (await averageInPivots(connection, root)))) {
    const planned = await replan(connection, root);
    if (planned.refusal?.error_message.includes('scale'))
      throw new FaucetError('TRANSFORM_FAILED', 'sql: a product of quotients has too many places', {
        hint: `Each has ${QUOTIENT_PLACES}. Round them, or cast one to double.`,
      });
    [root, next, isChanged] = [planned.root, planned.plan, true];
    if (next !== undefined) checkRounding(next, { root, text: '' });
  }
  return refuseZeros(root) || isChanged ? print(connection, root) : analysis.text;
}

/** A pivot with several aggregates names its columns after their text, which must outlast a change to them. */
async function namePivoted(connection: Connection, root: Node): Promise<void> {
  for (const { aggregates = [] } of [...nodesIn(root)])
    for (const aggregate of aggregates.length > 1 ? aggregates.filter(({ alias }) => !alias) : []) {
      const select = { ...(await parse(connection, 'select 1')), select_list: [aggregate] };
      aggregate.alias = (await print(connection, select)).replace(/^SELECT /, '');
    }
}

/** Makes the averages of exact numbers in pivots exact. Tells whether there were any. */
async function averageInPivots(connection: Connection, root: Node): Promise<boolean> {
  let isChanged = false;
  for (const average of pivotedAveragesIn(root)) {
    // A plan does not say where an aggregate was written. So a rare one stands in for it, and shows its argument's type.
    const [copy, standIn] = structuredClone([root, average] as const);
    Object.assign(standIn, { function_name: 'entropy' });
    const { plan = {} } = await replan(connection, copy);
    const found = [...(nodesIn(plan) as Iterable<Bound>)].filter(({ name }) => name === 'entropy');
    const places = Math.max(...found.map(({ children }) => scaleOf(children![0]!) ?? Infinity));
    if (!Number.isFinite(places)) continue;
    tallyAverage(average, places);
    isChanged = true;
  }
  return isChanged;
}

type Replanned = Planned & { readonly root: Node };

/** The tree is parsed again, since a plan refers to places in the text. */
async function replan(connection: Connection, root: Node): Promise<Replanned> {
  const text = await print(connection, root);
  return { root: await parse(connection, text), ...(await planOf(connection, text)) };
}

/** With each average as a division, but for those of times, which have no sum. Undefined if there is none. */
async function withoutAverages(connection: Connection, root: Node): Promise<Replanned | undefined> {
  const attempt = (indexes: readonly number[]): Promise<Replanned> => {
    const copy = structuredClone(root);
    const averages = averagesIn(copy);
    for (const index of indexes) splitAverage(averages[index]!);
    return replan(connection, copy);
  };
  const all = [...averagesIn(root).keys()];
  if (all.length === 0) return undefined;
  const whole = await attempt(all);
  if (whole.refusal === undefined) return whole;
  const summable: number[] = [];
  for (const index of all) if ((await attempt([index])).refusal === undefined) summable.push(index);
  return attempt(summable);
}
