import {
  Ascii,
  BY_VALUE,
  type CellCopier,
  type CellEncoding,
  copyVerbatim,
  isDigit,
  type TypeKind,
} from '@faucet/core';
import { byteSet, copyEscaped, escapeTable, inQuotes } from '@faucet/files/bytes/copiers.ts';
import { unescapeCopyText } from '@faucet/files/bytes/copy-text.ts';
import { copyPlainRun } from '@faucet/files/bytes/word-search.ts';
import { valueFromText } from './from-text.ts';
import { JSONB_OID, MONEY_OID, type PostgresType } from './types.ts';

const TRUE_WORD = Buffer.from('true').readInt32LE();
const FALS_WORD = Buffer.from('fals').readInt32LE();
const BACKSLASH_BY_VALUE = escapeTable({}, [Ascii.Backslash]);
const DATE_LENGTH = '2000-01-01'.length;
const UTC_OFFSET_LENGTH = '+00'.length;
/** The escapes that COPY and JSON spell alike. */
const SHARED_ESCAPES = byteSet(...Buffer.from('\\bfnrt'));

function isNull(bytes: Buffer, start: number, end: number): boolean {
  return end - start === 2 && bytes[start] === Ascii.Backslash && bytes[start + 1] === Ascii.UpperN;
}

const unescaped: CellCopier = (target, to, source, start, end) =>
  copyEscaped(target, to, source, start, end, BACKSLASH_BY_VALUE, false);

// Null, NaN and the infinities end in a letter.
const number: CellCopier = (target, to, source, start, end) =>
  end > start && isDigit(source.getUint8(end - 1)) ? copyVerbatim(target, to, source, start, end) : BY_VALUE;

const boolean: CellCopier = (target, to, source, start, end) => {
  if (end - start !== 1) return BY_VALUE;
  const isTrue = source.getUint8(start) === Ascii.LowerT;
  target.setInt32(to, isTrue ? TRUE_WORD : FALS_WORD, true);
  target.setUint8(to + 4, Ascii.LowerE);
  return to + (isTrue ? 4 : 5);
};

/** For the years 0001 to 9999. */
function copyAsIso(
  target: DataView,
  to: number,
  source: DataView,
  start: number,
  end: number,
  hasZone: boolean,
): number {
  if (end - start < DATE_LENGTH) return BY_VALUE;
  if (!isDigit(source.getUint8(end - 1)) || source.getUint8(start + 4) !== Ascii.Minus) return BY_VALUE;
  const copiedTo = copyVerbatim(target, to, source, start, hasZone ? end - UTC_OFFSET_LENGTH : end);
  // Where either letter does not belong, it lands past the end.
  target.setUint8(to + DATE_LENGTH, Ascii.UpperT);
  target.setUint8(copiedTo, Ascii.UpperZ);
  return hasZone ? copiedTo + 1 : copiedTo;
}

const jsonString: CellCopier = (target, first, source, start, end) => {
  let at = copyPlainRun(target, first + 1, source, start, end);
  let to = first + 1 + at - start;
  for (; at < end; at++) {
    let byte = source.getUint8(at);
    if (byte < Ascii.Space) return BY_VALUE;
    if (byte === Ascii.Backslash || byte === Ascii.Quote) target.setUint8(to++, Ascii.Backslash);
    if (byte === Ascii.Backslash) {
      byte = source.getUint8(++at);
      if (SHARED_ESCAPES[byte] === 0) return BY_VALUE;
    }
    target.setUint8(to++, byte);
  }
  return inQuotes(target, first, to);
};

/** jsonb is copied without the spaces that Postgres adds; json keeps those that its author wrote. */
function documentCopier(dropsSpaces: boolean): CellCopier {
  return (target, first, source, start, end) => {
    let to = first;
    let keepsSpace = !dropsSpaces;
    for (let at = start; at < end; at++) {
      const byte = source.getUint8(at);
      if (byte === Ascii.Backslash) {
        // Anything but JSON's own backslash is null, or a line break between tokens.
        if (source.getUint8(++at) !== Ascii.Backslash) return BY_VALUE;
        target.setUint8(to++, byte);
        at += source.getUint8(at + 1) === Ascii.Backslash ? 2 : 1;
        target.setUint8(to++, source.getUint8(at));
      } else if (byte !== Ascii.Space || keepsSpace) {
        if (byte === Ascii.Quote && dropsSpaces) keepsSpace = !keepsSpace;
        target.setUint8(to++, byte);
      }
    }
    return to;
  };
}

type Copiers = CellEncoding['copiers'];

function temporalCopiers(hasZone: boolean): Copiers {
  return {
    text: (target, to, source, start, end) => copyAsIso(target, to, source, start, end, hasZone),
    json: (target, to, source, start, end) =>
      inQuotes(target, to, copyAsIso(target, to + 1, source, start, end, hasZone)),
  };
}

const COPIERS: Partial<Record<TypeKind, Copiers>> = {
  text: { json: jsonString, text: unescaped },
  time: { json: jsonString, text: unescaped },
  boolean: { json: boolean, text: boolean },
  integer: { json: number, text: number },
  decimal: { json: number, text: number },
  float: { json: number, text: number },
  date: temporalCopiers(false),
  timestamp: temporalCopiers(false),
  timestamptz: temporalCopiers(true),
};

/** How the raw cells of a column of COPY text are read, and copied to other formats. */
export function copyEncoding(type: PostgresType): CellEncoding {
  const copiers =
    type.kind === 'json'
      ? { json: documentCopier(type.oid === JSONB_OID), copyJson: copyVerbatim }
      : type.oid !== MONEY_OID && COPIERS[type.kind];
  return {
    decode: (bytes, start, end) =>
      isNull(bytes, start, end)
        ? null
        : valueFromText(unescapeCopyText(bytes.toString('utf8', start, end)), type),
    // This is Postgres's spelling and not the value's, so the sink asks for it only between like types.
    copiers: { ...copiers, copyText: copyVerbatim },
    isSqlNull: type.kind === 'json' ? isNull : undefined,
  };
}
