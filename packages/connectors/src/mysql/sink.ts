import { defineSink, option } from '@faucet/core';
import { maxConnectionsOption } from '@faucet/core/components/connector-options.ts';
import { sinkOptions, sqlSink } from '@faucet/tables/sql/sink.ts';
import { checkSinkOptions } from '@faucet/tables/write/mirror/options.ts';
import { TABLE_CAPABILITIES } from '@faucet/tables/write/table-sink.ts';
import { checkTableOptions } from '@faucet/tables/write/write-options.ts';
import { checkConnectionUrl, connectionUrlOption, mysqlDatabase, serverOf } from './connection/options.ts';

export const mysqlSink = defineSink({
  type: 'mysql',
  summary: 'Loads a MySQL or MariaDB table in one transaction, and creates it if it is missing.',
  capabilities: TABLE_CAPABILITIES,
  identifiedBy: ['connection_url', 'table_name', 'deletes'],
  options: option.object('', {
    connection_url: connectionUrlOption,
    ...sinkOptions,
    max_connections: maxConnectionsOption.default(5),
  }),
  check: (given) => [
    ...checkConnectionUrl(given.connection_url),
    ...checkSinkOptions(given, 'table_name', checkTableOptions),
  ],
  create(given, context) {
    const database = mysqlDatabase(given.connection_url, context);
    return sqlSink(given, context, database, {
      place: `the database ${database.name}`,
      engine: async () =>
        (await import('./mirror-engine.ts')).mysqlMirrorEngine(serverOf(given.connection_url)),
    });
  },
});
