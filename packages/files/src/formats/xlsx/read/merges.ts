import type { ZipEntry } from '../../../zip.ts';
import { integerAt, XmlTags } from './xml-tags.ts';

/** Rows count from 1, and columns from 0. */
export interface Merge {
  readonly top: number;
  readonly bottom: number;
  readonly left: number;
  readonly right: number;
}

const UPPER_A = 0x41;
const LETTERS = 26;
/** More than any `mergeCell` tag has. */
const OVERLAP_BYTES = 256;

/** The column of the reference that starts here, such as `AB12`. */
export function columnAt(bytes: Buffer, start: number): number {
  let column = 0;
  for (let at = start; bytes[at]! >= UPPER_A; at++) column = LETTERS * column + bytes[at]! - UPPER_A + 1;
  return column - 1;
}

function rowAt(bytes: Buffer, start: number): number {
  let at = start;
  while (bytes[at]! >= UPPER_A) at++;
  return integerAt(bytes, at);
}

/** By their top row. A sheet lists them after its cells, so this is a pass of its own, which parses nothing else. */
export async function mergesOf(sheet: ZipEntry, signal: AbortSignal): Promise<Map<number, Merge[]>> {
  const merges = new Map<number, Merge[]>();
  let tail: Buffer = Buffer.alloc(0);
  for await (const piece of sheet.read()) {
    signal.throwIfAborted();
    const seam = Buffer.concat([tail, piece.subarray(0, OVERLAP_BYTES)]);
    for (const bytes of [seam, piece]) {
      const first = bytes.indexOf('mergeCell');
      if (first < 0) continue;
      const tags = new XmlTags(bytes.subarray(Math.max(0, bytes.lastIndexOf('<', first))));
      while (tags.next()) if (tags.opens('mergeCell')) add(merges, Buffer.from(tags.attribute('ref') ?? ''));
    }
    tail = (piece.length < OVERLAP_BYTES ? seam : piece).subarray(-OVERLAP_BYTES);
  }
  return merges;
}

function add(merges: Map<number, Merge[]>, range: Buffer): void {
  const last = range.indexOf(':') + 1;
  const [top, left] = [rowAt(range, 0), columnAt(range, 0)];
  const inRow = merges.get(top) ?? [];
  // One that lies in a seam is found twice.
  if (inRow.some((merge) => merge.left === left)) return;
  inRow.push({ top, left, bottom: rowAt(range, last), right: columnAt(range, last) });
  merges.set(top, inRow);
}
