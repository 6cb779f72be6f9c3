import { builtIn, type RowIdentity } from '@faucet/core';
import type { Invocation } from '../plan/invocation.ts';

/** A program's plan may come with none. Its states are then told apart by their keys alone. */
const NO_IDENTITY: RowIdentity = {
  source: {},
  target: '',
  transforms: '',
  selection: '',
  isTargetDated: false,
};

/** What a bookmark is a bookmark of. All are digests, since a query or a param may hold anything. */
export interface Subject {
  /** By option, so that a message can name the one that changed. */
  readonly source: Readonly<Record<string, string>>;
  readonly target: string;
  /** The host names at the two ends. A new one is no change, unless a profile or a param brought it. */
  readonly source_host: string;
  readonly target_host: string;
  /** What the source's server says it is. It is asked only under a host name that no state has. */
  readonly server?: string;
  readonly transforms: string;
  /** Each choice of profile and params that it has served. The empty text is the choice of none. */
  readonly selections: readonly string[];
}

export function digest(text: string): string {
  return builtIn('crypto').hash('sha256', text).slice(0, 12);
}

/** `template` is the row itself, and not one of its partitions or its invocations for a parent's record. */
export function subjectOf({ row, source, sink }: Invocation): Subject {
  const { source: options, target, transforms, selection } = row.identity ?? NO_IDENTITY;
  return {
    source: Object.fromEntries(Object.entries(options).map(([key, text]) => [key, digest(text)])),
    target: digest(target),
    source_host: digest(source.dataset.namespace),
    target_host: digest(sink.dataset.namespace),
    transforms: digest(transforms),
    selections: [selection && digest(selection)],
  };
}

/** The options of the source that differ. */
export function sourceChanges(before: Subject, now: Subject): string[] {
  if (before.source.type !== now.source.type) return ['type'];
  if (before.server && now.server && before.server !== now.server) return ['server'];
  return Object.keys({ ...before.source, ...now.source }).filter(
    (key) => before.source[key] !== now.source[key],
  );
}

/** The subject for a state that follows one with `before`. */
export function followingSubject(before: Subject | undefined, now: Subject): Subject {
  return { ...now, selections: [...new Set([...now.selections, ...(before?.selections ?? [])])] };
}
