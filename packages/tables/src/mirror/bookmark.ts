import { type Bookmark, FaucetError } from '@faucet/core';
import type { LogPlace } from './database.ts';

const FORMAT = 1;

/** What a copy of a table was made under: its shape, and then its key. */
export type HeldTable = readonly [shape: string, ...key: string[]];

/** What a mirror or a change feed stores. Tables are by their stream's id. */
export interface MirrorState {
  readonly place?: LogPlace;
  /** The tables that the target holds, as they were at `place`. */
  readonly tables?: Readonly<Record<string, HeldTable>>;
  readonly cursors?: Readonly<Record<string, Bookmark>>;
}

export function bookmarkOf(state: MirrorState): Bookmark {
  const cursors = Object.entries(state.cursors ?? {}).map(([id, { value }]) => [id, value]);
  const context: object = { format: FORMAT, ...state };
  return { value: state.place?.position ?? Object.fromEntries(cursors), context } as Bookmark;
}

export function stateOf(bookmark: Bookmark | undefined): MirrorState {
  if (bookmark === undefined) return {};
  const context = bookmark.context as (MirrorState & { format?: number }) | undefined;
  if (context?.format === FORMAT) return context;
  throw new FaucetError(
    'STATE_INVALID',
    'the bookmark was saved by another kind of source, or by a newer faucet',
    { hint: 'Run with --full-refresh to start again.' },
  );
}
