import type { Batch, LogLag, ProbeResult, ReadOptions } from '@faucet/core';
import { recordTooLarge } from '@faucet/files/bytes/scan-batches.ts';
import type { DatabaseLog, LogPlace, TableFilter } from '@faucet/tables/mirror/database.ts';
import { logGap } from '@faucet/tables/mirror/errors.ts';
import { streamId } from '@faucet/tables/mirror/patterns.ts';
import type { Row } from '@faucet/tables/sql/engine.ts';
import { inTable } from '@faucet/tables/sql/mirror.ts';
import { decodeRows, type ResultSettings, sizeOf } from '@faucet/tables/sql/result-batches.ts';
import { probeInTurn } from '@faucet/tables/write/inspect.ts';
import { Charsets } from '../binlog/charsets.ts';
import { binlogEvents } from '../binlog/events.ts';
import { columnsInMap, type LoggedColumn } from '../binlog/metadata.ts';
import { comparePositions, parsePosition, spellPosition } from '../binlog/position.ts';
import { rowReader } from '../binlog/row-reader.ts';
import type { QualifiedName } from '../binlog/statements.ts';
import { layoutOf, type StoredColumn, type TableMap } from '../binlog/table-map.ts';
import type { Server } from '../connection/options.ts';
import type { MysqlSession } from '../connection/session.ts';
import { type CatalogSettings, listTables, type MysqlTable } from './catalog.ts';
import type { MysqlEvent, Reading, Selection } from './changes.ts';
import type { Cascade } from './foreign-keys.ts';
import { confirmed, logChecks, logStatus, openSession, randomServerId, variablesOf } from './server.ts';
import { Transactions } from './transactions.ts';

export interface LogSettings extends ResultSettings, CatalogSettings {
  readonly server: Server;
  readonly serverId?: number | undefined;
}

/** What differs between a mirror's read and a change feed's. */
export interface LogReader extends Pick<Selection, 'needsShapes' | 'lose'> {
  tableOf(name: QualifiedName): MysqlTable | undefined;
  /** The table with the columns of these rows. `described` is set if the log names them. Throws Unreadable. */
  shapeOf(
    table: MysqlTable,
    stored: readonly StoredColumn[],
    described: readonly LoggedColumn[] | undefined,
  ): MysqlTable;
}

/** A server's catalog and its binary log, over one connection that is kept between calls. */
export class MysqlLog implements Omit<DatabaseLog<MysqlTable, Row>, 'read'> {
  #session: Promise<MysqlSession> | undefined;
  #ignoresCase = false;
  /** The tables of the last `list`, and those under each table that cascades into them. */
  #listed: readonly MysqlTable[] = [];
  #children = new Map<string, [MysqlTable, Cascade][]>();
  #charsets: Charsets | undefined;

  constructor(private readonly settings: LogSettings) {}

