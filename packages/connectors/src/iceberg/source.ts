import { defineSource } from '@faucet/core';
import { checkTableAddress, namesOf } from './options/address.ts';
import { sourceOptions } from './options/source.ts';

export const icebergSource = defineSource({
  type: 'iceberg',
  summary: 'Reads one snapshot of an Apache Iceberg table, through a REST catalog.',
  capabilities: { incremental: false, declares: 'types', tracesSql: false },
  identifiedBy: ['catalog.uri', 'catalog.warehouse', 'namespace', 'table'],
  options: sourceOptions,
  check: checkTableAddress,
  create(given, context) {
    const { uri, id, dataset } = namesOf(given, context);
    return {
      uri,
      dataset,
      reads: async (among) => among.filter((each) => each === id),
      async *read(signal) {
        yield* (await import('./read/read-table.ts')).readTable(given, dataset, context, signal);
      },
      async *probe(signal) {
        yield* (await import('./read/read-table.ts')).probeTable(given, context, signal);
      },
    };
  },
});
