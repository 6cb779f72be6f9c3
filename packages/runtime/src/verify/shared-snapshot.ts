import type { Source, SourceMessage, Stream } from '@faucet/core';

const FEWEST_TABLES = 8;
const MOST_TABLES = 128;
/** In an older snapshot, each row that a follower has loaded since would be a suspect. */
const LONGEST_USE_MS = 5000;

/** Gives a mirror's tables in turn from one snapshot, since connecting for each costs more than reading a small one. */
export class SharedSnapshot {
  #messages: AsyncIterator<SourceMessage> | undefined;
  #openedAt = 0;
  #tablesRead = 0;

  /** `streams` are in the order in which they will be asked for. */
  constructor(
    private readonly source: Source,
    private readonly streams: readonly Stream[],
    private readonly signal: AbortSignal,
  ) {}

  async *read(stream: Stream, alone: () => AsyncIterable<SourceMessage>): AsyncGenerator<SourceMessage> {
    const schema = await this.#reach(stream);
    if (schema === undefined) return yield* alone();
    let isWhole = false;
    try {
      yield schema;
      while (!isWhole) {
        const { done, value } = await this.#messages!.next();
        if (done) throw new Error('a snapshot ended within a table');
        yield value;
        isWhole = value.kind === 'copied';
      }
      this.#tablesRead++;
    } finally {
      if (!isWhole) await this.close();
    }
  }

  /** Call it before any other read of the source, which could wait behind a migration that waits for this one. */
  async close(): Promise<void> {
    const messages = this.#messages;
    this.#messages = undefined;
    await messages?.return?.();
  }

  /** Gives the table's first message, from a new snapshot if need be. Undefined if the table has to be read alone. */
  async #reach(stream: Stream): Promise<SourceMessage | undefined> {
    const start = stream.table?.incremental ? -1 : this.streams.indexOf(stream);
    const isFresh = performance.now() - this.#openedAt < LONGEST_USE_MS;
    const next = start >= 0 && isFresh ? await this.#takeSchema(stream) : undefined;
    if (next !== undefined) return next;
    await this.close();
    if (start < 0) return undefined;
    const count = Math.min(MOST_TABLES, Math.max(FEWEST_TABLES, 4 * this.#tablesRead));
    const streams = this.streams.slice(start, start + count).filter(({ table }) => !table?.incremental);
    this.#messages = this.source.read(streams, this.signal)[Symbol.asyncIterator]();
    this.#openedAt = performance.now();
    this.#tablesRead = 0;
    const first = await this.#takeSchema(stream);
    if (first === undefined) await this.close();
    return first;
  }

  /** A failure may be another table's. If it is this one's, reading it alone gives the error again. */
  async #takeSchema({ id }: Stream): Promise<SourceMessage | undefined> {
    const step = await this.#messages?.next().catch(() => undefined);
    const message = step?.done === false ? step.value : undefined;
    return message?.kind === 'schema' && message.stream === id ? message : undefined;
  }
}