  async list(isWanted: TableFilter, signal: AbortSignal): Promise<MysqlTable[]> {
    const tables = await this.describe(isWanted, signal);
    [this.#listed, this.#children] = [tables, new Map()];
    for (const table of tables) {
      for (const cascade of table.cascades) {
        const parent = streamId(this.#folded(cascade.parent));
        this.#children.set(parent, [...(this.#children.get(parent) ?? []), [table, cascade]]);
      }
    }
    return tables;
  }

  /** As `list`, but the log goes on being read for the same tables. */
  async describe(isWanted: TableFilter, signal: AbortSignal): Promise<MysqlTable[]> {
    return listTables(await this.#connect(signal), isWanted, this.settings);
  }

  probe(signal: AbortSignal): AsyncIterable<ProbeResult> {
    const { server, use } = this.settings;
    return probeInTurn(() => openSession(server, signal), use === 'snapshot' ? {} : this.#checks(signal));
  }

  async start(stored: LogPlace | undefined, signal: AbortSignal): Promise<LogPlace> {
    const { server } = this.settings;
    const session = await this.#connect(signal);
    for (const check of Object.values(this.#checks(signal))) await check(session);
    const variables = await variablesOf(session);
    this.#ignoresCase = variables.get('lower_case_table_names') !== '0';
    const origin = variables.get('server_uuid') ?? `server_id ${variables.get('server_id')}`;
    const { end } = await logStatus(session);
    if (stored === undefined)
      return { origin, position: spellPosition(await confirmed(server, end, signal)) };
    if (stored.origin !== origin) throw logGap("the bookmark is a place in another server's binary log");
    const position = parsePosition(stored.position);
    if (comparePositions(position, end) > 0)
      throw logGap('the binary log was reset, and now ends before the bookmark');
    if (!(await this.files(signal)).some(({ file }) => file === position.file))
      throw logGap(`the binary log ${position.file} has been purged`);
    await confirmed(server, position, signal);
    return stored;
  }

  async end(signal: AbortSignal): Promise<string> {
    return spellPosition((await logStatus(await this.#connect(signal))).end);
  }

  compare(first: string, second: string): number {
    return comparePositions(parsePosition(first), parsePosition(second));
  }

  /** The files that the server still has, oldest first. */
  async files(signal: AbortSignal): Promise<{ file: string; size: number }[]> {
    const rows = await (await this.#connect(signal)).show('show binary logs');
    return rows.map(([file, size]) => ({ file: String(file), size: Number(size) }));
  }

  async lag(stored: string | undefined, signal: AbortSignal): Promise<LogLag> {
    if (stored === undefined) return {};
    const position = parsePosition(stored);
    const files = await this.files(signal);
    const first = files.findIndex(({ file }) => file === position.file);
    if (first < 0) throw logGap(`the binary log ${position.file} has been purged`);
    return {
      behindBytes: Math.max(
        0,
        files.slice(first).reduce((sum, { size }) => sum + size, -position.offset),
      ),
    };
  }

  /** The server keeps nothing for a reader. */
  async release(): Promise<readonly string[]> {
    return [];
  }

  batchOf(table: MysqlTable, rows: readonly Row[], { adjusted }: Pick<ReadOptions, 'adjusted'>): Batch {
    const { settings } = this;
    try {
      if (
        rows.some(
          (row) =>
            3 * sizeOf(row) > settings.max_record_bytes && sizeOf(row, true) > settings.max_record_bytes,
        )
      )
        throw recordTooLarge('a changed row', settings);
      return decodeRows(rows, table.results, settings, adjusted);
    } catch (thrown) {
      throw inTable(table, thrown);
    }
  }

  async *events(from: string, reader: LogReader, signal: AbortSignal): AsyncGenerator<MysqlEvent[]> {
    const { server, serverId = randomServerId() } = this.settings;
    const session = await this.#connect(signal);
    this.#charsets ??= new Charsets((sql) => session.show(sql));
    const position = parsePosition(from);
    const transactions = new Transactions(
      position,
      this.#selection(reader, session, this.#charsets),
      this.#charsets,
    );
    for await (const events of binlogEvents(server, position.prepared ?? position, serverId, signal))
      yield* transactions.read(events);
  }

  async close(): Promise<void> {
    const session = await this.#session?.catch(() => undefined);
    [this.#session, this.#charsets] = [undefined, undefined];
    await session?.close();
  }

  #selection(reader: LogReader, { flavour }: MysqlSession, charsets: Charsets): Selection {
    const readings = new WeakMap<MysqlTable, Reading & { definition: Buffer }>();
    const named = (name: QualifiedName): MysqlTable | undefined => reader.tableOf(this.#folded(name));
    return {
      needsShapes: reader.needsShapes,
      lose: reader.lose,
      named,
      all: () => this.#listed.flatMap((table) => named(table) ?? []),
      childrenOf: (name) =>
        (this.#children.get(streamId(this.#folded(name))) ?? []).filter(
          ([child]) => named(child) !== undefined,
        ),
      async readingOf(table: MysqlTable, map: TableMap) {
        const known = readings.get(table);
        if (known?.definition.equals(map.definition)) return known;
        const { columns: stored, metadata } = layoutOf(map);
        const shaped = reader.shapeOf(table, stored, await columnsInMap(stored, metadata, flavour, charsets));
        const read = await rowReader(shaped.columns, stored, charsets);
        const reading = {
          table: reader.needsShapes ? table : shaped,
          stored,
          read,
          definition: Buffer.from(map.definition),
        };
        readings.set(table, reading);
        return reading;
      },
    };
  }

  /** A statement may spell a name in any case where the server ignores it. */
  #folded(name: QualifiedName): QualifiedName {
    if (!this.#ignoresCase) return name;
    const lower = { schema: name.schema.toLowerCase(), name: name.name.toLowerCase() };
    return (
      this.#listed.find(
        (table) => table.name.toLowerCase() === lower.name && table.schema.toLowerCase() === lower.schema,
      ) ?? lower
    );
  }

  #checks(signal: AbortSignal): ReturnType<typeof logChecks> {
    const { server, use } = this.settings;
    return logChecks(
      server,
      ['binlog_row_image', ...(use === 'feed' ? ['binlog_row_metadata'] : [])],
      signal,
    );
  }

  #connect(signal: AbortSignal): Promise<MysqlSession> {
    this.#session ??= openSession(this.settings.server, signal);
    return this.#session;
  }
}
