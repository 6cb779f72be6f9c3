import type { ComponentContext, Source } from '@faucet/core';
import type { DatabaseLog, MirrorDatabase } from '@faucet/tables/mirror/database.ts';
import { streamId } from '@faucet/tables/mirror/patterns.ts';
import type { Row } from '@faucet/tables/sql/engine.ts';
import { SqlMirror } from '@faucet/tables/sql/mirror.ts';
import { Unreadable } from '../binlog/bytes.ts';
import { isStoredAs } from '../binlog/metadata.ts';
import { mysqlDatabase, serverOf } from '../connection/options.ts';
import type { MysqlTable } from './catalog.ts';
import { type LogReader, MysqlLog } from './log.ts';
import { takeSnapshot } from './snapshot.ts';

/**
 * The log need not name its columns. A table is copied again at each statement that alters it, so the rows that
 * are read for it have the catalog's.
 */
const shapeOf: LogReader['shapeOf'] = (table, stored, described) => {
  const { columns, hasHiddenColumns } = table;
  const fits =
    (hasHiddenColumns ? stored.length >= columns.length : stored.length === columns.length) &&
    columns.every((column, index) => isStoredAs(column, stored[index]!));
  if (!fits) throw new Unreadable('its rows in the log have other columns than it has now');
  if (described === undefined) return table;
  return {
    ...table,
    columns: columns.map((column, index) => ({ ...column, members: described[index]!.members })),
  };
};

export function mysqlMirror(
  given: SqlMirror['given'] & { readonly connection_url: string },
  context: ComponentContext,
  condition: string,
): Source {
  const server = serverOf(given.connection_url);
  const mirror = new SqlMirror(given, context, mysqlDatabase(given.connection_url, context), condition);
  const use = given.changes ?? 'snapshot';
  const binlog = new MysqlLog({ ...given, server, use, namesOf: (table) => mirror.namesOf(table) });
  const lose: LogReader['lose'] = (table, why) =>
    context.log.info(`${streamId(table)} is copied again: ${why}`);
  const read: DatabaseLog<MysqlTable, Row>['read'] = ({ from, tableOf }, signal) =>
    binlog.events(from, { tableOf, shapeOf, lose, needsShapes: true }, signal);

  const database: MirrorDatabase<MysqlTable, Row> = {
    listTables: (isWanted, signal) => binlog.list(isWanted, signal),
    snapshot(tables, { inLog }, signal) {
      function relist(some: readonly MysqlTable[]): Promise<MysqlTable[]> {
        const ids = new Set(some.map(streamId));
        return binlog.describe((table) => ids.has(streamId(table)), signal);
      }
      return takeSnapshot(tables, inLog, { ...given, server, relist }, signal);
    },
    readIncrement: mirror.readIncrement,
    probe: (signal) => binlog.probe(signal),
    log: given.changes && Object.assign(binlog, { read }),
    close: () => binlog.close(),
  };
  return mirror.source(() => database);
}
