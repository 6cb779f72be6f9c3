import { setTimeout as sleep } from 'node:timers/promises';
import { FaucetError, type Logger, type LogLag } from '@faucet/core';
import type { DatabaseLog, LogEvent, LogPlace } from '@faucet/tables/mirror/database.ts';
import { logGap } from '@faucet/tables/mirror/errors.ts';
import { serverErrorOf } from '../connection/errors.ts';
import type { KeptSession } from '../connection/kept-session.ts';
import { quoteName, type Session } from '../connection/session.ts';
import { bytesPast, compareLsn } from './lsn.ts';
import type { LogNames } from './options.ts';
import { type LoggedTable, PgOutput, type RecordLimit, type RelationReader } from './pgoutput.ts';
import { logChecks } from './probe.ts';
import { checkPublication, createPublication } from './publication.ts';
import { Replication } from './replication.ts';
import type { LogRow } from './rows.ts';

const IN_USE = '55006';
const UNDEFINED_OBJECT = '42704';
/** How long the server process of a killed run may take to let go of the slot. */
const IN_USE_WAIT_MS = 10_000;
const POLL_MS = 50;
const STATUS_SECONDS = 10;
const NOTE_AFTER_MS = 5000;

const SLOT = `
  select s.confirmed_flush_lsn::text as confirmed, s.restart_lsn::text as restart,
    s.slot_name is not null as is_present, s.wal_status = 'lost' or s.restart_lsn is null or s.confirmed_flush_lsn is null as is_lost,
    s.plugin = 'pgoutput' and s.database = current_database() as is_fit,
    pg_catalog.pg_current_wal_insert_lsn()::text as now,
    floor(extract(epoch from pg_catalog.pg_postmaster_start_time()) * 1000)::text as started
  from (select) one left join pg_catalog.pg_replication_slots s on s.slot_name = $1`;

/** A pipeline with a new name or target has no bookmark that would lead to its old slot. */
const IDLE_SLOTS = `select slot_name as name from pg_catalog.pg_replication_slots
  where database = current_database() and not active and slot_name ~ '^faucet_[0-9a-f]{20}$'`;

interface SlotState {
  readonly is_present: boolean;
  readonly is_lost: boolean;
  readonly is_fit: boolean | null;
  readonly confirmed: string;
  readonly restart: string | null;
  readonly now: string;
  /** When the server started, in milliseconds. */
  readonly started: string;
}

export interface SlotSettings extends RecordLimit {
  readonly connection_url: string;
  readonly names: LogNames;
  readonly log: Logger;
  readonly create_slot_if_missing?: boolean;
  readonly start_lsn?: string | undefined;
  readonly status_update_interval?: number;
}

/** A replication slot, with its publication. The server is told of no position before that is stored. */
export class Slot {
  readonly operations: Required<
    Pick<DatabaseLog, 'start' | 'end' | 'compare' | 'acknowledge' | 'lag' | 'release'>
  > = {
    start: (stored, signal) => this.#start(stored, signal),
    end: (signal) => this.#end(signal),
    compare: compareLsn,
    acknowledge: (position) => this.#acknowledge(position),
    lag: (position, signal) => this.#lag(position, signal),
    release: (signal) => this.#release(signal),
  };
  readonly #name: string;
  readonly #label: string;
  #stream: Replication | undefined;

  constructor(
    private readonly kept: KeptSession,
    private readonly settings: SlotSettings,
  ) {
    this.#name = settings.names.slot;
    this.#label = `the replication slot ${this.#name}`;
  }

  async isUsable(signal: AbortSignal): Promise<boolean> {
    const { is_present, is_lost } = await this.#state(signal);
    return is_present && !is_lost;
  }

