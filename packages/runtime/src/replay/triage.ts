import {
  type Batch,
  type ComponentContext,
  type Plan,
  type PlannedRow,
  type Sink,
  sliceRows,
} from '@faucet/core';
import { Chain } from '../plan/chain.ts';
import { escapesMask } from '../privacy/letter-masks.ts';
import { isolate, isRowFault, withSerials } from '../rejection/isolate.ts';
import type { WatchedKey } from '../rejection/ledger.ts';
import { type Origin, splitId } from '../rejection/origin.ts';
import { KeyConflicts } from './key-conflicts.ts';
import type { Ledgers } from './ledgers.ts';
import { isTransformed, likenessOf } from './letter.ts';
import type { ReplayedLetters } from './replayed.ts';
import { batchesOf, type PlacedLetter } from './source.ts';
import { HELD, type Hold, isHold, type Verdict } from './verdicts.ts';

/** What is known of the letter on one line. */
export interface Case {
  readonly origin: Origin;
  readonly parentKey: string | undefined;
  readonly watched: WatchedKey | undefined;
  verdict: Verdict;
  /** How many rows the transforms make of it, if that was counted. */
  rowCount: number;
}

export class Cases {
  readonly #byFile = new Map<string, Map<number, Case>>();

  at(file: string, line: number): Case | undefined {
    return this.#byFile.get(file)?.get(line);
  }

  /** Of the letter that a row came from. */
  ofRow({ places }: Batch, row: number): Case {
    return this.at(places.file!, places.numbers[row]!)!;
  }

  set({ file, line }: PlacedLetter, known: Case): void {
    this.#byFile.set(file, (this.#byFile.get(file) ?? new Map<number, Case>()).set(line, known));
  }

  with(isWanted: (verdict: Verdict) => boolean): Case[] {
    return [...this.#byFile.values()]
      .flatMap((each) => [...each.values()])
      .filter(({ verdict }) => isWanted(verdict));
  }

  async *due(letters: AsyncIterable<PlacedLetter>): AsyncGenerator<PlacedLetter> {
    for await (const placed of letters)
      if (this.at(placed.file, placed.line)?.verdict === 'due') yield placed;
  }
}

export interface TriageSetup {
  readonly plan: Plan;
  readonly row: PlannedRow;
  readonly sink: Sink;
  readonly letters: () => AsyncIterable<PlacedLetter>;
  readonly replayed: ReplayedLetters;
  readonly ledgers: Ledgers;
  /** Holds nothing back. */
  readonly force: boolean;
  readonly context: ComponentContext;
  readonly signal: AbortSignal;
}

/** Gives each of a row's letters its verdict. It must end before the load opens, whose locks a lookup could wait for. */
export async function triage(setup: TriageSetup): Promise<Cases> {
  const conflicts = new KeyConflicts(setup.row, setup.sink, setup.signal);
  const cases = await judgeLetters(setup, conflicts);
  const checksKeys = conflicts.arePossible && !setup.force;
  let chain: Chain | undefined;
  async function* toTransform(): AsyncGenerator<PlacedLetter> {
    for await (const placed of cases.due(setup.letters()))
      if (checksKeys || !isTransformed(placed.letter)) yield placed;
  }
  for await (const input of batchesOf(toTransform(), setup.signal)) {
    if (!input.replay!.isTransformed) chain ??= await Chain.create(setup.row, setup.context);
    for (const batch of chain === undefined ? [input] : await transformed(chain, input)) {
      const holds = checksKeys
        ? await conflicts.holdsFor(batch, (row) => cases.ofRow(batch, row).watched)
        : [];
      for (let row = 0; row < batch.rowCount; row++) {
        const known = cases.ofRow(batch, row);
        known.rowCount++;
        known.verdict = holds[row] ?? known.verdict;
      }
    }
  }
  return cases;
}

/** By all but their rows' keys. */
async function judgeLetters(setup: TriageSetup, conflicts: KeyConflicts): Promise<Cases> {
  const { plan, row, replayed, force, signal } = setup;
  const hasChildren = plan.rows.some(({ parent }) => parent?.rowId === row.id);
  const cases = new Cases();
  const byId = new Map<string, { known: Case; modifiedMs: number }>();
  const byLikeness = new Map<string, Case>();

  function verdictOf({ letter, origin }: PlacedLetter, standing: Verdict): Verdict {
    if (replayed.has(origin.id)) return 'replayed';
    if (standing === 'superseded') return standing;
    // If the replay that split a letter did not commit, the whole letter is still due.
    const splitter = `${splitId(origin.id)[0]}.0`;
    if (origin.part_of !== undefined && !replayed.has(splitter) && !replayed.mayHave(splitter))
      return 'superseded';
    if (isTransformed(letter) && escapesMask(letter.payload, origin.masks, row)) return 'unmasked';
    const holds: (Hold | false)[] = [
      isHold(standing) && standing,
      replayed.mayHave(origin.id) && 'mayBeStored',
      origin.part_of !== undefined && !replayed.has(splitter) && 'mayBeStored',
      letter.envelope.get('held_back') === HELD.twin && 'twin',
      hasChildren && 'hasChildren',
      conflicts.isDuplicate(letter) && 'repeatsKey',
    ];
    return (!force && holds.find((hold) => hold !== false)) || 'due';
  }

  for await (const placed of setup.letters()) {
    signal.throwIfAborted();
    const { letter, origin, modifiedMs } = placed;
    const { verdict, key } = await setup.ledgers.standingOf(placed);
    const { parentKey } = letter;
    const known = { origin, parentKey, watched: key, verdict: verdictOf(placed, verdict), rowCount: 0 };
    cases.set(placed, known);
    // Of two copies, that in the file changed last is the likelier to have been mended.
    const rival = byId.get(origin.id);
    if (rival !== undefined && rival.modifiedMs > modifiedMs) known.verdict = 'copy';
    else {
      if (rival?.known.verdict === 'twin' && known.verdict === 'due') known.verdict = 'twin';
      if (rival !== undefined) rival.known.verdict = 'copy';
      byId.set(origin.id, { known, modifiedMs });
    }
    const likeness = force || rival !== undefined ? undefined : likenessOf(letter);
    if (likeness === undefined) continue;
    const twin = byLikeness.get(likeness) ?? known;
    const [earlier, later] = twin.origin.time <= origin.time ? [twin, known] : [known, twin];
    byLikeness.set(likeness, later);
    // A ledger would know. One run may make equal rows of one source row, as explode does.
    if (earlier.origin.time < later.origin.time && earlier.origin.ledger === undefined) {
      const held = earlier.verdict === 'replayed' ? later : earlier;
      if (held.verdict === 'due') held.verdict = 'twin';
    }
  }
  return cases;
}

/** What the transforms make of the rows that pass them. */
async function transformed(chain: Chain, letters: Batch): Promise<Batch[]> {
  const input = withSerials(letters, 0);
  const outputs: Batch[] = [];
  const attempt = async (start: number, end: number): Promise<void> =>
    void outputs.push(await chain.apply(sliceRows(input, start, end)));
  await attempt(0, input.rowCount).catch((thrown: unknown) => {
    if (!isRowFault(thrown)) throw thrown;
    return isolate({ count: input.rowCount, attempt, reject: () => {}, canReject: isRowFault }, thrown);
  });
  return outputs.filter(({ rowCount }) => rowCount > 0);
}
