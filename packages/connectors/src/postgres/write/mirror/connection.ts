import { asFaucetError, type RowPlaces } from '@faucet/core';
import { errorOfTable } from '@faucet/tables/write/mirror/load.ts';
import pg from 'pg';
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

interface CopyWire {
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
  #failure: { readonly thrown: unknown } | undefined;
  #copy: { readonly owner: Owner; readonly sender: RowSender } | undefined;
  #isReplica = false;
  /** The rows in each staging table that this transaction has used. */
  readonly #staged = new Map<string, number>();
  #lastStep = 0;

  constructor(
    readonly session: Session,
    private readonly doing: string,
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

  /** Waits only while too much is waiting. */
  start(owner: Owner | undefined, job: (session: Session) => Promise<unknown>, bytes = 0): Promise<void> {
    return this.#add(owner, bytes, async () => {
      await this.#turnTo(owner);
      await job(this.session);
    });
  }

  /** One COPY runs on until another job needs the connection. */
  copy(owner: Owner, table: string, columns: readonly string[], rows: Buffer, at: RowPlaces): Promise<void> {
    return this.#add(owner, rows.length, async () => {
      if (this.#copy?.owner !== owner) await this.#turnTo(owner);
      this.#copy ??= { owner, sender: copySender(this.session, table) };
      await this.#copy.sender.load(columns, rows, at);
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
  stage(
    owner: Owner,
    { rows, rowCount, width }: { rows: Buffer; rowCount: number; width: number },
    statements: (stage: string) => readonly string[],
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
    const sql = [
      ...(stale === undefined ? [create] : empties ? [`truncate ${stage}`] : []),
      `copy ${stage} (${cells(width)}, step) from stdin`,
      ...statements(stage),
    ].join(';\n');
    return this.start(owner, (session) => session.guard(withCopyData(session, sql, rows)), rows.length);
  }

  async #add(owner: Owner | undefined, size: number, job: () => Promise<void>): Promise<void> {
    this.#check();
    const bytes = Math.max(size, LEAST_JOB_BYTES);
    const earlier = this.#waiting.at(-1);
    const work = async (): Promise<void> => {
      await earlier;
      try {
        if (this.#failure === undefined) await job();
      } catch (thrown) {
        this.#fail(thrown, owner);
      }
      this.waitingBytes -= bytes;
      void this.#waiting.shift();
    };
    this.waitingBytes += bytes;
    this.#waiting.push(work());
    while (this.waitingBytes > MOST_WAITING_BYTES) await this.#waiting[0];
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
      thrown: owner ? errorOfTable(asFaucetError(thrown), this.doing, owner.label) : thrown,
    };
  }

  #check(): void {
    if (this.#failure !== undefined) throw this.#failure.thrown;
  }
}

/** Runs statements of which one is a COPY FROM STDIN. As one query, they save a round trip for each. */
function withCopyData(session: Session, sql: string, rows: Buffer): Promise<void> {
  return new Promise((resolve, reject) => {
    const query = new pg.Query(sql, undefined, (error) => (error ? reject(error) : resolve()));
    const handleCopyInResponse = (wire: CopyWire): void => {
      wire.sendCopyFromChunk(rows);
      wire.endCopyFrom();
    };
    session.client.query(Object.assign(query, { handleCopyInResponse }));
  });
}
