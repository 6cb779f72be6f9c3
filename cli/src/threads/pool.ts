import { builtIn, counted, type LentThread, type Logger, messageOf, type Threads } from '@faucet/core';
import { packed, type Request, transferable } from './messages.ts';

const MIB = 1024 * 1024;
/** A thread takes about as long to start and warm up as the main thread takes for this much. */
const BYTES_WORTH_A_THREAD = 32 * MIB;
/** Less than V8's own choice, to keep a worker within its 100 MiB. */
const YOUNG_GENERATION_MIB = 16;

/** One worker thread. If it dies, its ranges come back undone, and the main thread does them. */
class Thread implements LentThread {
  isLent = false;
  isAlive = true;
  rangesDone = 0;
  readonly #worker: import('node:worker_threads').Worker;
  readonly #waiting: ((result: unknown) => void)[] = [];

  constructor(log: Logger, ownsProcess: boolean) {
    // The bundle has this entry beside its chunks.
    this.#worker = new (builtIn('worker_threads').Worker)(new URL('./worker.js', import.meta.url), {
      workerData: { ownsProcess },
      resourceLimits: { maxYoungGenerationSizeMb: YOUNG_GENERATION_MIB },
    });
    this.#worker.on('message', (result: unknown) => {
      this.rangesDone += Number(result !== undefined);
      this.#waiting.shift()!(result);
    });
    this.#worker.on('error', (error) =>
      log.warn(`a worker thread stopped, and the run goes on without it: ${messageOf(error)}`),
    );
    this.#worker.on('exit', () => {
      this.isAlive = false;
      for (const resolve of this.#waiting.splice(0)) resolve(undefined);
    });
  }

  begin(job: unknown): void {
    this.isLent = true;
    this.#worker.postMessage({ job } satisfies Request);
  }

  async run(parts: readonly Uint8Array[], room?: Uint8Array): Promise<unknown> {
    if (!this.isAlive) return undefined;
    this.#worker.postMessage({ parts, room } satisfies Request, transferable(parts));
    return new Promise((resolve) => this.#waiting.push(resolve));
  }

  giveBack(): void {
    this.isLent = false;
  }

  async stop(): Promise<void> {
    await this.#worker.terminate();
  }
}

/** Starts worker threads as the work grows, up to `execution.threads` with the main one. */
export class ThreadPool implements Threads {
  readonly rangeBytes: number = 2 * MIB;
  readonly #threads: Thread[] = [];
  #bytesOffered = 0;

  /** Only a process that is faucet's own may have its garbage collector tuned. */
  constructor(
    private readonly most: number,
    private readonly log: Logger,
    private readonly ownsProcess: boolean,
  ) {}

  /** Starting one worker, and handing it such ranges, costs what it saves. */
  get takesLightWork(): boolean {
    return this.most > 2;
  }

  lend(job: unknown, fileBytes: number): readonly LentThread[] {
    this.#bytesOffered += fileBytes;
    const wanted = Math.min(this.most - 1, Math.floor(this.#bytesOffered / BYTES_WORTH_A_THREAD));
    while (this.#threads.length < wanted) this.#threads.push(new Thread(this.log, this.ownsProcess));
    const idle = this.#threads.filter(({ isLent, isAlive }) => isAlive && !isLent);
    const copy = idle.length > 0 ? packed(job) : undefined;
    for (const thread of idle) thread.begin(copy);
    return idle;
  }

  async close(): Promise<void> {
    const done = this.#threads.reduce((sum, { rangesDone }) => sum + rangesDone, 0);
    if (this.#threads.length > 0) this.log.debug(`worker threads did ${counted(done, 'range')}`);
    await Promise.all(this.#threads.map((thread) => thread.stop()));
  }
}
