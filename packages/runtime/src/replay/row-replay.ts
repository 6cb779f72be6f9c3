import { dirname, resolve } from 'node:path';
import {
  type Batch,
  type ComponentContext,
  type Configured,
  FaucetError,
  isKeyed,
  type Load,
  type LoadOptions,
  NO_LOAD,
  type Plan,
  type PlannedRow,
  type RowHistory,
  type Sink,
  type StreamWriter,
} from '@faucet/core';
import { deadLetterSink } from '../plan/invocation.ts';
import { LetterKey } from '../privacy/letter-key.ts';
import { maskIdsOf } from '../privacy/letter-masks.ts';
import type { ReplayPolicy } from '../rejection/dead-letters.ts';
import { newLoadId } from '../rejection/digests.ts';
import { ledgerFolder } from '../rejection/ledger.ts';
import { compareOrigins, type LetterId } from '../rejection/origin.ts';
import { Ledgers } from './ledgers.ts';
import { ReplayedLetters } from './replayed.ts';
import { adding } from './row.ts';
import { type PlacedLetter, replaySource } from './source.ts';
import { type Case, Cases, triage } from './triage.ts';

export interface ReplaySetup {
  readonly plan: Plan;
  readonly row: PlannedRow;
  /** Reads the row's letters, which have records for payloads, from the first. */
  readonly letters: () => AsyncIterable<PlacedLetter>;
  readonly paths: readonly string[];
  /** Names their file or files in lineage. */
  readonly location: string;
  readonly needsTransforms: boolean;
  /** Takes what fails again. */
  readonly failed: Configured<Sink>;
  /** For what fails again, if the row's dlq has no key of its own. */
  readonly secret: string | undefined;
  readonly force: boolean;
}

/** One attempt at the load. */
interface Attempt {
  /** With the number 0, it is recorded as a letter is, to show that the parts of split letters count. */
  readonly id: string;
  readonly replayed: ReplayedLetters;
  readonly sent: Set<Case>;
  readonly failedWhole: Set<Case>;
  partCount: number;
}

/** The replay of one row's letters, which stores each at most once, however often it is run. */
export class RowReplay {
  /** Empty until its run has begun to read. */
  cases: Cases = new Cases();
  #attempt: Attempt | undefined;
  #readsFiles = false;

  constructor(private readonly setup: ReplaySetup) {}

