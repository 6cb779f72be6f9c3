import {
  type BoundEnds,
  type Configured,
  Grid,
  PARTITION_TOKENS,
  type Partition,
  type Partitioning,
  type PartitionOptions,
  type PlannedRow,
  partitionFaults,
  quoted,
} from '@faucet/core';
import { childOf, type Node, stringOf } from './document/nodes.ts';
import type { FaultLog } from './faults.ts';
import type { ResolvedRow } from './matrix/expand.ts';
import { type Binder, tokenPathsIn } from './parent/fan-out.ts';
import { edgeFault } from './partition-edges.ts';
import { PARTITION_BLOCK } from './schema/row-blocks.ts';
import { ANY_ROW, type TokenScope } from './tokens/substitution.ts';

const PARTITION_TOKEN = /\$\{partition\.\w+\}/g;

/** The tokens that a row with this block has. */
export function partitionTokensOf(block: Node | undefined): TokenScope['partition'] {
  if (block === undefined) return undefined;
  const [, own] =
    Object.entries(PARTITION_TOKENS).find(([kind]) => kind === stringOf(childOf(block, 'kind'))) ?? [];
  return own === undefined ? ANY_ROW : [...own.start, ...own.end, 'index', 'id'];
}

/** The rules that tie a `partition` block to the rest of the config. */
export function checkPartitionedRows(rows: readonly ResolvedRow[], faults: FaultLog): void {
  for (const row of rows) {
    const block = row.blocks.get(PARTITION_BLOCK);
    if (block === undefined) continue;
    const add = (message: string, hint: string): void =>
      faults.add(block.at, { message: `row ${quoted(row.id)} ${message}`, hint });
    const turnOff = rows.length > 1 ? ' To leave a row whole, give it "partition: null".' : '';
    const isInclusive = stringOf(childOf(block, 'bounds')) === 'inclusive';
    const dependent = rows.find(({ dependsOn }) => dependsOn.includes(row.id));
    if (row.parent !== undefined)
      add('has a parent, and so cannot be partitioned', 'It already runs once for each record.');
    else if (dependent !== undefined)
      add(
        `is partitioned, so row ${quoted(dependent.id)} cannot depend on it`,
        `Run that row afterwards, with a config of its own.${turnOff}`,
      );
    else if (tokenPathsIn(row.source)?.length === 0)
      add(
        'has no ${partition.*} token in its source, so each partition would read every row',
        `Bound the source with them, as in: where id >= \${partition.start} and id ${isInclusive ? '<=' : '<'} \${partition.end}.${turnOff}`,
      );
    const edges = edgeFault(block, row.source, row.sink);
    if (edges !== undefined) add(edges.message, edges.hint);
  }
}

/** A partitioned row's own ends are those of its first partition, so that what only looks at a row needs no bounds. */
export async function partitionedRow(
  row: ResolvedRow,
  options: PartitionOptions,
  templates: Pick<BoundEnds, 'source' | 'sink'>,
  bindEnds: Binder,
): Promise<Partial<PlannedRow>> {
  const bind: Partitioning['bind'] = async ({ tokens }: Partition) => {
    const { source, sink } = await bindEnds((name) => tokens.get(name));
    return { source: namedAfter(templates.source, source), sink: namedAfter(templates.sink, sink) };
  };
  const tokens = { source: tokenPathsIn(row.source)!, sink: tokenPathsIn(row.sink)! };
  // Only a placeholder gets this far with a fault, and such a plan is not for running.
  const first = partitionFaults(options).length > 0 ? templates : await bind(new Grid(options).sample());
  return { ...first, partition: { options, tokens, bind } };
}

function namedAfter<End extends { readonly uri: string }>(
  template: Configured<End>,
  bound: Configured<End>,
): Configured<End> {
  return {
    ...bound,
    async create(context, changes): Promise<End> {
      const uriTemplate = (await template.create(context, changes)).uri.replace(PARTITION_TOKEN, '*');
      return Object.assign(await bound.create(context, changes), { uriTemplate });
    },
  };
}
