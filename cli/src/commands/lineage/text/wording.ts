import { sep } from 'node:path';
import { counted } from '@faucet/core';
import {
  type Check,
  type CodeLocation,
  type Owner,
  type Place,
  type Run,
  type RunDataset,
  visible,
} from '@faucet/graph';

/** One long name must not widen every row. */
const WIDEST_PADDING = 60;
/** The longest first, each with its length in minutes. */
const AGE_UNITS = [
  ['day', 1440],
  ['hour', 60],
  ['minute', 1],
] as const;

/** A dataset's id; a file under this folder goes by its path from here. */
export function labelOf(dataset: string): string {
  const here = `file:${process.cwd()}${sep}`;
  return dataset.startsWith(here) ? dataset.slice(here.length) : dataset;
}

export function placeText({ dataset, column }: Place): string {
  return column === undefined ? labelOf(dataset) : `${labelOf(dataset)} [${column}]`;
}

export function ownersText(owners: readonly Owner[]): string {
  return owners.map(({ name }) => name).join(', ');
}

export function checkText({ assertion, name, column }: Check): string {
  if (name !== undefined && column !== undefined && name.includes(column)) return name;
  return column === undefined ? (name ?? assertion) : `${name ?? assertion} on ${column}`;
}

export function firstLine(text: string): string {
  return text.trim().split(/\r?\n/, 1)[0]!;
}

export function timeText(time: string): string {
  return time.replace(/\.\d+Z$/, 'Z');
}

/** In the longest unit that measures it exactly. */
export function spanText(seconds: number): string {
  const unit = AGE_UNITS.find(([, length]) => seconds % (length * 60) === 0);
  return unit === undefined ? counted(seconds, 'second') : counted(seconds / 60 / unit[1], unit[0]);
}

export function withAge(time: string, now: number): string {
  const minutes = (now - Date.parse(time)) / 60_000;
  const unit = AGE_UNITS.find(([, length]) => minutes >= length);
  if (unit === undefined) return minutes > -1 ? `${timeText(time)} (just now)` : timeText(time);
  return `${timeText(time)} (${counted(Math.floor(minutes / unit[1]), unit[0])} ago)`;
}

/** A heading with its lines indented, after a blank line; nothing when there are none. */
export function section(heading: string, lines: readonly string[]): string[] {
  return lines.length === 0 ? [] : ['', heading, ...lines.map((line) => `  ${line}`)];
}

/** Rows with their cells lined up. */
export function aligned(rows: readonly (readonly string[])[]): string[] {
  const shown = rows.map((row) => row.map(visible));
  const widths = shown[0]?.map((_, at) => shown.reduce((most, row) => Math.max(most, row[at]!.length), 0));
  return shown.map((row) =>
    row
      .map((cell, at) => cell.padEnd(Math.min(widths![at]!, WIDEST_PADDING)))
      .join('  ')
      .trimEnd(),
  );
}

function asText(lines: readonly string[]): string {
  return lines.map((line) => `${visible(line)}\n`).join('');
}

/** `visible` writes JSON's own escapes, so the JSON keeps its values. */
export function jsonText(answer: unknown): string {
  return asText(JSON.stringify(answer, null, 2).split('\n'));
}

/** The one way in which a query prints, so that no name from an event reaches the terminal raw. */
export function printAnswer<Answer>(
  answer: Answer,
  json: boolean | undefined,
  linesOf: (answer: Answer) => readonly string[],
): void {
  process.stdout.write(json ? jsonText(answer) : asText(linesOf(answer)));
}

export function nominalText({ start, end }: NonNullable<Run['nominalTime']>): string {
  return end === undefined ? timeText(start) : `${timeText(start)} to ${timeText(end)}`;
}

export function codeText({ url, path, version }: CodeLocation): string {
  return `${path === undefined ? '' : `${path} in `}${url}${version === undefined ? '' : `, commit ${version}`}`;
}

/** As much as is known of how much a run read or wrote. */
export function extentText({ rows, bytes, fileCount }: RunDataset): string[] {
  const amounts = [
    [rows, 'row'],
    [bytes, 'byte'],
    [fileCount, 'file'],
  ] as const;
  return amounts.flatMap(([count, noun]) => (count === undefined ? [] : counted(count, noun)));
}
