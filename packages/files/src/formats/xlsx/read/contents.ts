// What a workbook has, and which of its sheets to read.

import { posix } from 'node:path';
import { didYouMean, FaucetError, quoted } from '@faucet/core';
import { badFile } from '../../../bytes/file-errors.ts';
import type { RangeInput } from '../../../location.ts';
import { type ZipEntry, zipEntries } from '../../../zip.ts';
import type { Warn } from '../../text-reader.ts';
import type { Epoch } from '../serial-dates.ts';
import { stretchesOf, tagsOf } from './parts.ts';

const SAVE_AS = 'Save it as an Excel workbook (.xlsx) with no password.';
const ZIP_SIGNATURE = 'PK';
const OLD_OFFICE_SIGNATURE = '\xd0\xcf';

interface Sheet {
  readonly name: string;
  readonly isHidden: boolean;
  readonly part: ZipEntry;
}

export interface Contents {
  readonly sheets: readonly Sheet[];
  readonly strings: ZipEntry | undefined;
  readonly styles: ZipEntry | undefined;
  readonly epoch: Epoch;
  /** The program that wrote it asks for its formulas to be worked out when it is opened. */
  readonly isUncalculated: boolean;
}

export async function contentsOf(input: RangeInput): Promise<Contents> {
  const start = Buffer.from(await input.read(0, Math.min(input.size, 2))).toString('latin1');
  if (start === OLD_OFFICE_SIGNATURE)
    throw badFile(input.name, 'it is an old .xls file, or has a password', SAVE_AS);
  if (start !== ZIP_SIGNATURE)
    throw badFile(input.name, 'it is not an xlsx workbook', `If it is text, set format: csv. ${SAVE_AS}`);
  const parts = new Map((await zipEntries(input)).map((entry) => [entry.path.toLowerCase(), entry]));

  /** The parts that a part refers to, under their ids and under their types. */
  async function relatedTo(path: string): Promise<Map<string, ZipEntry>> {
    const related = new Map<string, ZipEntry>();
    const folder = posix.dirname(path);
    for await (const tag of tagsOf(parts.get(posix.join(folder, '_rels', `${posix.basename(path)}.rels`)))) {
      const target = posix.resolve('/', folder, tag.attribute('Target') ?? '');
      const part = parts.get(target.slice(1).toLowerCase());
      const type = posix.basename(tag.attribute('Type') ?? '');
      if (part !== undefined) related.set(tag.attribute('Id') ?? '', part).set(`/${type}`, part);
    }
    return related;
  }

  const workbook = (await relatedTo('')).get('/officeDocument');
  if (!workbook?.path.endsWith('.xml')) throw badFile(input.name, 'it is not an xlsx workbook', SAVE_AS);
  const related = await relatedTo(workbook.path.toLowerCase());
  const sheets: Sheet[] = [];
  let [is1904, isUncalculated] = [false, false];
  for await (const tag of tagsOf(workbook)) {
    const isSet = (name: string): boolean => /^(1|true)$/.test(tag.attribute(name) ?? '');
    is1904 ||= isSet('date1904');
    isUncalculated ||= isSet('fullCalcOnLoad');
    if (!tag.opens('sheet')) continue;
    const part = related.get(tag.attribute('id') ?? '');
    if (part === undefined) throw new Error('It lacks one of its sheets.');
    sheets.push({
      name: tag.attribute('name') ?? '',
      isHidden: /hidden/i.test(tag.attribute('state') ?? ''),
      part,
    });
  }
  if (sheets.length === 0) throw badFile(input.name, 'it has no sheet', SAVE_AS);
  const [strings, styles] = [related.get('/sharedStrings'), related.get('/styles')];
  return { sheets, strings, styles, epoch: is1904 ? 1904 : 1900, isUncalculated };
}

export async function chooseSheet(
  file: string,
  sheets: readonly Sheet[],
  wanted: string | number | undefined,
  warn: Warn,
): Promise<Sheet> {
  const listed = (some: readonly Sheet[]): string => some.map(({ name }) => quoted(name)).join(', ');
  if (wanted !== undefined) {
    const named = sheets.find(({ name }) => name.toLowerCase() === String(wanted).toLowerCase());
    const sheet = named ?? (/^\d+$/.test(String(wanted)) ? sheets[Number(wanted)] : undefined);
    if (sheet !== undefined) return sheet;
    const slip = didYouMean(
      String(wanted),
      sheets.map(({ name }) => name),
    );
    throw new FaucetError('NOT_FOUND', `${file} has no sheet ${quoted(String(wanted))}`, {
      hint: slip ?? `Its sheets are ${listed(sheets)}.`,
    });
  }
  if (sheets.length === 1) return sheets[0]!;
  const filled: Sheet[] = [];
  for (const sheet of sheets) if (await hasData(sheet.part)) filled.push(sheet);
  const visible = filled.filter(({ isHidden }) => !isHidden);
  const choices = visible.length > 0 ? visible : filled;
  if (choices.length > 1)
    throw new FaucetError('BAD_INPUT', `${file} has several sheets with data: ${listed(filled)}`, {
      hint: 'Name one with excel.sheet.',
    });
  const hidden = filled.filter((sheet) => sheet !== choices[0]);
  if (hidden.length > 0) warn(file, `passing over hidden sheets: ${listed(hidden)}`);
  return choices[0] ?? sheets[0]!;
}

async function hasData(sheet: ZipEntry): Promise<boolean> {
  for await (const tags of stretchesOf(sheet, 'row'))
    while (tags.next())
      if (!tags.isEmpty && (tags.opens('v') || tags.opens('t') || tags.opens('f'))) return true;
  return false;
}
