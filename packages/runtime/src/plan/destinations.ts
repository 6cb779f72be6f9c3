import {
  type ComponentContext,
  type Destination,
  FaucetError,
  type Partition,
  type PlannedRow,
  quoted,
  textOf,
} from '@faucet/core';
import type { Invocation } from './invocation.ts';

/** Making thousands of sinks takes seconds. This many partitions show whether their tokens are in the name at all. */
export const FIRST_FEW = 3;

/** As the run's claims see it: a full refresh replaces what the sink would add to. */
function destinationOf({ sink: { destination }, replacesTarget }: Invocation): Destination | undefined {
  return destination && replacesTarget ? { ...destination, replaces: true } : destination;
}

type RowLinks = Pick<PlannedRow, 'id' | 'dependsOn'>;

export function runsAfter(row: RowLinks, earlier: RowLinks, invocations: readonly Invocation[]): boolean {
  const ancestors = new Set(row.dependsOn);
  for (const id of ancestors) {
    for (const next of invocations.find((each) => each.row.id === id)?.row.dependsOn ?? [])
      ancestors.add(next);
  }
  return ancestors.has(earlier.id);
}

/** Who writes to each destination. A parent's records and partitions can make destinations that no check before the run saw. */
export class Claims {
  readonly #byDestination = new Map<string, { replacing: RowLinks[]; appending: RowLinks[] }>();

  constructor(private readonly templates: readonly Invocation[]) {}

  add(invocation: Invocation): void {
    const destination = destinationOf(invocation);
    if (destination === undefined) return;
    const { id, dependsOn } = invocation.row;
    const claims = this.#byDestination.get(destination.id) ?? { replacing: [], appending: [] };
    if (destination.replaces) claims.replacing.push({ id, dependsOn });
    else if (claims.appending.at(-1)?.id !== id) claims.appending.push({ id, dependsOn });
    this.#byDestination.set(destination.id, claims);
  }

  /** How running this one, which has been added, would lose data. The destination may hold a record's value. */
  async conflictOf(invocation: Invocation): Promise<FaucetError | undefined> {
    const { row, source } = invocation;
    const destination = destinationOf(invocation);
    if (destination === undefined) return undefined;
    const { id, replaces } = destination;
    const conflict = (message: string, hint: string): FaucetError =>
      new FaucetError('DESTINATION_CONFLICT', message, { hint, detail: `It is ${id}.` });
    if ((await source.reads?.([id]))?.includes(id))
      return conflict(
        'the output is also an input',
        'Write somewhere else, where no glob of the source reaches.',
      );

    // A link that was made since the claim may lead elsewhere.
    if (!this.#byDestination.has(id)) this.add(invocation);
    const { replacing, appending } = this.#byDestination.get(id)!;
    const own = replaces ? replacing.findIndex((each) => each.id === row.id) : -1;
    const rival =
      replacing.find((other, at) => at !== own && (replaces || !runsAfter(row, other, this.templates))) ??
      appending.find((other) => replaces && !runsAfter(other, row, this.templates));
    if (rival === undefined) return undefined;
    const differing = row.parent
      ? `a field that differs from record to record, as in \${${row.parent.rowId}.id}`
      : '${row_id} and ${partition.id}';
    return conflict(
      rival.id === row.id && row.parent
        ? `two records of row ${quoted(row.parent.rowId)} would replace the same destination`
        : `this row and row ${quoted(rival.id)} have the same destination, and one would replace it`,
      `Name it after ${differing}, or append to it.`,
    );
  }
}

/** The first two partitions that give the sink's tokens the same values. */
function lookAlikes(row: PlannedRow, partitions: readonly Partition[]): Partition[] {
  const seen = new Map<string, Partition>();
  for (const partition of partitions) {
    const values = row.partition!.tokens.sink.map((name) => textOf(partition.tokens.get(name)!)).join(' ');
    if (seen.has(values)) return [seen.get(values)!, partition];
    seen.set(values, partition);
  }
  return [];
}

/** It takes the partitions of every shard, since no shard hears what another writes. */
export async function sharedDestination(
  { row, sink }: Invocation,
  partitions: readonly Partition[],
  context: ComponentContext,
): Promise<FaucetError | undefined> {
  if (!sink.destination?.replaces) return undefined;
  const taken = new Set<string | undefined>();
  for (const partition of new Set([...partitions.slice(0, FIRST_FEW), ...lookAlikes(row, partitions)])) {
    const id = (await (await row.partition!.bind(partition)).sink.create(context)).destination?.id;
    if (taken.has(id)) {
      return new FaucetError(
        'DESTINATION_CONFLICT',
        `the partitions of row ${quoted(row.id)} would replace each other in ${id}`,
        {
          hint: 'Put ${partition.id} in its name, or have them append or upsert to it.',
        },
      );
    }
    taken.add(id);
  }
  return undefined;
}
