import {
  type Batch,
  checkLocalPath,
  counted,
  defineSource,
  fileAddress,
  option,
  type ProbeResult,
  probe,
  type ReadOptions,
} from '@faucet/core';
import { realPaths, STDIN } from '../files/input-files.ts';
import { checkReadOptions, readOptions } from './options.ts';
import { listFiles, readLocalFile } from './read/local-files.ts';

const locationOption = option
  .tagged('Where the files are.', {
    local_path: {
      path: option.string('A file, or a folder of .parquet files.').syntax('glob').example('orders.parquet'),
    },
    glob: { pattern: option.string('Read in name order.').syntax('glob').example('data/*.parquet') },
  })
  .unsupported('s3')
  .example({ type: 'local_path', path: 'orders.parquet' });

export const parquetSource = defineSource({
  type: 'parquet',
  summary: 'Reads Parquet files, with their types.',
  capabilities: { incremental: false, declares: 'types', tracesSql: false },
  options: option.object('', { source: locationOption, ...readOptions }),
  check(options) {
    const { source } = options;
    const [key, path] = source.type === 'glob' ? ['pattern', source.pattern] : ['path', source.path];
    const faults = checkLocalPath(key, path);
    if (path === STDIN)
      faults.push({ path: [key], message: 'cannot be stdin, since Parquet is read from its end' });
    return [...faults.map((fault) => ({ ...fault, path: ['source', key] })), ...checkReadOptions(options)];
  },
  create(options, context) {
    const path = options.source.type === 'glob' ? options.source.pattern : options.source.path;

    async function readFirstRows(signal: AbortSignal): Promise<string> {
      const files = await listFiles(path);
      for (const file of files) {
        for await (const batch of readLocalFile(file, options, signal)) if (batch.rowCount > 0) break;
      }
      return `read the first rows of ${files.length === 1 ? files[0] : counted(files.length, 'file')}`;
    }

    return {
      uri: `file://${context.secrets.masked(path)}`,
      dataset: fileAddress(path, context),
      async *read(signal: AbortSignal, { reject }: ReadOptions = {}): AsyncGenerator<Batch> {
        for (const file of await listFiles(path)) yield* readLocalFile(file, options, signal, reject);
      },
      async *probe(signal: AbortSignal): AsyncGenerator<ProbeResult> {
        yield await probe('path', () => readFirstRows(signal));
      },
      reads: () => realPaths(listFiles(path)),
    };
  },
});
