import { type Bookmark, builtIn, checkParsedSize, FaucetError, quoted } from '@faucet/core';
import { parseSharingTexts } from './long-texts.ts';
import type { Subject } from './subject.ts';

export const STATE_FORMAT = 2;
/** Leaves room for a file name, in which each `:` takes three characters. */
const LONGEST_KEY = 200;

/** A parent's record for which some of its child rows have yet to succeed. */
export interface PendingRecord {
  readonly id: string;
  /** A JSON object of the values that the children take, by path. As text, it keeps every digit. Encrypted if one is tagged. */
  readonly values: string;
  readonly rows: readonly string[];
}

/** What a mirror has loaded into one table. */
export interface LoadedTable {
  /** A digest of the config that it was copied under. */
  readonly recipe: string;
  /** Its name in the target, if that is not the last part of the source's. */
  readonly target?: string;
  readonly has_rows: boolean;
  /** Set under `deletes: soft`, with the source's columns that its deleted rows may have unmasked. */
  readonly soft?: { readonly clear: readonly string[] };
}

/** A bookmark as it is stored. Format 1 has only the first four keys. */
export interface SavedState {
  readonly format: 1 | typeof STATE_FORMAT;
  /** Null after a full refresh that read nothing. */
  readonly bookmark: Bookmark | null;
  /** Later than that of the state that it follows, whatever the clocks say. */
  readonly updated_at: string;
  /** The table or file whose rows it was committed with. Unset if only the state store has it. */
  readonly table?: string;
  readonly of?: Subject;
  /** The target has rows that were loaded under it. */
  readonly has_rows?: boolean;
  /** The target had lost all that was loaded into it up to this time, also under other keys. */
  readonly emptied_at?: string;
  /** A run that reads its source whole has replaced the target's rows since. */
  readonly is_reloaded?: boolean;
  /** A mirror's tables, by the source's names. */
  readonly tables?: Readonly<Record<string, LoadedTable>>;
  readonly pending?: readonly PendingRecord[];
  /** The rows that run for its records, and for theirs, by id. */
  readonly children?: Readonly<Record<string, { readonly of: string; readonly has_rows: boolean }>>;
}

function keyPart(text: string): string {
  return text.replace(/[^A-Za-z0-9_:.-]+|^\./gu, (run) =>
    Buffer.from(run).toString('hex').toUpperCase().replace(/../g, '%$&'),
  );
}

/** `<name>::<row id>[@<variant>][::<parent key>]`, with other characters than `A-Za-z0-9_:.-` percent-encoded. */
export function stateKey(pipeline: string, rowId: string, variant = '', parentKey?: string): string {
  const ofParent = parentKey === undefined ? '' : keyPart(`::${parentKey}`);
  const key = `${keyPart(`${pipeline}::${rowId}`)}${variant && `@${variant}`}${ofParent}`;
  const spelt = key.replaceAll(':', '%3A');
  if (spelt.length <= LONGEST_KEY) return key;
  const start = spelt.slice(0, LONGEST_KEY - 32).replaceAll('%3A', ':');
  return `${start}-${builtIn('crypto').hash('sha256', key).slice(0, 31)}`;
}

/** Undefined for text that is no state of a format that this release knows. */
export function readableState(json: string): SavedState | undefined {
  const state = parsed(json);
  const hasBookmark = state?.bookmark?.value !== undefined;
  const isWhole =
    state?.format === STATE_FORMAT
      ? (hasBookmark || state.bookmark === null) && Array.isArray(state.of?.selections)
      : state?.format === 1 && hasBookmark;
  return isWhole ? (state as SavedState) : undefined;
}

export function decodeState(key: string, json: string): SavedState {
  const state = readableState(json);
  if (state !== undefined) return state;
  const format = parsed(json)?.format;
  const isNewer = typeof format === 'number' && format > STATE_FORMAT;
  const problem = isNewer
    ? `is in format ${format}, from a later faucet`
    : 'is damaged, or was not written by faucet';
  throw new FaucetError('STATE_INVALID', `the state of ${quoted(key)} ${problem}`, {
    hint: `${isNewer ? 'Upgrade faucet' : 'Restore it'}, or clear it with faucet state reset and then run with --full-refresh.`,
  });
}

export function latest(times: readonly (string | undefined)[]): string | undefined {
  return times.reduce((last, time) => (time !== undefined && time > (last ?? '') ? time : last), undefined);
}

/** The time for a new state: now, unless one of these is no earlier. */
export function timeAfter(...times: (string | undefined)[]): string {
  const after = times.map((time) => Date.parse(time ?? '') + 1 || 0);
  return new Date(Math.max(Date.now(), ...after)).toISOString();
}

/** A run asks several times for one state, which may be megabytes long. */
let lastParsed: { readonly json: string; readonly state: Partial<SavedState> | undefined } | undefined;

function parsed(json: string): Partial<SavedState> | undefined {
  if (lastParsed?.json !== json) {
    checkParsedSize(json, 'the values of a state');
    lastParsed = { json, state: parseSharingTexts<SavedState>(json) ?? undefined };
  }
  return lastParsed.state;
}
