import { type FaucetError, isKeyed, quoted, type StateStore } from '@faucet/core';
import { mayFindStatesInSink } from '../plan/guarantee.ts';
import { hasTargetForEach, type Invocation, isFannedOut } from '../plan/invocation.ts';
import type { Access } from '../plan/settings.ts';
import { statesIn } from './sink-rights.ts';
import { changedTarget, hasLoadedRows, keepsItsRows, stale } from './stale-bookmark.ts';
import { readableState, type SavedState, stateKey } from './state-format.ts';
import { type CurrentState, currentState, isOfTarget, type StatePair } from './state-pair.ts';
import { digest, type Subject, sourceChanges, subjectOf } from './subject.ts';

type States = Map<string, StatePair>;

interface Choice {
  /** What follows the row's id in its key. Empty for a run with no profile and no params. */
  readonly variant: string;
  /** A state under another key, which moves to the row's own. */
  readonly former?: { readonly key: string; readonly pair: StatePair };
  /** Why the chosen states may not be this row's after all. */
  readonly doubt?: FaucetError;
}

/** Which of a row's keys is that of this profile, these params and this target, and what is stored under it. */
export interface RowKey extends Choice {
  readonly subject: Subject;
  readonly store: StateStore | undefined;
  /** Whether the sink's states are to be read. */
  readonly readsSink: boolean;
  /** By the row's own key, or by those of its partitions or its invocations for each parent record. */
  readonly states: ReadonlyMap<string, StatePair>;
  /** The states of all that load the target, whatever their pipeline. */
  readonly ofTarget: ReadonlyMap<string, SavedState>;
  /** It asks the target once, after the states were read. False if the target cannot say. */
  isTargetEmpty(): Promise<boolean>;
}

/** A variant of the row as the store or the sink has it, by one state that stands for all of its states. */
interface Candidate extends CurrentState {
  readonly variant: string;
  readonly key: string;
}

/** Reads the states, and changes nothing. */
export async function findRowKey(pipeline: string, template: Invocation, access: Access): Promise<RowKey> {
  const { row, sink } = template;
  const base = stateKey(pipeline, row.id);
  const store = await row.state?.create(access.context);
  const stored = (await store?.read(base, access.signal)) ?? new Map<string, string>();
  const listsSink = mayFindStatesInSink(template) && !hasTargetForEach(row);
  const committed = listsSink ? await statesIn(sink, access.signal, base) : undefined;
  const all: States = new Map(
    Array.from(new Set([...stored.keys(), ...(committed?.keys() ?? [])]), (key) => [
      key,
      { inStore: stored.get(key), inSink: committed?.get(key) },
    ]),
  );
  const variants = byVariant(base, template, all);
  const candidates = candidatesOf(variants);
  const subject = await withServer(subjectOf(template), template, candidates, access.signal);
  const canAskTarget = sink.hasRows !== undefined && !hasTargetForEach(row);
  let hasRows: Promise<boolean> | undefined;
  const found = {
    subject,
    store,
    readsSink: committed !== undefined || (hasTargetForEach(row) && mayFindStatesInSink(template)),
    ofTarget: statesOfTarget(template, subject, all),
    async isTargetEmpty(): Promise<boolean> {
      hasRows ??= canAskTarget ? sink.hasRows!(access.signal) : Promise.resolve(true);
      return !(await hasRows);
    },
  };
  const choice = await choose(template, found, candidates, all);
  return { ...found, ...choice, states: variants.get(choice.variant) ?? new Map() };
}

/** Only the server can tell its own new name from another server that has a database of the same name. */
async function withServer(
  subject: Subject,
  { row, source }: Invocation,
  candidates: readonly Candidate[],
  signal: AbortSignal,
): Promise<Subject> {
  const known = candidates.find(({ state }) => state.of?.source_host === subject.source_host)?.state.of;
  if (known !== undefined || row.parent?.varies.source) return { ...subject, server: known?.server };
  const id = await source.serverId?.(signal);
  return { ...subject, server: id && digest(id) };
}

function byVariant(base: string, { row, source }: Invocation, all: States): Map<string, States> {
  const variants = new Map<string, States>();
  for (const [key, pair] of all) {
    const parts = key.startsWith(base) ? /^(?:@([\da-f]+))?(::.*)?$/.exec(key.slice(base.length)) : null;
    if (parts === null || (!source.hasTables && isFannedOut(row) !== (parts[2] !== undefined))) continue;
    const variant = parts[1] ?? '';
    variants.set(variant, (variants.get(variant) ?? new Map()).set(key, pair));
  }
  return variants;
}

/** A damaged state is passed over here. If it is under the key that is chosen, its reader reports it. */
function readable(key: string, pair: StatePair): CurrentState | undefined {
  const isWhole = [pair.inStore, pair.inSink].every((json) => json === undefined || readableState(json));
  return isWhole ? currentState(key, pair) : undefined;
}

