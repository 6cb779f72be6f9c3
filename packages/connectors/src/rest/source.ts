import {
  ANY,
  type Batch,
  defineSource,
  emptyBatch,
  isMap,
  type ProbeResult,
  publicUrl,
  quoted,
  sourceField,
} from '@faucet/core';
import { httpAddress, shownUrl } from '../http/naming.ts';
import { isIncremental, PATH_SLOT, restOptions } from './api/options.ts';

/** Even the import of a module that is loaded goes through Node's resolver, and each child needs these. */
let checking: typeof import('./check.ts') | undefined;
let reading: typeof import('./read.ts') | undefined;

export const restSource = defineSource({
  type: 'rest',
  summary: 'Reads JSON records from an HTTP API, page by page, with every digit kept.',
  capabilities: { incremental: true, declares: 'nothing', tracesSql: false },
  identifiedBy: ['base_url', 'path', 'method', 'query_params', 'query_params_multi', 'body', 'records_path'],
  options: restOptions,
  reservedTokens: (_, key) => (key === 'replication_bind' ? ['bookmark'] : []),
  async check(options) {
    checking ??= await import('./check.ts');
    return checking.checkRest(options);
  },
  create(options, context) {
    const { base_url, path, schema } = options;
    const address = httpAddress(base_url, path, context);
    const setup = { options, context, shown: address.namespace + address.name };
    const properties = isMap(schema) ? schema.get('properties') : undefined;
    const declared = emptyBatch(
      isMap(properties) ? Array.from(properties.keys(), (name) => sourceField(name, ANY)) : [],
    );
    return {
      uri: shownUrl(base_url, context.secrets) + publicUrl(context.secrets.masked(path)),
      dataset: { ...address, name: address.name.replace(PATH_SLOT, '*') },
      // Pages come in any order, so no bookmark holds before the last of them.
      increments: isIncremental(options)
        ? {
            checkpointRows: Infinity,
            repeatsRows: false,
            runsWithoutState: true,
            condition: `the API shows no record late, with ${quoted(options.replication_key!)} below one already read`,
          }
        : undefined,
      async *read(signal, readOptions = {}): AsyncGenerator<Batch> {
        yield declared;
        reading ??= await import('./read.ts');
        const bookmark = yield* reading.readRest(setup, signal, readOptions);
        if (bookmark !== undefined) yield { ...declared, bookmark: () => bookmark };
      },
      async *probe(signal): AsyncGenerator<ProbeResult> {
        const { probeRest } = await import('./probe.ts');
        yield* probeRest(setup, signal);
      },
    };
  },
});
