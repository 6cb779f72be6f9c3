import { parseMoment, spellFraction, withoutEndZeros } from '@faucet/core';

const USUAL =
  /^\d{4}-(?:0[1-9]|1[0-2])-(?:0[1-9]|[12]\d|3[01])[T ](?:[01]\d|2[0-3]):[0-5]\d:[0-5]\d(?:\.\d+)?(?:Z|[+-](?:[01]\d|2[0-3]):[0-5]\d)$/;
const DATE_END = 10;
const SECONDS_END = 19;
const OFFSET_LENGTH = 6;

/**
 * What `spellTimestamp` would give for the usual RFC 3339 text, cut from the text itself, which is several
 * times faster than taking it apart. Undefined for any other text, valid or not.
 */
export function respellUsualTimestamp(text: string): string | undefined {
  if (!USUAL.test(text)) return undefined;
  const isInEveryMonth = text[8]! < '2' || (text[8] === '2' && text[9] !== '9');
  if (!isInEveryMonth && parseMoment(text) === undefined) return undefined;
  const zoneStart = text.length - (text.endsWith('Z') ? 1 : OFFSET_LENGTH);
  const fraction = spellFraction(withoutEndZeros(text.slice(SECONDS_END + 1, zoneStart)));
  const isZeroOffset = text.endsWith('00:00');
  if (text[DATE_END] === 'T' && !isZeroOffset && fraction.length === zoneStart - SECONDS_END) return text;
  const zone = isZeroOffset ? 'Z' : text.slice(zoneStart);
  return `${text.slice(0, DATE_END)}T${text.slice(DATE_END + 1, SECONDS_END)}${fraction}${zone}`;
}
