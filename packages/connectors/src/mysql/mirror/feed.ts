import { type ComponentContext, FaucetError, probe, type Source } from '@faucet/core';
import type { DatabaseLog, TableFilter } from '@faucet/tables/mirror/database.ts';
import { checkReadable } from '@faucet/tables/mirror/discovery.ts';
import { changeFeed, type FeedDatabase } from '@faucet/tables/mirror/feed.ts';
import { streamId, tableFilter } from '@faucet/tables/mirror/patterns.ts';
import { addressOf, type Row } from '@faucet/tables/sql/engine.ts';
import { Unreadable } from '../binlog/bytes.ts';
import { SPELLINGS } from '../binlog/cells.ts';
import { isStoredAs } from '../binlog/metadata.ts';
import { spellPosition } from '../binlog/position.ts';
import type { QualifiedName } from '../binlog/statements.ts';
import { mysqlDatabase, serverOf } from '../connection/options.ts';
import { declaredColumn } from '../connection/results.ts';
import { type MysqlTable, SYSTEM_SCHEMAS } from './catalog.ts';
import type { CdcOptions } from './feed-options.ts';
import { type LogReader, MysqlLog } from './log.ts';
import { confirmed } from './server.ts';

const FIRST_OFFSET = 4;

/** A feed cannot copy a table again, so it reads each row by the columns that the log gives for it. */
const shapeOf: LogReader['shapeOf'] = (table, stored, described) => {
  if (described === undefined)
    throw new Unreadable('its rows were logged before binlog_row_metadata was FULL');
  const columns = described
    .map((column, index) => {
      // The log does not tell MariaDB's json, uuid and addresses from other strings.
      const now = table.columns.find(({ name }) => name === column.name);
      const isSpelt =
        now !== undefined && now.type in SPELLINGS && column.length === (now.type === 'inet4' ? 4 : 16);
      const isSame =
        (isSpelt || now?.type === 'json') &&
        now.charset === column.charset &&
        isStoredAs(now, stored[index]!);
      return isSame ? now : column;
    })
    .filter(({ name }) => !/^(DB_ROW_HASH_\d+$|!hidden!)/.test(name));
  const results = columns.map(declaredColumn);
  return { ...table, columns, results, fields: results.map(({ field }) => field), key: [] };
};

const lose: LogReader['lose'] = (table, why) => {
  throw new FaucetError('NOT_SUPPORTED', `cannot give every change to ${streamId(table)}: ${why}`, {
    hint: 'Put it in exclude_tables, or run with --full-refresh to start again without the changes so far. A mysql source with changes: log can mirror it.',
  });
};

export function mysqlFeed(given: CdcOptions, context: ComponentContext): Source {
  const server = serverOf(given.connection_url);
  const database = mysqlDatabase(given.connection_url, context);
  const names = {
    uri: `${database.uri}?changes`,
    dataset: { ...addressOf(database, 1), name: database.name || 'binlog' },
  };
  const matches = tableFilter(
    given.include_tables.length > 0 ? given.include_tables : ['*.*'],
    given.exclude_tables,
  );
  const isWanted: TableFilter = (table) =>
    !SYSTEM_SCHEMAS.includes(table.schema!) && matches(table, server.database);
  const binlog = new MysqlLog({
    ...given,
    batch_size: 0,
    server,
    serverId: given.server_id,
    use: 'feed',
    namesOf: () => names,
  });
  let tables = new Map<string, MysqlTable>();

  async function list(signal: AbortSignal): Promise<MysqlTable[]> {
    const found = await binlog.list(isWanted, signal);
    found.forEach(checkReadable);
    tables = new Map(found.map((table) => [streamId(table), table]));
    return found;
  }

  /** The log may have rows of a table that has been dropped since. */
  function tableOf({ schema, name }: QualifiedName): MysqlTable | undefined {
    const id = streamId({ schema, name });
    if (!tables.has(id) && isWanted({ schema, name }, server.database)) {
      const nothing = { fields: [], key: [], lacks: [], columns: [], results: [], cascades: [], shape: '' };
      tables.set(id, {
        ...names,
        ...nothing,
        schema,
        name,
        hasTransactions: true,
        hasHiddenColumns: false,
        isLogged: () => true,
      });
    }
    return tables.get(id);
  }

  const start: DatabaseLog['start'] = async (stored, signal) => {
    const place = await binlog.start(stored, signal);
    const wanted = given.start_position;
    if (stored !== undefined || wanted.type === 'current') return place;
    const first =
      wanted.type === 'file_pos'
        ? { file: wanted.file, offset: wanted.pos }
        : { file: (await binlog.files(signal))[0]!.file, offset: FIRST_OFFSET };
    return { ...place, position: spellPosition(await confirmed(server, first, signal)) };
  };

  const feed: FeedDatabase<MysqlTable> = {
    log: {
      start,
      end: (signal) => binlog.end(signal),
      compare: binlog.compare,
      batchOf: (table, rows, options) => binlog.batchOf(table, rows as Row[], options),
      lag: (position, signal) => binlog.lag(position, signal),
      release: binlog.release,
    },
    async *events(from, signal) {
      await list(signal);
      for await (const step of binlog.events(from, { tableOf, shapeOf, lose, needsShapes: false }, signal)) {
        yield step;
        if (step.at(-1)?.kind === 'ddl') await list(signal);
      }
    },
    async *probe(signal) {
      let isUsable = true;
      for await (const result of binlog.probe(signal)) {
        isUsable &&= result.status === 'ok';
        yield result;
      }
      if (!isUsable) return;
      yield await probe('tables', async () => `${(await list(signal)).length} found`);
      for (const [id, { lacks }] of tables)
        for (const lack of lacks) yield { ...lack, message: `${id}: ${lack.message}` };
    },
    close: () => binlog.close(),
  };
  const ops = { insert: 'c', update: 'u', delete: 'd' };
  return changeFeed({ ...names, ops, idle_timeout: given.idle_timeout, open: async () => feed });
}
