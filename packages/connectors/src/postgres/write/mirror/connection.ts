import { asFaucetError, type RowPlaces } from '@faucet/core';
import { errorOfTable } from '@faucet/tables/write/mirror/load.ts';
import type pg from 'pg';
import type { Session } from '../../connection/session.ts';
import { copySender, type RowSender } from '../row-senders.ts';

/** How much may wait for the server. It lets one connection go on while another builds an index. */
const MOST_WAITING_BYTES = 2 * 1024 * 1024;
const LEAST_JOB_BYTES = 32 * 1024;
/** Each statement scans the staging table, and emptying it costs about as much as scanning this many rows. */
const MOST_STALE_ROWS = 2000;
const LEAST_STAGE_WIDTH = 16;
const MOST_STAGE_WIDTH = 1599;

/** Whose work a job is. */
export interface Owner {
  readonly label: string;
  /** Its foreign keys and triggers are to be passed over, as a subscription does. */
  readonly isReplica: boolean;
}

/** Statements of which one is a COPY FROM STDIN, and its rows. */
interface Staged {
  readonly owner: Owner;
  readonly statements: readonly string[];
  readonly rows: Buffer;
}

interface Wire {
  query(text: string): void;
  sendCopyFromChunk(rows: Buffer): void;
  endCopyFrom(): void;
}

/**
 * A connection that many tables share. Jobs run in order while their caller goes on, so a failure is thrown by a
 * later call.
 */
export class Connection {
  /** How many copies that have not ended are on it. */
  copies = 0;
  waitingBytes = 0;
  readonly #waiting: Promise<unknown>[] = [];
  #failure: { readonly thrown: unknown; readonly original: unknown } | undefined;
  #copy: { readonly owner: Owner; readonly sender: RowSender } | undefined;
  #isReplica = false;
  /** The rows in each staging table that this transaction has used. */
  #staged = new Map<string, number>();
  #lastStep = 0;
  /** The last job, if it is of staged changes and has not begun. More can join it, and share its round trip. */
  #gathering: { readonly parts: Staged[]; bytes: number } | undefined;

  constructor(
    readonly session: Session,
    private readonly doing: string,
    private readonly isPooled = false,
  ) {}

  /** Waits for all earlier jobs, and for this one. */
  async run<Result>(owner: Owner | undefined, job: (session: Session) => Promise<Result>): Promise<Result> {
    let result: Result;
    await this.start(owner, async (session) => {
      result = await job(session);
    });
    await this.#waiting.at(-1);
    this.#check();
    return result!;
  }

  /** Waits for the jobs that `work` adds. If the server refuses a row of theirs, they are undone, and the load can go on. */
  async undoingRefusal(owner: Owner, work: () => Promise<void>): Promise<void> {
    await this.run(owner, (session) => session.query('savepoint batch'));
    const staged = new Map(this.#staged);
    try {
      await work();
      await this.run(owner, (session) => session.query('release batch'));
    } catch (thrown) {
      await this.#waiting.at(-1);
      const refusal = asFaucetError(this.#failure?.original ?? thrown);
      if (refusal.code !== 'VALUE_REJECTED') throw thrown;
      [this.#failure, this.#copy, this.#staged] = [undefined, undefined, staged];
      await this.run(owner, (session) => session.query('rollback to batch; release batch'));
      throw refusal;
    }
  }

  /** Waits only while too much is waiting. */
  start(owner: Owner | undefined, job: (session: Session) => Promise<unknown>): Promise<void> {
    return this.#add(owner, { bytes: LEAST_JOB_BYTES }, async () => {
      await this.#turnTo(owner);
      await job(this.session);
    });
  }

  /** One COPY runs on until another job needs the connection. */
  copy(
    owner: Owner,
    table: string,
    columns: readonly string[],
    rows: Buffer,
    at: RowPlaces,
    isBinary = false,
  ): Promise<void> {
    return this.#add(owner, { bytes: Math.max(rows.length, LEAST_JOB_BYTES) }, async () => {
      if (this.#copy?.owner !== owner) await this.#turnTo(owner);
      this.#copy ??= { owner, sender: copySender(this.session, table) };
      await this.#copy.sender.load(columns, rows, at, isBinary);
    });
  }

  /** A number that no row in a staging table has. */
  nextStep(): number {
    return ++this.#lastStep;
  }

