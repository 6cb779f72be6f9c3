// A child with a few rows costs less than its commit, so children that append to one target share loads.

import { asFaucetError, type CommitReport, type Load, type Stream, type StreamWriter } from '@faucet/core';
import { hasTargetForEach, type Invocation } from '../plan/invocation.ts';

/** The most that may wait for one load, and so the most that one child may bring. */
export const MOST_SHARED = { children: 100, rows: 10_000, bytes: 8 * 1024 * 1024 } as const;
/** How long the first child of a load waits for others. */
const LINGER_MS = 200;

/** A child whose source has ended, with all its rows in memory. */
export interface Sharer {
  readonly rows: number;
  readonly bytes: number;
  readonly stream: Stream;
  begin(): Promise<Load>;
  /** It reports nothing yet, since the load may fail on a sibling's row. */
  writeShared(writer: StreamWriter): Promise<void>;
  /** Its rows are durable. Only the load's first child is said to have `created` the target. */
  committed(report: Pick<CommitReport, 'created'>): void;
  /** Writes and commits in a load of its own. */
  commitAlone(): Promise<void>;
}

interface Waiting {
  readonly sharer: Sharer;
  readonly settle: (outcome: Promise<void>) => void;
}

/** Whether one load for several of this row's invocations gives what a load for each would. */
export function mayShareLoads({ row, sink, source, replacesTarget }: Invocation): boolean {
  const watchesLoad = row.deadLetters ?? row.drift ?? row.quality;
  return (
    row.parent !== undefined &&
    !hasTargetForEach(row) &&
    Boolean(sink.canShareLoad) &&
    !(replacesTarget || watchesLoad || source.increments || source.hasTables)
  );
}

/** The loads of one row's children. They commit one after another, with the children in the order of their coming. */
export class SharedLoads {
  #waiting: Waiting[] = [];
  #rows = 0;
  #bytes = 0;
  #committing = 0;
  #timer: NodeJS.Timeout | undefined;
  /** The load that will take those who wait, once the one before it has ended. */
  #next: Promise<void> | undefined;
  #last: Promise<void> = Promise.resolve();

  /** `onChange` hears when `placesLent` may have grown. */
  constructor(
    private readonly signal: AbortSignal,
    private readonly onChange: () => void,
  ) {}

  /** The children that only wait for a commit. Their siblings may run in their places, until enough wait. */
  get placesLent(): number {
    return this.#isFull ? 0 : this.#waiting.length + this.#committing;
  }

  get #isFull(): boolean {
    const { children, rows, bytes } = MOST_SHARED;
    return this.#waiting.length >= children || this.#rows >= rows || this.#bytes >= bytes;
  }

  /** Settles as the child's own commit would. */
  commit(sharer: Sharer): Promise<void> {
    return new Promise((settle) => {
      this.#waiting.push({ sharer, settle });
      this.#rows += sharer.rows;
      this.#bytes += sharer.bytes;
      if (this.#isFull) void this.flush();
      else this.#timer ??= setTimeout(() => void this.flush(), LINGER_MS);
      this.onChange();
    });
  }

  /** Commits those that wait, and resolves once all that came so far have settled. It never rejects. */
  flush(): Promise<void> {
    if (this.#waiting.length > 0) this.#last = this.#next ??= this.#last.then(() => this.#commitWaiting());
    return this.#last;
  }

  async #commitWaiting(): Promise<void> {
    const group = this.#waiting;
    clearTimeout(this.#timer);
    this.#timer = this.#next = undefined;
    [this.#waiting, this.#rows, this.#bytes, this.#committing] = [[], 0, 0, group.length];
    this.onChange();
    const together =
      group.length > 1
        ? commitTogether(
            group.map(({ sharer }) => sharer),
            this.signal,
          )
        : undefined;
    for (const [index, { sharer, settle }] of group.entries()) {
      const outcome = Promise.resolve(together).then((report) =>
        report ? sharer.committed({ created: index === 0 && report.created }) : sharer.commitAlone(),
      );
      await outcome.catch(() => {});
      this.#committing--;
      settle(outcome);
    }
  }
}

/** Undefined if the target is as it was. Each child then commits alone, which shows whose fault it is. */
async function commitTogether(
  sharers: readonly Sharer[],
  signal: AbortSignal,
): Promise<CommitReport | undefined> {
  let load: Load | undefined;
  let isCommitting = false;
  try {
    load = await sharers[0]!.begin();
    const writer = await load.writer(sharers[0]!.stream);
    for (const sharer of sharers) await sharer.writeShared(writer);
    signal.throwIfAborted();
    isCommitting = true;
    return await load.commit();
  } catch (thrown) {
    await load?.abort();
    const { kind, code } = asFaucetError(thrown);
    if (isCommitting && (kind === 'commit_in_doubt' || code === 'INTERNAL')) throw thrown;
    return undefined;
  }
}
