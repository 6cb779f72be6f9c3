import { Ascii, type Option, type OptionFault, option, quoted } from '@faucet/core';

export const COMMON_DELIMITERS: readonly number[] = [...Buffer.from(',;\t|')];

/** The quote of a file that has none: no UTF-8 text has this byte. */
const NO_QUOTE = 0xff;

export type CharacterSetting = string | number;

export function characterOption(description: string): Option<CharacterSetting> {
  return option.either(description, option.string(), option.integer('', { minimum: 1, maximum: 127 }));
}

/** A character, its byte number (also as text, from a token), or `\t` as single-quoted YAML leaves it. */
export function byteOf(setting: CharacterSetting): number {
  if (typeof setting === 'number' || /^\d+$/.test(setting)) return Number(setting);
  if (setting === '\\t') return Ascii.Tab;
  return setting.length === 1 ? setting.charCodeAt(0) : Number.NaN;
}

export function quoteOf(setting: CharacterSetting): number {
  return setting === 'none' ? NO_QUOTE : byteOf(setting);
}

export function checkDialect(
  delimiter: CharacterSetting | undefined,
  quote: CharacterSetting,
  escaper?: CharacterSetting,
): OptionFault[] {
  const faults: OptionFault[] = [];
  for (const [key, setting] of Object.entries({ delimiter, quote, escape: escaper })) {
    if (key === 'quote' && setting === 'none') continue;
    const byte = byteOf(setting ?? ',');
    if (byte > 0 && byte < 128 && byte !== Ascii.LineFeed && byte !== Ascii.Return) continue;
    faults.push({
      path: [key],
      message: 'must be one ASCII character that is not a line break',
      hint: 'A tab is "\\t".',
    });
  }
  if (delimiter !== undefined && byteOf(delimiter) === byteOf(quote)) {
    faults.push({ path: ['delimiter'], message: 'must differ from the quote' });
  }
  if (escaper !== undefined && [delimiter ?? ',', quote].map(byteOf).includes(byteOf(escaper))) {
    const hint = 'A quote that is written twice needs no escape key.';
    faults.push({ path: ['escape'], message: 'must differ from the delimiter and the quote', hint });
  }
  return faults;
}

export function showByte(byte: number): string {
  return quoted(String.fromCharCode(byte));
}
