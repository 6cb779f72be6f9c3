// Gives scanned records other keys, with no value decoded. Each gives undefined for records that need their columns for it.

import { Ascii, type Chunk, type FieldOfPath, type PathListener } from '@faucet/core';
import { FEWEST_KERNEL_ROWS, Kernels } from '../../kernels/instance.ts';
import { BOUNDS_AT, KeyLayout, MOST_TEXT_BYTES, RECORDS_AT } from '../../kernels/layout.ts';
import { Entry, type Keys } from './keys.ts';

export interface RecordLists {
  readonly chunk: Chunk;
  readonly keys: Keys;
  /** These two are lists of `Entry`. */
  readonly records: Int32Array;
  readonly cells: Int32Array;
}

/** With the members of each object in its place. */
export function flattened(
  { chunk, keys, records }: RecordLists,
  fieldOf: FieldOfPath,
  onEmptyObject: PathListener,
): RecordLists | undefined {
  const rowCount = records.length / Entry.Length;
  if (rowCount < FEWEST_KERNEL_ROWS || chunk.bytes.length > MOST_TEXT_BYTES) return undefined;
  const flat = keys.after(fieldOf);
  const kernels = Kernels.get();
  const { call, ints } = kernels;
  kernels.load(chunk);
  ints.set(records, RECORDS_AT / 4);
  kernels.idOfKey = (address) => {
    const [name, ...path] = pathOfKey(kernels, Math.abs(address));
    const parent = keys.byName.get(name!)!.field;
    if (address > 0) return flat.idOf(fieldOf(parent, path));
    onEmptyObject(parent, path);
    return -1;
  };
  const isDone = call.flattenJson(flat.scope, chunk.bytes.length, rowCount);
  kernels.idOfKey = undefined;
  if (!isDone) return undefined;
  const cells = ints.slice(BOUNDS_AT / 4, BOUNDS_AT / 4 + Entry.Length * call.skimCellCount());
  return { chunk, keys: flat, records: ints.slice(RECORDS_AT / 4, RECORDS_AT / 4 + records.length), cells };
}

/** With other top-level keys, if there are no keys below those. */
export function renamed(given: RecordLists, fieldOf: FieldOfPath): RecordLists | undefined {
  const { chunk, keys } = given;
  const after = keys.after(fieldOf);
  const ids = after.idsBefore;
  while (ids.length < keys.byId.length) ids.push(after.idOf(fieldOf(keys.fields[ids.length]!, [])));
  const cells = given.cells.slice();
  for (let at = 0; at < cells.length; at += Entry.Length) {
    const id = ids[cells[at]! >> 1]!;
    if (id < 0 || mayHaveKeys(chunk, cells[at + 1]!, cells[at + 2]!)) return undefined;
    cells[at] = 2 * id + (cells[at]! & Entry.Loose);
  }
  const records = given.records.slice();
  for (let at = 0; at < records.length; at += Entry.Length)
    if (records[at]! >= 0) records[at] = ~records[at]!;
  return { chunk, keys: after, records, cells };
}

/** The names that lead to a key in the kernel's table. */
export function pathOfKey({ words, bytes }: Kernels, address: number): string[] {
  const path: string[] = [];
  for (let key = address; key > 0; key = words.getInt32(key + KeyLayout.Parent, true)) {
    const start = key + KeyLayout.Text;
    path.unshift(bytes.toString('utf8', start, start + words.getUint16(key + KeyLayout.Length, true)));
  }
  return path;
}

function mayHaveKeys({ words, bytes }: Chunk, start: number, end: number): boolean {
  const first = words.getUint8(start);
  return (
    first === Ascii.OpenBrace ||
    (first === Ascii.OpenBracket && bytes.subarray(start, end).includes(Ascii.OpenBrace))
  );
}
