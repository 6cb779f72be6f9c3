// DuckDB's JSON is a little more than JSON: it allows NaN, the infinities and a comma after the last item.
import { Ascii, BY_VALUE, type CellCopier, parseJson, tryParseJson, type Value } from '@faucet/core';
import { byteSet } from '@faucet/files/bytes/copiers.ts';

const STRING_OR_EXTRA = /"[^"\\]*(?:\\.[^"\\]*)*"|,(?=\s*[\]}])|-?(?:nan|inf(?:inity)?)/gi;
/** Outside a string, all that a document may hold but for the words true, false and null. */
const STRUCTURE = byteSet(...Buffer.from('{}[]:,"+-.0123456789eE'));
const WORDS = ['true', 'fals', 'null'].map((word) => Buffer.from(word).readInt32LE());

/** The numbers that JSON lacks become strings, as in a numeric field. */
export function documentOf(text: string): Value {
  const value = tryParseJson(text);
  if (value !== undefined) return value;
  return parseJson(
    text.replace(STRING_OR_EXTRA, (token) => {
      if (token.startsWith('"')) return token;
      return token === ','
        ? ''
        : /nan/i.test(token)
          ? '"NaN"'
          : `"${token.startsWith('-') ? '-' : ''}Infinity"`;
    }),
  );
}

/** Copies a document that DuckDB has found valid, without its white space. Escapes that have another spelling go by value. */
export const copyDocument: CellCopier = (target, first, source, start, end) => {
  let to = first;
  let inString = false;
  for (let at = start; at < end; at++) {
    let byte = source.getUint8(at);
    if (byte === Ascii.Quote) inString = !inString;
    else if (inString) {
      if (byte === Ascii.Backslash) {
        target.setUint8(to++, byte);
        byte = source.getUint8(++at);
        if (byte === Ascii.LowerU || byte === Ascii.Slash) return BY_VALUE;
      }
    } else if (byte <= Ascii.Space) continue;
    else if (STRUCTURE[byte] === 0) {
      const word = source.getInt32(at, true);
      if (!WORDS.includes(word)) return BY_VALUE;
      target.setInt32(to, word, true);
      to += 4;
      at += 3;
      continue;
    } else if (
      (byte === Ascii.CloseBrace || byte === Ascii.CloseBracket) &&
      target.getUint8(to - 1) === Ascii.Comma
    )
      return BY_VALUE;
    target.setUint8(to++, byte);
  }
  return to === first ? BY_VALUE : to;
};
