import { abortable } from '@faucet/core';
import { type Access, SETTINGS, Session } from './session.ts';

/** A lock that a copy of ours holds may be what another's lock waits for, and the server cannot see that circle. */
const LOCK_TIMEOUT = `set local lock_timeout = '30s'`;

/** One connection for many short transactions, in turn. It connects on first use, and again if it was lost. */
export class KeptSession {
  #session: Session | undefined;
  #closing = new AbortController();
  #queue: Promise<unknown> = Promise.resolve();

  constructor(
    private readonly url: string,
    private readonly doing: string,
  ) {}

  /** A transaction that only reads sees one snapshot. */
  run<Result>(
    access: Access,
    signal: AbortSignal | undefined,
    work: (session: Session) => Promise<Result>,
  ): Promise<Result> {
    const closing = this.#closing.signal;
    const done = this.#queue.then(async () => {
      const session = await this.#begin(access, closing);
      try {
        const result = await work(session);
        await session.query('commit');
        return result;
      } catch (thrown) {
        this.#session = undefined;
        await session.close();
        throw thrown;
      }
    });
    this.#queue = done.catch(() => {});
    return signal === undefined ? done : abortable(done, signal);
  }

  async close(): Promise<void> {
    const session = this.#session;
    this.#session = undefined;
    this.#closing.abort(new Error('the connection was closed'));
    this.#closing = new AbortController();
    await session?.close();
  }

  async #begin(access: Access, closing: AbortSignal): Promise<Session> {
    const isolation = access === 'read only' ? 'repeatable read' : 'read committed';
    const begin = `begin isolation level ${isolation} ${access}; ${SETTINGS}; ${LOCK_TIMEOUT}`;
    const kept = this.#session;
    if (kept !== undefined) {
      try {
        await kept.query(begin);
        return kept;
      } catch {
        // The server may have ended it while it was idle.
        await kept.close();
      }
    }
    const session = await Session.open(this.url, 'read only', this.doing, closing);
    this.#session = session;
    await session.query(`rollback; ${begin}`);
    return session;
  }
}
