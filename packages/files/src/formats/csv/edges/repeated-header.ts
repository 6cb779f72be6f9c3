import { option } from '@faucet/core';

const BOM = Buffer.from('\ufeff');

export const repeatedHeaderOption = option
  .choice(
    'For a line that is the header again, as in files that were joined: fail, leave it out, or load it.',
    ['error', 'skip', 'keep'],
  )
  .default('error');

export const REPEATED_HEADER_HINT =
  'If the file is several that were joined, set repeated_header: skip. If the line is a record, set repeated_header: keep. faucet copy has --repeated-header.';

/** Whether these bytes are the header's, perhaps after the byte order mark of a file that was joined on. */
export function repeats(header: Buffer, bytes: Buffer, start: number, end: number): boolean {
  const from = end - header.length;
  const hasMark = from === start + BOM.length && bytes[start] === BOM[0];
  if (!(from === start || hasMark) || bytes[from] !== header[0]) return false;
  return header.compare(bytes, from, end) === 0 && (!hasMark || BOM.compare(bytes, start, from) === 0);
}
