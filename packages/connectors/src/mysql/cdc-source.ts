import type { SourceDefinition } from '@faucet/core';
import { patternFault } from '@faucet/tables/mirror/patterns.ts';
import { checkConnectionUrl } from './connection/options.ts';
import { type CdcOptions, cdcOptions } from './mirror/feed-options.ts';

export const mysqlCdcSource: SourceDefinition<CdcOptions> = {
  kind: 'source',
  type: 'mysql-cdc',
  summary: 'Reads a record for each change in the binary log of MySQL or MariaDB.',
  capabilities: { incremental: true, declares: 'types', tracesSql: false },
  identifiedBy: ['connection_url'],
  options: cdcOptions,
  check: (given) => [
    ...checkConnectionUrl(given.connection_url),
    ...(['include_tables', 'exclude_tables'] as const).flatMap((key) =>
      given[key]
        .map(patternFault)
        .flatMap((fault, index) => (fault ? [{ path: [key, index], ...fault }] : [])),
    ),
  ],
  create: async (given, context) => (await import('./mirror/feed.ts')).mysqlFeed(given, context),
};
