import { builtIn, isMirror, type PlannedRow } from '@faucet/core';

/** One of the processes that split a plan between them. */
export interface Shard {
  /** From 0. */
  readonly index: number;
  readonly count: number;
}

/**
 * What one shard runs. It follows from the rows and a partition's index alone, so shards agree on it without
 * talking, whatever bounds each has read. Rows that `parent` or `depends_on` link stay together.
 */
export class Share {
  /** By row id: the number of its group of linked rows, in the order of the plan. */
  readonly #groups = new Map<string, number>();

  constructor(
    rows: readonly PlannedRow[],
    private readonly shard: Shard = { index: 0, count: 1 },
  ) {
    const links = new Map(rows.map(({ id, dependsOn }) => [id, [...dependsOn]]));
    for (const { id, dependsOn } of rows) for (const other of dependsOn) links.get(other)?.push(id);
    let groupCount = 0;
    for (const row of rows) {
      if (this.#groups.has(row.id)) continue;
      const linked = new Set([row.id]);
      for (const id of linked) {
        this.#groups.set(id, groupCount);
        for (const other of links.get(id)!) if (links.has(other)) linked.add(other);
      }
      groupCount++;
    }
  }

  /** Whether any of the row may fall to this shard. */
  hasRow(row: PlannedRow): boolean {
    return isSpread(row) || this.hasPartition(row, 0);
  }

  hasPartition(row: PlannedRow, index: number): boolean {
    return (this.#groups.get(row.id)! + (isSpread(row) ? index : 0)) % this.shard.count === this.shard.index;
  }
}

/** No shard waits for another, so partitions that wait for a row run where that row does. */
export function isSpread(row: PlannedRow): boolean {
  return (row.partition !== undefined || isMirror(row)) && row.dependsOn.length === 0;
}

/** By its name alone, so that shards agree although a table appeared between their starts. */
export function hasTable({ index, count }: Shard, id: string): boolean {
  return builtIn('crypto').hash('sha256', id, 'buffer').readUInt32BE() % count === index;
}