  /**
   * Copies rows of `width` cells and a step's number to a staging table, and runs the statements that read them.
   * Its columns are text, so all tables share it: one for each would fill the catalog and the lock table.
   */
  async stage(
    owner: Owner,
    { rows, rowCount, width }: { rows: Buffer; rowCount: number; width: number },
    reading: (stage: string) => readonly string[],
  ): Promise<void> {
    const room = Math.min(Math.max(2 ** Math.ceil(Math.log2(width)), LEAST_STAGE_WIDTH), MOST_STAGE_WIDTH);
    const stage = `pg_temp.faucet_changes_${room}`;
    const cells = (length: number, type = ''): string[] => Array.from({ length }, (_, at) => `c${at}${type}`);
    const stale = this.#staged.get(stage);
    const empties = stale !== undefined && stale >= MOST_STALE_ROWS;
    this.#staged.set(stage, (empties ? 0 : (stale ?? 0)) + rowCount);
    // Behind a pooler, each transaction may be on another server connection.
    const create = `create temp table if not exists ${stage} (step integer, ${cells(room, ' text')})
      with (toast_tuple_target = 8160) on commit delete rows`;
    const statements = [
      ...(stale === undefined ? [create] : empties ? [`truncate ${stage}`] : []),
      `copy ${stage} (${cells(width)}, step) from stdin`,
      ...reading(stage),
    ];
    const [part, bytes] = [{ owner, statements, rows }, rows.length + statements.join().length];
    const open = this.#gathering;
    this.#check();
    if (open?.parts[0]?.owner.isReplica === owner.isReplica && open.bytes < MOST_WAITING_BYTES / 2) {
      open.parts.push(part);
      open.bytes += bytes;
      this.waitingBytes += bytes;
      return this.#makeRoom();
    }
    const job = { parts: [part], bytes };
    const added = this.#add(owner, job, async () => {
      await this.#turnTo(owner);
      if (this.#gathering === job) this.#gathering = undefined;
      await this.#send(job.parts);
    });
    this.#gathering = job;
    return added;
  }

  /** As one query. The rows follow it at once, except through a pooler, which may take them only when asked. */
  #send(parts: readonly Staged[]): Promise<void> {
    const owners = parts.flatMap(({ owner, statements }) => statements.map(() => owner));
    const unsent = parts.map(({ rows }) => rows);
    const sendRows = (wire: Wire, count: number): void => {
      for (const rows of unsent.splice(0, count)) {
        wire.sendCopyFromChunk(rows);
        wire.endCopyFrom();
      }
    };
    let completed = 0;
    return new Promise((resolve) => {
      const query = {
        submit: (wire: Wire): void => {
          wire.query(parts.flatMap(({ statements }) => statements).join(';\n'));
          if (!this.isPooled) sendRows(wire, Infinity);
        },
        handleCopyInResponse: (wire: Wire): void => sendRows(wire, 1),
        handleCommandComplete: (): number => completed++,
        handleReadyForQuery: (): void => resolve(),
        handleError: (thrown: unknown): void =>
          resolve(this.#fail(this.session.explain(thrown), owners[completed])),
      };
      this.session.client.query(query as unknown as pg.Submittable);
    });
  }

  #add(owner: Owner | undefined, size: { readonly bytes: number }, job: () => Promise<void>): Promise<void> {
    const earlier = this.#waiting.at(-1);
    const work = async (): Promise<void> => {
      await earlier;
      try {
        if (this.#failure === undefined) await job();
      } catch (thrown) {
        this.#fail(thrown, owner);
      }
      this.waitingBytes -= size.bytes;
      void this.#waiting.shift();
    };
    this.#gathering = undefined;
    this.waitingBytes += size.bytes;
    this.#waiting.push(work());
    return this.#makeRoom();
  }

  async #makeRoom(): Promise<void> {
    while (this.waitingBytes > MOST_WAITING_BYTES && this.#waiting.length > 0) await this.#waiting[0];
    this.#check();
  }

  async #turnTo(owner: Owner | undefined): Promise<void> {
    const copy = this.#copy;
    this.#copy = undefined;
    await copy?.sender.finish().catch((thrown: unknown) => this.#fail(thrown, copy.owner));
    this.#check();
    if (owner === undefined || owner.isReplica === this.#isReplica) return;
    this.#isReplica = owner.isReplica;
    await this.session.query(
      `set local session_replication_role = ${owner.isReplica ? 'replica' : 'default'}`,
    );
  }

  #fail(thrown: unknown, owner: Owner | undefined): void {
    this.#failure ??= {
      original: thrown,
      thrown: owner ? errorOfTable(asFaucetError(thrown), this.doing, owner.label) : thrown,
    };
  }

  #check(): void {
    if (this.#failure !== undefined) throw this.#failure.thrown;
  }
}
