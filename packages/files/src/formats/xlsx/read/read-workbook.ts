import type { Batch, ReadOptions } from '@faucet/core';
import { badFile, damaged } from '../../../bytes/file-errors.ts';
import type { InputFile } from '../../../location.ts';
import { openOnDisk } from '../../../temp-file.ts';
import type { Warn } from '../../text-reader.ts';
import type { ExcelReadSettings } from '../options.ts';
import { chooseSheet, contentsOf } from './contents.ts';
import { mergesOf } from './merges.ts';
import { spellersOf } from './number-formats.ts';
import { stretchesOf } from './parts.ts';
import { SheetRows } from './sheet-rows.ts';
import { RECALCULATE, SheetTable } from './sheet-table.ts';
import { SharedStrings } from './strings.ts';

/** The batches of one sheet, the first of which has no rows. Only the workbook's shared text is held in memory. */
export async function* readWorkbook(
  file: InputFile,
  settings: ExcelReadSettings,
  warn: Warn,
  signal: AbortSignal,
  reject: ReadOptions['reject'],
): AsyncGenerator<Batch> {
  const { name } = file;
  const input = await openOnDisk(file, 'A workbook', signal);
  try {
    const contents = await contentsOf(input);
    const sheet = await chooseSheet(name, contents.sheets, settings.sheet, warn);
    const [strings, spellers, merges] = await Promise.all([
      SharedStrings.read(name, contents.strings),
      spellersOf(contents.styles, contents.epoch),
      mergesOf(sheet.part, signal),
    ]);
    const repeated = settings.merged_cells === 'repeat' ? merges : new Map();
    const rows = new SheetRows({ strings, spellers }, repeated, settings.null_values);
    const table = new SheetTable(name, settings, merges, warn, reject);
    for await (const tags of stretchesOf(sheet.part, 'row')) {
      signal.throwIfAborted();
      yield* table.add(rows.parse(tags), false);
    }
    // A library that cannot work formulas out may save a 0 for each.
    if (contents.isUncalculated && rows.formulas > 0 && rows.formulas === rows.formulasSavedAsZero)
      throw badFile(name, 'its formulas were never worked out, and all have 0 saved', RECALCULATE);
    yield* table.add([], true);
    if (rows.firstError !== undefined)
      warn(
        `${name} row ${rows.firstError}`,
        'an error such as #N/A is read as its text. For null, list it in excel.null_values.',
      );
  } catch (thrown) {
    signal.throwIfAborted();
    throw damaged(name, 'the workbook', thrown);
  } finally {
    await input.close?.();
  }
}
