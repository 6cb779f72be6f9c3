import { FaucetError, type ReadOptions, type SourceMessage } from '@faucet/core';
import type { CatalogTable, Snapshot } from './database.ts';
import { streamId } from './patterns.ts';

type Messages = AsyncGenerator<SourceMessage>;

export async function* copyOf<Table extends CatalogTable>(
  snapshot: Snapshot<Table>,
  table: Table,
  standsAlone: boolean,
  { adjusted, takesBinary }: ReadOptions,
): Messages {
  const stream = streamId(table);
  await checkKeyIsUnique(snapshot, table);
  yield { kind: 'schema', stream, fields: table.fields };
  yield { kind: 'truncate', stream, startsCopy: true, standsAlone };
  const options = { adjusted, takesBinary: takesBinary && (() => takesBinary(table.fields, stream)) };
  for await (const batch of snapshot.read(table, options)) yield { kind: 'rows', stream, batch };
  yield { kind: 'copied', stream };
}

/** The query for `Snapshot.repeatsKey`, which gives a row if so. The names are quoted. */
export function repeatedKeySql(table: string, key: readonly string[]): string {
  const present = key.map((name) => `${name} is not null`).join(' and ');
  return `select 1 from ${table} where ${present} group by ${key.join(', ')} having count(*) > 1 limit 1`;
}

/** Where rows go in by key, the later of two would replace the other without a word. */
export async function checkKeyIsUnique<Table extends CatalogTable>(
  snapshot: Snapshot<Table>,
  table: Table,
): Promise<void> {
  if (!table.mayRepeatKey || !(await snapshot.repeatsKey(table))) return;
  throw new FaucetError(
    'BAD_INPUT',
    `${streamId(table)} has rows with the same key (${table.key.join(', ')}), so one would replace another`,
    { hint: 'Remove the repeats in the source, or give it a key under per_table that tells its rows apart.' },
  );
}

export const readersFor = (tableCount: number, { copiesAtOnce = 1 }: ReadOptions): number =>
  Math.max(1, Math.min(copiesAtOnce, tableCount));

/**
 * Interleaves up to `width` copies, and starts the next as one ends. Their messages are taken in turn, while
 * each connection reads ahead by itself, so no read is pending when this is suspended.
 */
export async function* sideBySide(next: () => Messages | undefined, width: number): Messages {
  const running = new Set<Messages>();
  try {
    for (;;) {
      while (running.size < width) {
        const copy = next();
        if (copy === undefined) break;
        running.add(copy);
      }
      if (running.size === 0) return;
      for (const copy of [...running]) {
        const step = await copy.next();
        if (step.done) running.delete(copy);
        else yield step.value;
      }
    }
  } finally {
    await Promise.allSettled([...running].map((copy) => copy.return(undefined)));
  }
}