function statesOfTarget(template: Invocation, subject: Subject, all: States): Map<string, SavedState> {
  const table = JSON.stringify(template.sink.statesTable ?? '');
  const states = new Map<string, SavedState>();
  for (const [key, pair] of hasTargetForEach(template.row) ? [] : all) {
    // The sink may have thousands of states of other tables, which are not worth parsing.
    const current =
      pair.inStore !== undefined || pair.inSink!.includes(table) ? readable(key, pair) : undefined;
    if (current === undefined || !isOfTarget(current, template, subject.target)) continue;
    // The store also has the states of a table with this name on another server.
    if (current.heldBy === 'sink' || current.state.of?.target_host === subject.target_host)
      states.set(key, current.state);
  }
  return states;
}

/** The sink's state and the store's are each a candidate, since they may be those of two pipelines with one name. */
function candidatesOf(variants: ReadonlyMap<string, States>): Candidate[] {
  return [...variants].flatMap(([variant, states]) =>
    (['inSink', 'inStore'] as const).flatMap((place) => {
      const found = [...states].flatMap(([key, pair]) => {
        const current = readable(key, { [place]: pair[place] });
        return current === undefined ? [] : [{ ...current, variant, key }];
      });
      return found.find(({ state }) => state.of !== undefined) ?? found.slice(0, 1);
    }),
  );
}

async function choose(
  template: Invocation,
  { subject, ofTarget, isTargetEmpty }: Pick<RowKey, 'subject' | 'ofTarget' | 'isTargetEmpty'>,
  candidates: readonly Candidate[],
  all: States,
): Promise<Choice> {
  const { row, sink } = template;
  const selection = subject.selections[0]!;
  const hasSameSource = ({ of }: SavedState): boolean =>
    of !== undefined && sourceChanges(of, subject).length === 0;
  const hasSameServers = ({ of }: SavedState): boolean =>
    of?.server === undefined ? of?.source_host === subject.source_host : of.server === subject.server;
  const isSelected = ({ of }: SavedState): boolean => of?.selections.includes(selection) ?? false;
  const holdsNothing = async (): Promise<boolean> => keepsItsRows(template) && (await isTargetEmpty());
  const here = candidates.filter((each) => isOfTarget(each, template, subject.target));
  const unique = digest(JSON.stringify([subject, sink.statesTable]));
  const fresh = candidates.some(({ variant }) => variant === selection) ? unique : selection;

  // A profile that changes neither end shares the bookmark, or its runs would load the rows again.
  const own = here.find(({ state, heldBy }) => {
    const hasSameEnds =
      hasSameServers(state) && (heldBy === 'sink' || state.of!.target_host === subject.target_host);
    return hasSameSource(state) && (isSelected(state) || hasSameEnds);
  });
  if (own !== undefined) return { variant: own.variant };

  // Format 1 does not say what it is of. The first run to find it has it, unless that run has chosen an empty target.
  const unlabelled = here.find(({ state }) => state.of === undefined);
  const isTaken = here.some(
    ({ variant, state, heldBy }) =>
      variant === '' && state.of && (heldBy === 'store' || hasSameSource(state)),
  );
  if (unlabelled !== undefined && !isTaken && !(selection !== '' && (await holdsNothing()))) {
    const { key } = unlabelled;
    const hasRival = candidates.some(
      (each) => each.key === key && each.heldBy === 'sink' && (each.state.of || !here.includes(each)),
    );
    if (!hasRival || isFannedOut(row)) return { variant: '' };
    return {
      variant: unique,
      former: { key, pair: { inStore: all.get(key)!.inStore } },
    };
  }

  const edited = here.find(({ state }) => isSelected(state));
  if (edited !== undefined) return { variant: edited.variant };
  if (isKeyed(sink.writeMode) || sink.tables) return { variant: fresh };

  // Starting from the first row would double what was loaded before the target or the pipeline was renamed.
  const moved = candidates.find(
    (each) =>
      !here.includes(each) &&
      (each.heldBy === 'store' || hasSameSource(each.state)) &&
      (isSelected(each.state) || each.state.of === undefined),
  );
  if (moved !== undefined && !(await holdsNothing()))
    return { variant: moved.variant, doubt: changedTarget(template, moved.key, moved.state) };
  const [key] =
    [...ofTarget].find(
      ([, state]) =>
        hasSameSource(state) &&
        hasSameServers(state) &&
        state.of!.transforms === subject.transforms &&
        hasLoadedRows(state),
    ) ?? [];
  if (key === undefined || isFannedOut(row) || (await holdsNothing())) return { variant: fresh };
  const message = `the target has the rows of this source already, loaded under another name: ${quoted(key)}`;
  return { variant: fresh, former: { key, pair: all.get(key)! }, doubt: stale(template, message) };
}
