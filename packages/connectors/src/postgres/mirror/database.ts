import {
  type Batch,
  type ComponentContext,
  nameMask,
  type ProbeResult,
  type ReadOptions,
  type SourceTable,
} from '@faucet/core';
import type { ReadLimits } from '@faucet/core/components/connector-options.ts';
import type { Incremental } from '@faucet/tables/incremental/options.ts';
import type {
  DatabaseLog,
  MirrorDatabase,
  Snapshot,
  SnapshotRequest,
  TableFilter,
  TableName,
} from '@faucet/tables/mirror/database.ts';
import { isFollowed } from '@faucet/tables/mirror/discovery.ts';
import { streamId } from '@faucet/tables/mirror/patterns.ts';
import { sourceDataset } from '../catalog/dataset.ts';
import { KeptSession } from '../connection/kept-session.ts';
import { tableUri } from '../connection/options.ts';
import { compareLsn } from '../log/lsn.ts';
import type { LogNames } from '../log/options.ts';
import { probeLog } from '../log/probe.ts';
import { publishOnly } from '../log/publication.ts';
import { batchOf, type LogRow } from '../log/rows.ts';
import { Slot } from '../log/slot.ts';
import { READING, readRows } from '../read/read.ts';
import { listTables, type PostgresTable } from './catalog.ts';
import { Filler } from './fill.ts';
import { openSnapshot, outwaitWriters, type SnapshotSettings } from './snapshot.ts';

interface MirrorOptions extends ReadLimits {
  readonly connection_url: string;
  readonly max_connections: number;
}

const POSITION =
  'select pg_catalog.pg_current_wal_insert_lsn()::text as lsn where not pg_catalog.pg_is_in_recovery()';

export class PostgresMirror implements MirrorDatabase<PostgresTable, LogRow> {
  readonly log?: DatabaseLog<PostgresTable, LogRow>;
  readonly #kept: KeptSession;
  readonly #settings: SnapshotSettings;
  /** The last look at the catalog. Rows in the log are matched by oid, as a table may have had another name. */
  #listed = { at: '0/0', names: new Map<number, TableName>() };

  constructor(
    private readonly given: MirrorOptions,
    names: LogNames | undefined,
    private readonly context: ComponentContext,
  ) {
    const { connection_url, max_connections } = given;
    const named = new Map<string, Pick<SourceTable, 'uri' | 'dataset'>>();
    this.#kept = new KeptSession(connection_url, READING);
    this.#settings = {
      ...given,
      names,
      namesOf(schema, table) {
        const id = streamId({ schema, name: table });
        if (!named.has(id)) {
          named.set(id, {
            uri: tableUri(connection_url, schema, table, context.secrets),
            dataset: sourceDataset({ connection_url, max_connections, schema, table }, nameMask(context)),
          });
        }
        return named.get(id)!;
      },
    };
    if (names !== undefined) this.log = this.#logOf(names);
  }

  listTables(isWanted: TableFilter, signal: AbortSignal): Promise<PostgresTable[]> {
    return this.#kept.run('read only', signal, async (session) => {
      const [now] = this.log === undefined ? [] : await session.query<{ lsn: string }>(POSITION);
      const tables = await listTables(session, isWanted, this.#settings);
      this.#listed = { at: now?.lsn ?? '0/0', names: new Map(tables.map((table) => [table.oid, table])) };
      return tables;
    });
  }

  /**
   * A slot could export a snapshot at an exact position, but making one waits for every writer on the server,
   * and the sink may be one. So this takes a plain snapshot, and says which transactions in the log it lacks.
   */
  async snapshot(
    tables: readonly PostgresTable[],
    { inLog, readers }: SnapshotRequest,
    signal: AbortSignal,
  ): Promise<Snapshot<PostgresTable>> {
    const { max_connections } = this.given;
    if (inLog) {
      await outwaitWriters(
        (text, values) => this.#kept.run('read only', signal, (session) => session.query(text, values)),
        tables.filter(isFollowed),
        this.context.log,
      );
    } else {
      await this.#kept.close();
    }
    const most = Math.max(1, max_connections - (inLog ? 2 : 0));
    const snapshot = await openSnapshot(tables, Math.min(readers, most), this.#settings, signal);
    try {
      return { ...snapshot, position: inLog ? await this.log!.end(signal) : undefined };
    } catch (thrown) {
      await snapshot.close();
      throw thrown;
    }
  }

  readIncrement(
    table: PostgresTable,
    incremental: Incremental,
    signal: AbortSignal,
    options: ReadOptions,
  ): AsyncIterable<Batch> {
    const key = incremental.key.length > 0 ? incremental.key : table.key;
    const from = `select * from ${table.from}`;
    const settings = { ...this.given, from, params: [], log: this.context.log };
    return readRows({ ...settings, incremental: { ...incremental, key } }, signal, options);
  }

  probe(signal: AbortSignal): AsyncIterable<ProbeResult> {
    return probeLog(this.given.connection_url, this.#settings.names, signal);
  }

  close(): Promise<void> {
    return this.#kept.close();
  }

  #logOf(names: LogNames): DatabaseLog<PostgresTable, LogRow> {
    const slot = new Slot(this.#kept, { ...this.given, names, log: this.context.log });
    const filler = new Filler(this.#kept, slot);
    const readerOf =
      (source: Pick<Slot, 'read'>): DatabaseLog<PostgresTable, LogRow>['read'] =>
      ({ from, tableOf }, signal) =>
        source.read(from, signal, {
          tableOf: ({ oid }) => {
            const name = this.#listed.names.get(oid);
            return name && tableOf(name);
          },
          // The server describes a table anew after any DDL on it.
          isNews: (relation, { position }) =>
            compareLsn(position, this.#listed.at) >= 0 &&
            (this.#listed.names.has(relation.oid) || tableOf(relation) !== undefined),
        });
    return {
      ...slot.operations,
      batchOf,
      fill: (table, changes, signal) => filler.fill(table, changes, signal),
      include: (tables, signal) =>
        this.#kept.run('read write', signal, (session) => publishOnly(session, names, tables)),
      read: readerOf(slot),
      async fork(signal) {
        const fork = await slot.fork(signal);
        return { read: readerOf(fork), close: fork.close };
      },
    };
  }
}
