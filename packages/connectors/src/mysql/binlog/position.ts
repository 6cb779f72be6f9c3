/** A place in the binary log. */
export interface Position {
  readonly file: string;
  readonly offset: number;
  /** When the file was begun, in seconds since 1970. A log that is reset uses its files' names again. */
  readonly began?: number;
  /** Where the oldest XA transaction starts that is prepared here, and whose rows count only if it commits later. */
  readonly prepared?: Position;
}

const XA_MARK = ' xa ';

/** Such as `binlog.000007:1543@1767225600`. */
export function spellPosition({ file, offset, began, prepared }: Position): string {
  const place = `${file}:${offset}${began === undefined ? '' : `@${began}`}`;
  return prepared === undefined ? place : place + XA_MARK + spellPosition(prepared);
}

export function parsePosition(text: string): Position {
  const [place = '', prepared] = text.split(XA_MARK);
  const [, file = '', offset, began] = /^(.*):(\d+)(?:@(\d+))?$/s.exec(place) ?? [];
  return {
    file,
    offset: Number(offset),
    began: began === undefined ? undefined : Number(began),
    prepared: prepared === undefined ? undefined : parsePosition(prepared),
  };
}

const numberOf = (file: string): number => Number(file.slice(file.lastIndexOf('.') + 1));

export function comparePositions(first: Position, second: Position): number {
  if (first.file === second.file) return first.offset - second.offset;
  return numberOf(first.file) - numberOf(second.file);
}
