import { type Batch, type Bookmark, FaucetError } from '@faucet/core';
import { stateOf } from './bookmark.ts';
import type { CatalogTable, DatabaseLog } from './database.ts';
import { streamId } from './patterns.ts';

/** The old and new rows of each change to a table, from a bookmark to the log's end. It acknowledges nothing. */
export async function* changedRows(
  log: DatabaseLog,
  reader: Pick<DatabaseLog, 'read'>,
  table: CatalogTable,
  bookmark: Bookmark | undefined,
  signal: AbortSignal,
): AsyncGenerator<Batch> {
  const id = streamId(table);
  const { place, tables = {} } = stateOf(bookmark);
  const [shape] = Object.hasOwn(tables, id) ? tables[id]! : [];
  if (place === undefined || shape === undefined || !(shape === table.shape || table.keepsRows?.(shape)))
    throw waitsFor('a copy');
  const end = await log.end(signal);
  if (log.compare(place.position, end) >= 0) return;
  const request = {
    from: place.position,
    tableOf: (name: Parameters<typeof streamId>[0]) => (streamId(name) === id ? table : undefined),
  };
  for await (const events of reader.read(request, signal)) {
    const rows: unknown[] = [];
    let isAtEnd = false;
    for (const event of events) {
      if (event.kind === 'position') isAtEnd ||= log.compare(event.position, end) >= 0;
      else if (event.kind === 'truncate') throw waitsFor('a truncation');
      else if (event.kind !== 'ddl')
        rows.push(...[event.before, event.after].filter((row) => row !== undefined));
      else if (event.recopy?.length) throw waitsFor('a copy');
    }
    if (rows.length > 0) yield log.batchOf(table, rows, {});
    if (isAtEnd) return;
  }
}

function waitsFor(what: string): FaucetError {
  return new FaucetError('NOT_SUPPORTED', `it differs, but ${what} of it has yet to arrive`, {
    hint: 'Verify it after the next run.',
  });
}
