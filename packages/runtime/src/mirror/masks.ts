// The ways in which a mirror could keep, in the clear, a column that its config hides.
import { FaucetError, isIndirect, quoted } from '@faucet/core';
import type { MirrorTable } from './tables.ts';

/** The columns of the source that reach the target whole and unmasked. */
export function clearColumns({ stream, declared }: MirrorTable): string[] {
  const shown = new Set(
    declared.columns.flatMap(({ field }) =>
      field.origins.flatMap((origin) =>
        origin.masked || origin.maskedParts || origin.dataset || isIndirect(origin) ? [] : origin.column,
      ),
    ),
  );
  return columnsOf(stream).filter((name) => declared.untracedBy !== undefined || shown.has(name));
}

const columnsOf = ({ table }: MirrorTable['stream']): string[] => table.fields.map(({ name }) => name);

export function hiddenColumns(table: MirrorTable): string[] {
  if (table.invocation.row.transforms.length === 0) return [];
  const clear = new Set(clearColumns(table));
  return columnsOf(table.stream).filter((name) => !clear.has(name));
}

/** Refuses a table such as `users_old`, which a migration or a backup has made of one whose entry hides a column. */
export class MaskedTwins {
  readonly #masked = new Map<string, { table: MirrorTable; hidden: string[] }>();
  readonly #plain = new Map<string, MirrorTable>();

  add(table: MirrorTable): void {
    if (table.entry === undefined) {
      this.#plain.set(table.stream.id, table);
      for (const masked of this.#masked.values()) checkTwin(table, masked.table, masked.hidden);
      return;
    }
    const hidden = hiddenColumns(table);
    if (hidden.length === 0) return;
    this.#masked.set(table.stream.id, { table, hidden });
    for (const plain of this.#plain.values()) checkTwin(plain, table, hidden);
  }
}

function checkTwin(twin: MirrorTable, { stream }: MirrorTable, hidden: readonly string[]): void {
  if (!wordsOf(twin.stream.table.name).includes(wordsOf(stream.table.name))) return;
  const [first, second] = [columnsOf(twin.stream), columnsOf(stream)];
  const shared = first.filter((name) => second.includes(name));
  const column = clearColumns(twin).find((name) => hidden.includes(name));
  if (column === undefined || shared.length < Math.min(first.length, second.length)) return;
  throw new FaucetError(
    'CONFIG_INVALID',
    `the table ${quoted(twin.stream.id)} looks like a copy of ${quoted(stream.id)}, and would show ${quoted(column)}, which that one hides`,
    { hint: 'Put it in exclude, or give it an entry under per_table: the same transforms, or {} for none.' },
  );
}

/** With a space around each word and each number. */
function wordsOf(name: string): string {
  return ` ${(name.toLowerCase().match(/\p{L}+|\p{N}+/gu) ?? [name]).join(' ')} `;
}
