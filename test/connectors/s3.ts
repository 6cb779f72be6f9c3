import { usePython } from '../support/parquet-peers.ts';
import { s3Folder, startS3Proxy } from '../support/s3.ts';
import { decodeCsv } from './csv.ts';
import { parquetFormat } from './parquet.ts';
import { linesIn } from './suite/file-place.ts';
import type { Harness } from './suite/harness.ts';
import { csvText, jsonLines } from './suite/tables.ts';

const FORMATS = {
  json_lines: () => ({ encode: jsonLines, decode: linesIn }),
  csv: () => ({ encode: csvText, decode: decodeCsv, sourceOptions: { null_values: [''] } }),
  parquet: parquetFormat,
};

export default Object.entries(FORMATS).map(
  ([type, formatWith]): Harness => ({
    source: 's3',
    sink: 's3',
    variant: type,
    services: ['s3'],
    setUp: type === 'parquet' ? usePython : undefined,
    async open(python) {
      const { encode, decode, sourceOptions } = formatWith(python);
      const s3 = s3Folder();
      let isBroken = false;
      const proxy = await startS3Proxy(
        s3.url,
        ({ operation }) => isBroken && operation === 'put' && { status: 500, code: 'InternalError' },
      );
      const missing = s3.config({ bucket: 'no-${secret:SUITE_SECRET}', prefix: '${secret:SUITE_SECRET}/' });
      return {
        source: s3.config({ file_format: { type, ...sourceOptions } }),
        sink: s3.config({ format: type, endpoint_url: proxy.url, max_records_per_file: 2000 }),
        dataset: { namespace: `s3://${s3.bucket}`, name: s3.prefix.slice(0, -1) },
        seed: async (table) => s3.put({ rows: await encode(table) }),
        stored: async () => (await Promise.all((await s3.contents()).map((bytes) => decode(bytes)))).flat(),
        breakSource: () => s3.put({ torn: '"torn' }).then(() => undefined),
        breakSink() {
          isBroken = true;
        },
        withSecret: () => ({ source: missing, sink: missing }),
      };
    },
  }),
);
