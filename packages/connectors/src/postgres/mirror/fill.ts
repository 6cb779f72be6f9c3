import { setTimeout as sleep } from 'node:timers/promises';
import { FaucetError } from '@faucet/core';
import type { Filled, RowChange } from '@faucet/tables/mirror/database.ts';
import { streamId } from '@faucet/tables/mirror/patterns.ts';
import { serverErrorOf } from '../connection/errors.ts';
import type { KeptSession } from '../connection/kept-session.ts';
import { quoteName, type Session } from '../connection/session.ts';
import { cellsOf, type LogRow } from '../log/rows.ts';
import type { Slot } from '../log/slot.ts';
import type { PostgresTable } from './catalog.ts';
import { unseenBy } from './snapshot.ts';

type Change = RowChange<PostgresTable, LogRow>;
/** A row's xmin, and then the cells that were asked for. All are null if it has gone. */
type Found = (string | null)[];

const FIRST_ROWS = 4;
const MOST_ROWS = 2048;
const WANTED_BYTES = 4 * 1024 * 1024;
const POLL_MS = 10;

/** Reads from the table what the log leaves out: large values that did not change, and generated columns. */
export class Filler {
  /** How many rows to ask for at once, by the size of the table's last ones. */
  readonly #rowsAtOnce = new Map<number, number>();

  constructor(
    private readonly kept: KeptSession,
    private readonly slot: Slot,
  ) {}

  async fill(table: PostgresTable, all: readonly Change[], signal: AbortSignal): Promise<Filled<LogRow>> {
    const most = this.#rowsAtOnce.get(table.oid) ?? FIRST_ROWS;
    const changes = all.slice(0, most);
    const cells = changes.map(({ after }) => cellsOf(after!));
    const lacking = [...table.fields.keys()].filter((field) => cells.some((row) => row[field] === undefined));
    let found: Found[] | undefined;
    // A commit is in the log a moment before others can see it.
    for (let tries = 0; found === undefined; tries++) {
      if (tries > 0) await sleep(POLL_MS);
      found = await this.kept.run('read only', signal, async (session) => {
        const isUnseen = await unseenBy(session);
        if (changes.some(({ transaction }) => isUnseen(transaction.id as number))) return undefined;
        return lookUp(session, table, cells, lacking);
      });
    }
    const bytes = found.flat().reduce((sum, text) => sum + (text?.length ?? 0), 1);
    const fitting = Math.ceil((changes.length * WANTED_BYTES) / bytes);
    this.#rowsAtOnce.set(table.oid, Math.min(MOST_ROWS, 2 * most, fitting));

    const rows = found.map(([version, ...texts], index) => {
      if (version === null) return undefined;
      const row = changes[index]!.after!;
      const filled = [...(row.filled ?? [])];
      for (const [place, field] of lacking.entries())
        if (cells[index]![field] === undefined)
          filled[field] = texts[place] === null ? null : Buffer.from(texts[place]!);
      return { ...row, filled };
    });
    const isAhead = found.some(([version], index) => version !== String(changes[index]!.transaction.id));
    return { rows, aheadTo: isAhead ? await this.slot.operations.end(signal) : undefined };
  }
}

async function lookUp(
  session: Session,
  table: PostgresTable,
  cells: readonly ReturnType<typeof cellsOf>[],
  wanted: readonly number[],
): Promise<Found[]> {
  const { fields, types } = table;
  const key = table.key.map((name) => fields.findIndex((field) => field.name === name));
  const column = (field: number): string => `t.${quoteName(fields[field]!.name)}`;
  const matches = key.map((field) => `${column(field)} = k.k${field}::${types[field]!.native!.name}`);
  const text = `select f.* from unnest(${key.map((_, index) => `$${index + 1}::text[]`)})
    with ordinality k(${key.map((field) => `k${field}`)}, place) left join lateral (
      select ${['t.xmin', ...wanted.map(column)]} from ${table.from} t where ${matches.join(' and ')} limit 1
    ) f on true order by k.place`;
  const values = key.map((field) => cells.map((row) => row[field]?.toString() ?? null));
  const asText = { getTypeParser: () => String };
  try {
    return (
      await session.guard(session.client.query<Found>({ text, values, rowMode: 'array', types: asText }))
    ).rows;
  } catch (thrown) {
    if (!/^42(703|P01|883)$/.test(serverErrorOf(thrown)?.code ?? '')) throw thrown;
    throw new FaucetError('SCHEMA_DRIFT', `${streamId(table)} was altered while it was being read`, {
      hint: 'Run again, which copies it anew.',
      retryable: true,
      cause: thrown,
    });
  }
}
