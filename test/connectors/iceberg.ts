import { truncateSync } from 'node:fs';
import { startProxy } from '../support/faulty-proxy.ts';
import { useIceberg } from '../support/iceberg.ts';
import type { Harness } from './suite/harness.ts';

export default {
  source: 'iceberg',
  sink: 'iceberg',
  services: ['iceberg'],
  lacks: ['generated columns', 'table names in any case', 'unique keys'],
  // DuckDB's avro and iceberg extensions.
  startUpMib: 60,
  setUp: useIceberg,
  async open(newTable) {
    const table = newTable();
    const proxy = await startProxy(table.uri);
    const configs = (catalog) => ({ source: table.config({ catalog }), sink: table.config({ catalog }) });
    return {
      ...configs({ uri: proxy.url }),
      dataset: { namespace: new URL(proxy.url).origin, name: table.name },
      seed: table.seed,
      stored: table.rows,
      async breakSource() {
        const [path] = await table.python('show(table().scan().plan_files()[0].file.file_path)');
        truncateSync(new URL(path), 100);
      },
      breakSink() {
        proxy.fault = (bytes) => (/^POST /.test(bytes) ? 'before' : undefined);
      },
      withSecret: (secret) =>
        configs({ uri: `${table.uri}/\${secret:SUITE_SECRET}`, credential: `id:${secret}` }),
    };
  },
} satisfies Harness;
