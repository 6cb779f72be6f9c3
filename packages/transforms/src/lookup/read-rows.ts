import { isUtf8 } from 'node:buffer';
import { createHash } from 'node:crypto';
import { createReadStream } from 'node:fs';
import {
  Ascii,
  FaucetError,
  isMap,
  JsonReader,
  JsonSyntaxError,
  jsonSlipHint,
  LIMITS,
  MemoryLimitError,
  messageOf,
  systemCodeOf,
  type ValueMap,
} from '@faucet/core';
import { LineSplitter } from '@faucet/files/bytes/lines.ts';
import { asUtf8 } from '@faucet/files/bytes/text-encoding.ts';

const CHUNK_BYTES = 1024 * 1024;
const FORMAT_HINT = 'A lookup file is JSON Lines: one object on each line.';

/** The objects of a JSON Lines file. They are read one by one, so that only what is kept stays in memory. Gives the file's digest. */
export async function readRows(path: string, onRow: (row: ValueMap) => void): Promise<string> {
  const hash = createHash('sha256');
  const splitter = new LineSplitter(
    LIMITS.recordBytes,
    ({ bytes, number }) => onRow(rowOf(bytes, `${path} line ${number}`)),
    (number) => {
      const problem = `the line is over the limit of ${LIMITS.recordBytes / 2 ** 20} MiB`;
      throw new FaucetError('LIMIT_EXCEEDED', `${path} line ${number}: ${problem}`, { hint: FORMAT_HINT });
    },
  );
  try {
    for await (const chunk of asUtf8(createReadStream(path, { highWaterMark: CHUNK_BYTES }), 'utf-8')) {
      hash.update(chunk);
      splitter.write(chunk);
    }
  } catch (cause) {
    if (cause instanceof FaucetError) throw cause;
    const code = systemCodeOf(cause) === 'ENOENT' ? 'NOT_FOUND' : 'READ_FAILED';
    throw new FaucetError(code, `cannot read the lookup file ${path}: ${messageOf(cause)}`, { cause });
  }
  splitter.end();
  return hash.digest('hex');
}

function rowOf(bytes: Buffer, place: string): ValueMap {
  const fault = (problem: string, hint: string): FaucetError =>
    new FaucetError('BAD_INPUT', `${place}: ${problem}`, { hint });
  if (!isUtf8(bytes)) throw fault('the bytes are not valid UTF-8', 'Save the lookup file as UTF-8.');
  const reader = new JsonReader(bytes, 0, bytes.length);
  if (reader.peek() === Ascii.OpenBracket)
    throw fault('the line starts a JSON array', `${FORMAT_HINT} jq -c '.[]' makes that of an array.`);
  try {
    const row = reader.readValue();
    reader.expectEnd();
    if (isMap(row)) return row;
  } catch (thrown) {
    if (thrown instanceof MemoryLimitError) throw new MemoryLimitError(`${place}: the row's values`);
    if (!(thrown instanceof JsonSyntaxError)) throw thrown;
    throw fault(thrown.message, jsonSlipHint(bytes, thrown.offset) ?? FORMAT_HINT);
  }
  throw fault('the line is not a JSON object', FORMAT_HINT);
}
