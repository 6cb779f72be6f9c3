import { createHash } from 'node:crypto';
import { type Bookmark, FaucetError, quoted } from '@faucet/core';

const FORMAT = 1;
/** Leaves room for a file name, in which each `:` takes three characters. */
const LONGEST_KEY = 200;

export interface SavedState {
  readonly format: typeof FORMAT;
  readonly bookmark: Bookmark;
  readonly updated_at: string;
  /** The table whose rows it was committed with. */
  readonly table?: string;
}

function keyPart(text: string): string {
  return text.replace(/[^A-Za-z0-9_:.-]+|^\./gu, (run) =>
    Buffer.from(run).toString('hex').toUpperCase().replace(/../g, '%$&'),
  );
}

/** `<name>::<row id>[::<parent key>]`, with other characters than `A-Za-z0-9_:.-` percent-encoded. */
export function stateKey(pipeline: string, rowId: string, parentKey?: string): string {
  const key = keyPart([pipeline, rowId, ...(parentKey === undefined ? [] : [parentKey])].join('::'));
  const spelt = key.replaceAll(':', '%3A');
  if (spelt.length <= LONGEST_KEY) return key;
  const start = spelt.slice(0, LONGEST_KEY - 32).replaceAll('%3A', ':');
  return `${start}-${createHash('sha256').update(key).digest('hex').slice(0, 31)}`;
}

export function encodeState(bookmark: Bookmark, table: string | undefined): string {
  return JSON.stringify({
    format: FORMAT,
    bookmark,
    updated_at: new Date().toISOString(),
    table,
  } satisfies SavedState);
}

export function decodeState(key: string, json: string): SavedState {
  const state = parsed(json);
  if (state?.format === FORMAT && state.bookmark?.value !== undefined) return state as SavedState;
  const isNewer = typeof state?.format === 'number' && state.format > FORMAT;
  const problem = isNewer
    ? `is in format ${state.format}, from a later faucet`
    : 'is damaged, or was not written by faucet';
  throw new FaucetError('STATE_INVALID', `the state of ${quoted(key)} ${problem}`, {
    hint: `${isNewer ? 'Upgrade faucet' : 'Restore it'}, or start again from the first row with faucet state reset.`,
  });
}

/**
 * The tables of a schema share one table of states, in which two pipelines with one name have one key.
 * A state of another table is this pipeline's own, from before a change of table, only if its store has it too.
 */
export function checkOwnState(
  key: string,
  inSink: string | undefined,
  inStore: string | undefined,
  ownTable: string | undefined,
): void {
  if (inSink === undefined) return;
  const { table, updated_at } = decodeState(key, inSink);
  if (table === undefined || table === ownTable) return;
  if (inStore !== undefined && parsed(inStore)?.updated_at === updated_at) return;
  throw new FaucetError(
    'STATE_INVALID',
    `the sink's state of ${quoted(key)} comes from a load into another table, ${quoted(table)}`,
    {
      hint: 'If another pipeline loads that table, give this one a name of its own. If not, start again from the first row with faucet state reset.',
    },
  );
}

function parsed(
  json: string,
): { format?: unknown; bookmark?: Partial<Bookmark>; updated_at?: unknown } | undefined {
  try {
    return JSON.parse(json) ?? undefined;
  } catch {
    return undefined;
  }
}
