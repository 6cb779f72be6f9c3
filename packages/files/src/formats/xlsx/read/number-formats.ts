// A cell's format is all that tells a date, or a code with leading zeros, from any other number.

import type { ZipEntry } from '../../../zip.ts';
import { dateText, timeText } from '../../spelling.ts';
import { daysSince1970, type Epoch, MS_IN_DAY } from '../serial-dates.ts';
import { tagsOf } from './parts.ts';

/** The text that a number stands for, or undefined if it is only a number. */
export type Speller = (number: number) => string | undefined;

/** The formats that a workbook names only by number. Those of East Asia and Thailand differ by locale. */
const BUILT_IN: readonly (readonly [first: number, last: number, code: string])[] = [
  [14, 17, 'd'],
  [18, 21, 'h'],
  [22, 22, 'd h'],
  [27, 31, 'd'],
  [32, 35, 'h'],
  [36, 36, 'd'],
  [45, 47, 'h'],
  [50, 58, 'd'],
  [71, 74, 'd'],
  [75, 76, 'h'],
  [77, 77, 'd h'],
  [78, 80, 'h'],
  [81, 81, 'd'],
];
const ELAPSED_ID = 46;
/** Quoted text, an escaped character, padding, and what is in brackets unless it is elapsed time. */
const LITERALS = /"[^"]*"|[\\_*].|\[(?![hms]+\])[^\]]*\]/gi;

/** By a cell's style number. */
export async function spellersOf(
  styles: ZipEntry | undefined,
  epoch: Epoch,
): Promise<(Speller | undefined)[]> {
  const codes = new Map<number, string>([[ELAPSED_ID, '[h]']]);
  const spellers: (Speller | undefined)[] = [];
  let list: 'numFmts' | 'cellXfs' | undefined;
  for await (const tag of tagsOf(styles)) {
    const name = (['numFmts', 'cellXfs'] as const).find((each) => tag.is(each));
    if (name !== undefined) list = tag.isClosing || tag.isEmpty ? undefined : name;
    const id = Number(tag.attribute('numFmtId') ?? 0);
    if (list === 'numFmts' && tag.opens('numFmt')) codes.set(id, tag.attribute('formatCode') ?? '');
    if (list !== 'cellXfs' || !tag.opens('xf')) continue;
    const code = codes.get(id) ?? BUILT_IN.find(([first, last]) => id >= first && id <= last)?.[2];
    spellers.push(code === undefined ? undefined : spellerOf(code, epoch));
  }
  return spellers;
}

function spellerOf(code: string, epoch: Epoch): Speller | undefined {
  const [tokens = ''] = code.replace(LITERALS, '').toLowerCase().split(';');
  if (tokens.includes('[')) return (number) => elapsedText(Math.round(number * MS_IN_DAY));
  const hasTime = /[hs]/.test(tokens);
  const hasDate = /[dy]/.test(tokens) || (!hasTime && tokens.includes('m'));
  if (!hasDate && !hasTime) return codeSpeller(code);
  const zone = code.includes('"UTC"') ? 'Z' : '';
  return (number) => {
    // A double cannot tell much finer times in this century.
    const ms = Math.round(number * MS_IN_DAY);
    if (!hasDate && ms >= 0 && ms < MS_IN_DAY) return timeText(ms, 3);
    const days = daysSince1970(Math.floor(ms / MS_IN_DAY), epoch);
    if (days === undefined) return undefined;
    const time = ms % MS_IN_DAY;
    return hasTime || time > 0 ? `${dateText(days)}T${timeText(time, 3)}${zone}` : dateText(days);
  };
}

function elapsedText(ms: number): string {
  const rest = timeText(Math.abs(ms) % 3_600_000, 3).slice(2);
  return `${ms < 0 ? '-' : ''}${String(Math.floor(Math.abs(ms) / 3_600_000)).padStart(2, '0')}${rest}`;
}

/** For `00000` and `000-00-0000`: the number as it is shown. */
function codeSpeller(code: string): Speller | undefined {
  const [first = ''] = code.split(';');
  const pattern = first.replace(/[\\"]/g, '');
  if (!/^0[0 -]*0$/.test(pattern)) return undefined;
  const width = pattern.replace(/[ -]/g, '').length;
  return (number) => {
    if (!Number.isSafeInteger(number) || number < 0) return undefined;
    const digits = String(number).padStart(width, '0');
    let at = digits.length - width;
    return digits.slice(0, at) + pattern.replaceAll('0', () => digits[at++]!);
  };
}
