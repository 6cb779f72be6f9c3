import { isUtf8 } from 'node:buffer';
import { readFile } from 'node:fs/promises';
import { getBOMEncoding } from '@exodus/bytes/encoding-lite.js';
import {
  Ascii,
  FaucetError,
  isMap,
  JsonReader,
  JsonSyntaxError,
  jsonSlipHint,
  messageOf,
  systemCodeOf,
  type ValueMap,
} from '@faucet/core';

const UTF8_BOM_LENGTH = 3;
const FORMAT_HINT = 'A lookup file is JSON Lines: one object on each line.';

/** The objects of a JSON Lines file. They are parsed one by one, so that only what is kept stays in memory. */
export async function readRows(path: string): Promise<Iterable<ValueMap>> {
  try {
    return rowsIn(asUtf8(await readFile(path)), path);
  } catch (cause) {
    const code = systemCodeOf(cause) === 'ENOENT' ? 'NOT_FOUND' : 'READ_FAILED';
    throw new FaucetError(code, `cannot read the lookup file ${path}: ${messageOf(cause)}`, { cause });
  }
}

function asUtf8(bytes: Buffer): Buffer {
  const marked = getBOMEncoding(bytes);
  if (marked === null) return bytes;
  if (marked === 'utf-8') return bytes.subarray(UTF8_BOM_LENGTH);
  return Buffer.from(new TextDecoder(marked, { fatal: true }).decode(bytes));
}

function* rowsIn(bytes: Buffer, path: string): Generator<ValueMap> {
  for (let start = 0, line = 1; start < bytes.length; line++) {
    const lineFeed = bytes.indexOf(Ascii.LineFeed, start);
    const end = lineFeed < 0 ? bytes.length : lineFeed;
    const row = rowOf(bytes.subarray(start, end), `${path} line ${line}`);
    if (row !== undefined) yield row;
    start = end + 1;
  }
}

/** Undefined for a blank line. */
function rowOf(bytes: Buffer, place: string): ValueMap | undefined {
  const fault = (problem: string, hint: string): FaucetError =>
    new FaucetError('BAD_INPUT', `${place}: ${problem}`, { hint });
  if (!isUtf8(bytes)) throw fault('the bytes are not valid UTF-8', 'Save the lookup file as UTF-8.');
  const reader = new JsonReader(bytes, 0, bytes.length);
  if (reader.peek() < 0) return undefined;
  if (reader.peek() === Ascii.OpenBracket)
    throw fault('the line starts a JSON array', `${FORMAT_HINT} jq -c '.[]' makes that of an array.`);
  try {
    const row = reader.readValue();
    reader.expectEnd();
    if (isMap(row)) return row;
  } catch (thrown) {
    if (!(thrown instanceof JsonSyntaxError)) throw thrown;
    throw fault(thrown.message, jsonSlipHint(bytes, thrown.offset) ?? FORMAT_HINT);
  }
  throw fault('the line is not a JSON object', FORMAT_HINT);
}