  /** The row as a replay runs it: alone, with no state, and only ever adding to its destination. */
  get row(): PlannedRow {
    const { row, location, failed, secret, needsTransforms } = this.setup;
    const target = adding(row.sink);
    const create = async (context: ComponentContext): Promise<Sink> => {
      const sink = await target.create(context);
      return { ...sink, begin: (signal, options) => this.#load(sink, signal, options) };
    };
    const { id, quality, drift, resilience, metadataColumns } = row;
    const encryption_key = row.deadLetters?.encryption_key ?? secret;
    const deadLetters: ReplayPolicy = {
      sink: failed,
      on_batch_error: row.deadLetters?.on_batch_error ?? 'propagate',
      max_failures_per_page: undefined,
      max_failures_total: undefined,
      include_original_payload: true,
      encryption_key,
      // With no key, the letters being replayed are in the clear already.
      unmasked: encryption_key === undefined,
      inherit: this.#inherit,
    };
    return {
      id,
      dependsOn: [],
      source: replaySource(location, (context, signal) => this.#begin(context, signal)),
      transforms: needsTransforms ? row.transforms : [],
      sink: { ...target, create },
      deadLetters,
      // Counts and rates describe the source's rows, of which these are a few strays.
      quality: quality && { ...quality, batch: quality.batch.filter(({ type }) => type === 'unique') },
      drift,
      resilience,
      metadataColumns,
      replays: { sourceType: row.source.definition.type, historyOf: this.#historyOf },
      notes: { sink: row.notes?.sink },
    };
  }

  readonly #historyOf = (batch: Batch, row: number): RowHistory => {
    const { place = ['', 0], time } = this.cases.ofRow(batch, row).origin;
    const [file, line] = place;
    return this.#readsFiles && file !== '' ? { file, line, readAtMs: time } : { readAtMs: time };
  };

  /** Gives the letters that are due. */
  async #begin(context: ComponentContext, signal: AbortSignal): Promise<AsyncIterable<PlacedLetter>> {
    const { plan, row, paths, letters } = this.setup;
    const sink = await adding(row.sink).create(context);
    if (sink.destination?.replaces)
      throw new FaucetError('NOT_SUPPORTED', `a replay cannot add to ${sink.uri}, which each load replaces`, {
        hint: 'Mend the cause and run the pipeline again.',
      });
    if (row.metadataColumns)
      this.#readsFiles = (await row.source.create(context)).dataset.filesRead !== undefined;
    const home = ledgerFolder(row, row.deadLetters && (await deadLetterSink(row.deadLetters, context)));
    // The first does not move with the letters, so a copy of them is known too.
    const folders = new Set([home ?? process.cwd(), ...paths.map((path) => dirname(resolve(path)))]);
    const commitsInSink = sink.states !== undefined && row.delivery !== 'at_least_once';
    const replayed = new ReplayedLetters(sink, commitsInSink, [...folders], context.log);
    await replayed.read(signal);
    const key = LetterKey.of(row.deadLetters?.encryption_key);
    const ledgers = new Ledgers(plan.name, row.id, await row.sink.create(context), home, key);
    this.cases = await triage({ ...this.setup, sink, replayed, ledgers, context, signal });
    this.#attempt = { id: newLoadId(), replayed, sent: new Set(), failedWhole: new Set(), partCount: 0 };
    const origins = this.cases.with((verdict) => verdict === 'due').map(({ origin }) => origin);
    const isMixed = origins.some(
      (origin, index) => index > 0 && compareOrigins(origins[index - 1]!, origin) > 0,
    );
    const due = this.cases.due(letters());
    return isKeyed(sink.writeMode) && isMixed ? inSourceOrder(due) : due;
  }

  /** A letter that fails again keeps its id. One of several rows made of it gets an id of its own. */
  readonly #inherit: ReplayPolicy['inherit'] = (batch, row) => {
    const attempt = this.#attempt!;
    const known = this.cases.ofRow(batch, row);
    const { parentKey } = known;
    const origin = { ...known.origin, masks: maskIdsOf(this.setup.row) };
    if (known.rowCount <= 1) {
      attempt.failedWhole.add(known);
      return { origin, parentKey };
    }
    attempt.sent.add(known);
    const id = `${attempt.id}.${++attempt.partCount}`;
    return { origin: { ...origin, id, part_of: origin.part_of ?? origin.id }, parentKey };
  };

  async #load(sink: Sink, signal: AbortSignal, options: LoadOptions | undefined): Promise<Load> {
    if (this.cases.with((verdict) => verdict === 'due').length === 0) return NO_LOAD;
    const attempt = this.#attempt!;
    const { replayed, sent, failedWhole } = attempt;
    const load = await sink.begin(signal, { ...options, commitsState: replayed.commitsInSink });
    let writer: StreamWriter | undefined;
    const write: StreamWriter['write'] = async (batch, reject) => {
      const fresh = Array.from({ length: batch.rowCount }, (_, row) => this.cases.ofRow(batch, row)).filter(
        (known) => !sent.has(known),
      );
      if (!sink.canRollBack) await replayed.note('sending', idsOf(fresh));
      for (const known of fresh) sent.add(known);
      return writer!.write(batch, reject);
    };
    return {
      async writer(stream) {
        writer = await load.writer(stream);
        return {
          write,
          savepoints: writer.savepoints,
          unknownFields: writer.unknownFields?.bind(writer),
          get isFull() {
            return writer!.isFull;
          },
        };
      },
      async commit() {
        if (!sink.canRollBack) await replayed.note('unsent', idsOf(failedWhole));
        const stored = idsOf([...sent].filter((known) => !failedWhole.has(known)));
        if (attempt.partCount > 0) stored.push(`${attempt.id}.0`);
        return replayed.commit(load, stored, () => Boolean(writer?.isFull));
      },
      abort: () => load.abort(),
    };
  }
}

function idsOf(cases: Iterable<Case>): LetterId[] {
  return Array.from(cases, ({ origin }) => origin.id);
}

/** A run rejects a batch's rows stage by stage, and files may be named in any order, but the last row with a key must win. */
async function* inSourceOrder(letters: AsyncIterable<PlacedLetter>): AsyncGenerator<PlacedLetter> {
  const all: PlacedLetter[] = [];
  for await (const placed of letters) all.push(placed);
  yield* all.sort((a, b) => compareOrigins(a.origin, b.origin));
}