  async *read<Table extends LoggedTable>(
    from: string,
    signal: AbortSignal,
    reader: RelationReader<Table>,
  ): AsyncGenerator<LogEvent<Table, LogRow>[]> {
    const { connection_url, names, status_update_interval = STATUS_SECONDS } = this.settings;
    let stream: Replication | undefined;
    try {
      await this.#whenFree(async () => {
        await stream?.close();
        stream = await Replication.open(connection_url, signal);
        await stream.start(names, from, 1000 * status_update_interval);
      });
      // The server would go on from the slot's own position without a word, if that were later.
      this.#checkHolds(await this.#state(signal), from);
      this.#stream = stream;
      const decoder = new PgOutput(reader, this.settings);
      for (;;) {
        yield* decoder.decode(await stream!.next());
        stream!.received = decoder.position ?? stream!.received;
      }
    } catch (thrown) {
      const error = serverErrorOf(thrown);
      if (error !== undefined) this.#checkKept(await this.#state(signal));
      if (error?.code !== UNDEFINED_OBJECT) throw thrown;
      throw logGap(`the publication ${names.publication} did not exist when some of the log was written`);
    } finally {
      this.#stream = undefined;
      await stream?.close();
    }
  }

  /** A temporary copy of the slot, which can be read while a run holds the slot itself. */
  async fork(signal: AbortSignal): Promise<Pick<Slot, 'read'> & { close(): Promise<void> }> {
    const { settings } = this;
    this.#checkKept(await this.#state(signal));
    const stream = await Replication.open(settings.connection_url, signal);
    const slot = await stream.copySlot(this.#name).catch(async (thrown: unknown) => {
      await stream.close();
      throw thrown;
    });
    return {
      async *read(from, _, reader) {
        await stream.start({ ...settings.names, slot }, from, 1000 * STATUS_SECONDS);
        const decoder = new PgOutput(reader, settings);
        for (;;) yield* decoder.decode(await stream.next());
      },
      close: () => stream.close(),
    };
  }

  async #start(stored: LogPlace | undefined, signal: AbortSignal): Promise<LogPlace> {
    const { names, connection_url } = this.settings;
    const isPublished = await this.kept.run('read only', signal, async (session) => {
      const { senders: _, ...checks } = await logChecks(session, names);
      for (const check of Object.values(checks)) await check();
      return checkPublication(session, names);
    });
    const connection = await Replication.open(connection_url, signal);
    const history = `${this.#name} ${await connection.identify().finally(() => connection.close())}`;
    const state = await this.#state(signal);
    const origin = `${history} ${state.started}`;
    if (state.is_present && !state.is_fit) {
      throw new FaucetError('CONFIG_INVALID', `${this.#label} is not one of pgoutput in this database`, {
        hint: 'Set another slot_name.',
      });
    }
    if (stored === undefined) return { origin, position: await this.#begin(state, isPublished, signal) };

    const [storedSlot] = stored.origin.split(' ');
    if (storedSlot !== this.#name) {
      throw new FaucetError(
        'STATE_INVALID',
        `the bookmark is of the replication slot ${storedSlot}, not ${this.#name}`,
        {
          hint: `The default name follows the sink's address. Set slot_name: ${storedSlot} to go on.`,
        },
      );
    }
    if (!stored.origin.startsWith(`${history} `))
      throw logGap('the server is another than the bookmark is of, or was restored or promoted');
    this.#checkHolds(state, stored.position);
    if (!isPublished) throw logGap(`the publication ${names.publication} is gone`);
    if (
      compareLsn(stored.position, state.now) > 0 ||
      (stored.origin !== origin && (await this.#isRewound(state, stored, signal)))
    )
      throw logGap('the server was restored to a time before the bookmark');
    return { origin, position: stored.position };
  }

  /** A server that went back to a disk snapshot has written, since it started, log that the bookmark is past. */
  async #isRewound(
    { confirmed, started }: SlotState,
    { position }: LogPlace,
    signal: AbortSignal,
  ): Promise<boolean> {
    if (compareLsn(confirmed, position) >= 0) return false;
    await this.#end(signal);
    let isRewound = false;
    const reader: RelationReader<never> = {
      tableOf: () => undefined,
      begins(transaction) {
        isRewound ||= transaction.time >= Number(started) && compareLsn(transaction.position, position) < 0;
      },
    };
    for await (const events of this.read(confirmed, signal, reader)) {
      if (
        isRewound ||
        events.some((event) => event.kind === 'position' && compareLsn(event.position, position) >= 0)
      )
        break;
    }
    return isRewound;
  }

  /** The publication comes first: the server fails on any change that is older than it. */
  async #begin(state: SlotState, isPublished: boolean, signal: AbortSignal): Promise<string> {
    const { names, create_slot_if_missing = true } = this.settings;
    const start_lsn = this.settings.start_lsn?.toUpperCase();
    // A full refresh that fails leaves the old bookmark, which still needs the slot's log.
    const isKept = state.is_present && !state.is_lost && (isPublished || !names.ownsSlot);
    if (!isKept && !create_slot_if_missing) {
      throw new FaucetError('NOT_FOUND', `${this.#label} does not exist, or has lost its log`, {
        hint: `SELECT pg_create_logical_replication_slot('${this.#name}', 'pgoutput');`,
      });
    }
    if (
      start_lsn !== undefined &&
      !(isKept && compareLsn(state.confirmed, start_lsn) <= 0 && compareLsn(start_lsn, state.now) <= 0)
    ) {
      throw new FaucetError('CONFIG_INVALID', `${this.#label} does not hold the log at start_lsn`, {
        hint: 'Remove start_lsn to start where the slot is.',
      });
    }
    if (!isPublished)
      await this.kept.run('read write', signal, (session) => createPublication(session, names));
    if (isKept && names.isFeed) return start_lsn ?? state.confirmed;
    const note = setTimeout(
      () => this.settings.log.warn(`${this.#label} waits for the transactions that are open on the server`),
      NOTE_AFTER_MS,
    );
    try {
      return await (isKept ? this.#skipToNow(signal) : this.#create(state, signal));
    } finally {
      clearTimeout(note);
    }
  }

  async #create({ is_present }: SlotState, signal: AbortSignal): Promise<string> {
    if (is_present) await this.#drop(signal);
    const [made] = await this.kept.run('read write', signal, async (session) => {
      await session.query('set local lock_timeout = 0; set local statement_timeout = 0');
      const create = `select lsn::text from pg_catalog.pg_create_logical_replication_slot($1, 'pgoutput')`;
      for (const { name } of await session.query<{ name: string }>(IDLE_SLOTS)) {
        this.settings.log.warn(
          `the replication slot ${name} is also faucet's, and keeps the server's log. If it is of this pipeline under an earlier name or target, remove it with faucet state reset on that config, or with SELECT pg_drop_replication_slot('${name}'); DROP PUBLICATION IF EXISTS ${name};`,
        );
      }
      return session.query<{ lsn: string }>(create, [this.#name]);
    });
    return made!.lsn;
  }

  /** Like a new slot, it starts after the transactions that are open now, which may be older than the publication. */
  async #skipToNow(signal: AbortSignal): Promise<string> {
    // This moves nothing, and fails while another run reads the slot.
    const hold = `select pg_catalog.pg_replication_slot_advance(slot_name, confirmed_flush_lsn)
      from pg_catalog.pg_replication_slots where slot_name = $1`;
    await this.#use(signal, (session) => session.query(hold, [this.#name]));
    const ask = async (text: string, ...values: string[]): Promise<string | undefined> =>
      (await this.kept.run('read write', signal, (session) => session.query<{ id: string }>(text, values)))[0]
        ?.id;
    const newest = await ask('select pg_catalog.txid_current()::text as id');
    const older =
      'select 1 as id where pg_catalog.txid_snapshot_xmin(pg_catalog.txid_current_snapshot()) < $1';
    while ((await ask(older, newest!)) !== undefined) await sleep(POLL_MS);
    return this.#end(signal);
  }

  /** A message of its own is flushed with its commit, so the server is sure to read the log that far. */
  async #end(signal: AbortSignal): Promise<string> {
    return this.kept.run('read write', signal, async (session) => {
      await session.query('set local synchronous_commit = local');
      const emit = `select pg_catalog.pg_logical_emit_message(true, 'faucet', ''::text)::text as lsn`;
      return (await session.query<{ lsn: string }>(emit))[0]!.lsn;
    });
  }

  async #acknowledge(position: string): Promise<void> {
    if (this.#stream?.confirm(position)) return;
    const advance = `select pg_catalog.pg_replication_slot_advance(slot_name, $2) from pg_catalog.pg_replication_slots
      where slot_name = $1 and confirmed_flush_lsn < $2`;
    await this.#use(undefined, (session) => session.query(advance, [this.#name, position]));
  }

  async #lag(position: string | undefined, signal: AbortSignal): Promise<LogLag> {
    const { now, restart } = await this.#state(signal);
    return {
      behindBytes: position === undefined ? undefined : Math.max(0, bytesPast(now, position)),
      retainedBytes: restart === null ? undefined : bytesPast(now, restart),
    };
  }

  async #release(signal: AbortSignal): Promise<string[]> {
    const { names, create_slot_if_missing = true } = this.settings;
    const removed: string[] = [];
    if (create_slot_if_missing && (await this.#state(signal)).is_fit) {
      await this.#drop(signal);
      removed.push(this.#label);
    }
    if (!names.ownsPublication) return removed;
    await this.kept.run('read write', signal, async (session) => {
      const exists = 'select from pg_catalog.pg_publication where pubname = $1';
      if ((await session.query(exists, [names.publication])).length === 0) return;
      await session.query(`drop publication ${quoteName(names.publication)}`);
      removed.push(`the publication ${names.publication}`);
    });
    return removed;
  }

  #drop(signal: AbortSignal): Promise<void> {
    const drop = `select pg_catalog.pg_drop_replication_slot(slot_name) from pg_catalog.pg_replication_slots where slot_name = $1`;
    return this.#use(signal, (session) => session.query(drop, [this.#name]));
  }

  async #state(signal: AbortSignal): Promise<SlotState> {
    return (
      await this.kept.run('read only', signal, (session) => session.query<SlotState>(SLOT, [this.#name]))
    )[0]!;
  }

  #checkKept({ is_present, is_lost }: SlotState): void {
    if (!is_present) throw logGap(`${this.#label} is gone`);
    if (is_lost) throw logGap(`${this.#label} has lost its log to max_slot_wal_keep_size`);
  }

  #checkHolds(state: SlotState, position: string): void {
    this.#checkKept(state);
    if (compareLsn(state.confirmed, position) > 0)
      throw logGap(`${this.#label} is past the bookmark: it was made again, or another reader uses it`);
  }

  #use(signal: AbortSignal | undefined, work: (session: Session) => Promise<unknown>): Promise<void> {
    return this.#whenFree(() => this.kept.run('read write', signal, work));
  }

  async #whenFree(work: () => Promise<unknown>): Promise<void> {
    const deadline = Date.now() + IN_USE_WAIT_MS;
    for (let waitMs = POLL_MS; ; waitMs *= 1.5) {
      try {
        return void (await work());
      } catch (thrown) {
        if (serverErrorOf(thrown)?.code !== IN_USE) throw thrown;
        if (Date.now() > deadline) {
          throw new FaucetError('STATE_LOCKED', `${this.#label} is in use`, {
            hint: 'Stop the other run. pg_replication_slots has its process in active_pid.',
            retryable: true,
          });
        }
      }
      await sleep(waitMs);
    }
  }
}
