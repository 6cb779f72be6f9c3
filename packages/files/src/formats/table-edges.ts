// Where a table starts and ends, in a sheet or in a CSV file that was saved from one.

/** The text of a line's cells, of which the empty ones are ''. */
export type Line = readonly string[];

/** How far a title, or notes below the table, may reach. */
export const MOST_NOTE_LINES = 20;
/** How many lines `headerIndex` wants to see. */
export const LINES_TO_SEE = MOST_NOTE_LINES + 5;

const NUMBER_OR_DATE = /^[-+\p{Sc}]?\s?\d[\d\s.,:/TZ+-]*[%\p{Sc}]?$/u;
const YEAR = /^(19|20)\d\d$/;
const PHRASE = /\p{L}\S*\s+\S|\S\s+\S*\p{L}/u;
const SENTENCE = /^[*#(\u00a9]|^\p{L}+:\s|\s.+\s.+\.$/u;
const TOTAL = /^(grand )?totals?:?$/i;

export function isValueLike(cell: string): boolean {
  return NUMBER_OR_DATE.test(cell.trim());
}

export function filledIn(line: Line): string[] {
  return line.filter((cell) => cell.trim() !== '');
}

/** The line that is the header: one below a title if the lines leave no doubt of that, or else the first with a cell. */
export function headerIndex(lines: readonly Line[]): number {
  const filled = lines.map(filledIn);
  const first = filled.findIndex((cells) => cells.length > 0);
  let widest = filled[first]?.length ?? 0;
  let found = Math.max(first, 0);
  for (let index = first + 1; index < Math.min(lines.length, MOST_NOTE_LINES + 1); index++) {
    if (filled[index]!.length <= widest) continue;
    // Labels with their values may stand below a title, so a wider line further down still counts.
    if (isBelowTitle(lines, filled, index)) found = index;
    widest = filled[index]!.length;
  }
  return found;
}

function isBelowTitle(lines: readonly Line[], filled: readonly string[][], index: number): boolean {
  const names = filled[index]!;
  const above = filled.slice(0, index).filter((cells) => cells.length > 0);
  const next = lines.slice(index + 1).find((line) => filledIn(line).length > 0) ?? [];
  const isSetApart = filled[index - 1]!.length === 0;
  const isName = (cell: string): boolean => !isValueLike(cell) || YEAR.test(cell) || isSetApart;
  // Only an index column may lack a name.
  if (isValueLike(names[0]!) || !names.every(isName) || filledIn(next).length > names.length + 1)
    return false;
  const hasValuesBelow = lines[index]!.some(
    (name, column) => name !== '' && !isValueLike(name) && isValueLike(next[column] ?? ''),
  );
  // `,0` is the header that pandas gives a series.
  const isIndexed =
    index === 1 && lines[0]!.findIndex(Boolean) === 1 && lines[1]![0] !== '' && names.length === 2;
  if (isIndexed) return false;
  const labels = above.filter((cells) => cells.length > 1).map(([label]) => label!.trim());
  if (labels.length > 0) {
    const areMarked = labels.every((label) => /^#|:$/.test(label));
    return areMarked ? isSetApart || hasValuesBelow : isSetApart && hasValuesBelow;
  }
  // A list of `Smith, John` is one column, and so is one of `a|b|c`.
  const isPadded = lines.slice(0, index).some((line) => line.length > 1);
  const isWorded = above.some(([title]) => PHRASE.test(title!)) && !names[1]!.startsWith(' ');
  // Over rows of one cell, a wider line may as well be the first of a list, with remarks beside it.
  const widths = filled.slice(index + 1).map((cells) => cells.length);
  const isList = Math.max(...widths) === 1;
  return isSetApart || hasValuesBelow || (names.length > 2 && !isList && (isPadded || isWorded));
}

/** One of the lines at the end of a table that are no ordinary record. */
export interface LastLine {
  /** Of its first filled cell; '' for an empty line. */
  readonly text: string;
  /** It has a number or a date besides. */
  readonly hasValues: boolean;
  /** A blank line comes before it. */
  readonly isSetApart: boolean;
  /** It lacks cells, so it could not be a record. */
  readonly isShort: boolean;
}

/** `firstCell` is that of the table's first record. If that is a total too, totals are the records. */
export function isTotal(text: string, firstCell: string): boolean {
  return TOTAL.test(text.trim()) && !TOTAL.test(firstCell.trim());
}

/** How many of a table's last lines are records, and whether the next might be one too. */
export function recordsAmong(
  lines: readonly LastLine[],
  firstCell: string,
): { readonly count: number; readonly isInDoubt: boolean } {
  let count = 0;
  for (const [index, line] of lines.entries()) {
    if (line.text === '') continue;
    const verdict = judge(line, line.isSetApart || index > count, firstCell);
    if (verdict !== 'record') return { count, isInDoubt: verdict === 'doubt' };
    count = index + 1;
  }
  return { count, isInDoubt: false };
}

function judge(
  { text, isShort, hasValues }: LastLine,
  isSetApart: boolean,
  firstCell: string,
): 'record' | 'note' | 'doubt' {
  if (isTotal(text, firstCell)) {
    if (isValueLike(firstCell) || isSetApart || /^grand|:$/i.test(text.trim())) return 'note';
    // Under names it could be one more of them. Taken for one, a sum would count each row twice.
    return hasValues ? 'doubt' : 'record';
  }
  const isUnderValues = isValueLike(firstCell) && !isValueLike(text);
  if (isSetApart && isUnderValues) return 'note';
  if (!PHRASE.test(text) || isValueLike(text)) return 'record';
  if (!SENTENCE.test(text)) {
    if (isShort && (isSetApart || isUnderValues)) return 'note';
    return isSetApart ? 'doubt' : 'record';
  }
  if (isSetApart || isUnderValues) return 'note';
  if (SENTENCE.test(firstCell)) return 'record';
  return isShort ? 'note' : 'doubt';
}

export const FOOTER_WARNING =
  'passing over the empty rows, totals or notes below the table. To read them as records, set skip_footer: 0.';
export const FOOTER_PROBLEM = 'the rest of the file may be records, or totals or notes below the table';
export const FOOTER_HINT =
  'Set skip_footer to the number of lines below the table, or to 0 if they are records.';
