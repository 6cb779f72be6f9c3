export const LSN = /^[0-9A-F]{1,8}\/[0-9A-F]{1,8}$/i;

/** A log position as Postgres writes it, from its eight bytes. */
export function readLsn(bytes: Buffer, at: number): string {
  return `${bytes.readUInt32BE(at).toString(16)}/${bytes.readUInt32BE(at + 4).toString(16)}`.toUpperCase();
}

function halvesOf(lsn: string): [high: number, low: number] {
  return [Number.parseInt(lsn, 16), Number.parseInt(lsn.slice(lsn.indexOf('/') + 1), 16)];
}

export function writeLsn(bytes: Buffer, at: number, lsn: string): void {
  const [high, low] = halvesOf(lsn);
  bytes.writeUInt32BE(high, at);
  bytes.writeUInt32BE(low, at + 4);
}

/** It runs for each transaction. Two positions in capitals nearly always have the same width, and then sort as text. */
export function compareLsn(first: string, second: string): number {
  if (first.length !== second.length || first.indexOf('/') !== second.indexOf('/'))
    return bytesPast(first, second);
  return first === second ? 0 : first < second ? -1 : 1;
}

/** The bytes of log by which the first is past the second. */
export function bytesPast(first: string, second: string): number {
  const [one, other] = [halvesOf(first), halvesOf(second)];
  return (one[0] - other[0]) * 2 ** 32 + (one[1] - other[1]);
}
