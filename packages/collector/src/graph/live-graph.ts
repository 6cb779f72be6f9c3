import { randomBytes } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf } from '@faucet/core';
import {
  Disguise,
  type EveryRun,
  type Graph,
  type Intake,
  Restriction,
  restrictedProblems,
  type Skipped,
} from '@faucet/graph';
import { Scope } from '../access/access.ts';
import type { ServerContext } from '../context.ts';
import { delayIn } from './arrivals.ts';
import { LogReader } from './log-reader.ts';

const DAY_MS = 86_400_000;
const TIDY_MS = 1000;
const SECRET_SLOT = 'restriction-secret';
const MOST_SCOPES_HELD = 4;

/** What a reader may see. */
export interface View {
  /** The same object until something in it changes. */
  readonly graph: Graph;
  readonly skipped: Skipped;
}

interface Limited {
  readonly restriction: Restriction;
  readonly renamings: number;
  shown?: { readonly of: Graph; readonly graph: Graph };
}

/** Replicas share it, so that each gives a restricted dataset the same name. */
async function secretOf({ store }: ServerContext): Promise<Buffer> {
  const known = await store.load(SECRET_SLOT, 1);
  if (known !== undefined) return known;
  await store.swap(SECRET_SLOT, 1, undefined, randomBytes(32));
  return (await store.load(SECRET_SLOT, 1))!;
}

/** The graph of the whole log, kept up as events arrive at any replica. */
export class LiveGraph {
  readonly #limited = new Map<string, Limited>();
  #built: { readonly position: number; readonly graph: Graph } | undefined;

  private constructor(
    private readonly context: ServerContext,
    private readonly reader: LogReader,
    private readonly secret: Buffer,
    private readonly keepRunsDays: number,
  ) {}

  /** It does not wait for the log to be read: the server takes events meanwhile. */
  static async open(context: ServerContext, keepRunsDays: number): Promise<LiveGraph> {
    const reader = await LogReader.open(context);
    const live = new LiveGraph(context, reader, await secretOf(context), keepRunsDays);
    // What fails here is tried again, and reported, by `tidy`.
    const stopListening = context.store.onAppend((head) => void reader.readTo(head).catch(() => {}));
    const tidied = live.#keepTidy();
    context.onStop(async () => {
      stopListening();
      await tidied;
      await reader.save();
    });
    return live;
  }

  /** It has every event that any replica had acknowledged before the call. */
  async current(scope: Scope = Scope.ALL): Promise<View> {
    await this.#catchUp();
    return { graph: this.#seenBy(scope, this.#graph()), skipped: this.skippedFor(scope) };
  }

  async #catchUp(): Promise<void> {
    await this.reader.readTo(await this.context.store.head());
  }

  #graph(): Graph {
    const { position } = this.reader.state;
    if (this.#built?.position !== position) this.#built = { position, graph: this.reader.builder.build() };
    return this.#built.graph;
  }

  #seenBy(scope: Scope, whole: Graph): Graph {
    if (scope.isAll) return whole;
    const key = JSON.stringify(scope.patterns);
    const { renamings } = this.reader.builder;
    const known = this.#limited.get(key);
    const limited: Limited =
      known?.renamings === renamings
        ? known
        : { restriction: new Restriction(this.disguiseFor(scope)), renamings };
    this.#limited.delete(key);
    this.#limited.set(key, limited);
    if (this.#limited.size > MOST_SCOPES_HELD) this.#limited.delete(this.#limited.keys().next().value!);
    if (limited.shown?.of !== whole) limited.shown = { of: whole, graph: limited.restriction.of(whole) };
    return limited.shown.graph;
  }

  skippedFor(scope: Scope): Skipped {
    const { count, examples } = this.reader.state.skipped;
    return { count, examples: scope.isAll ? [...examples] : restrictedProblems(examples) };
  }

  /** It knows the names in the events up to the last `current`. */
  disguiseFor(scope: Scope): Disguise {
    return new Disguise((namespace) => scope.has(namespace), this.secret, this.reader.builder.names);
  }

  /** Of the whole graph, as far as the log has been read. */
  everyRun(): EveryRun {
    return this.reader.builder.everyRun(this.#graph());
  }

  async delayFor(scope: Scope): Promise<Intake['delay']> {
    await this.#catchUp();
    return delayIn(this.reader.state.arrivals, scope, Date.now());
  }

  /** Of the events from before a time, those without which the log would give another graph. */
  async basis(before: number): Promise<ReadonlySet<number>> {
    await this.#catchUp();
    return this.reader.builder.basis(before);
  }

  async #keepTidy(): Promise<void> {
    const { signal, log } = this.context;
    let isFailing = false;
    for (
      let before = -1;
      !signal.aborted;
      await sleep(TIDY_MS, undefined, { signal, ref: false }).catch(() => {})
    ) {
      try {
        await this.#catchUp();
        await this.#tidy(this.reader.state.position === before);
        isFailing = false;
      } catch (thrown) {
        if (!isFailing && !signal.aborted)
          log.warn(`cannot keep the graph up, and will try again: ${messageOf(thrown)}`);
        isFailing = true;
      }
      before = this.reader.state.position;
    }
  }

  async #tidy(isQuiet: boolean): Promise<void> {
    const { state, builder } = this.reader;
    const removed = await this.context.store.removedCount();
    if (removed !== state.removed) {
      builder.expire(Date.now() - this.keepRunsDays * DAY_MS);
      state.removed = removed;
      this.#built = undefined;
    }
    // The next question then has nothing to wait for.
    if (isQuiet) this.#graph();
    await this.reader.saveIfDue(isQuiet);
  }
}
