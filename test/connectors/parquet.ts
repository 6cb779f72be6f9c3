import { mkdirSync, readdirSync, readFileSync, renameSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fromParquet, parquetFolder, toParquet } from '../support/parquet.ts';
import { usePython } from '../support/parquet-peers.ts';
import type { Harness, Place } from './suite/harness.ts';

const WRITE = `
import base64
table = json.load(open('table.json'))
types = {'integer': pa.int64(), 'decimal': pa.decimal128(38, 9), 'float': pa.float64(), 'text': pa.string(),
  'boolean': pa.bool_(), 'date': pa.date32(), 'timestamp': pa.timestamp('us'), 'timestamptz': pa.timestamp('us', 'UTC')}
def column(name, kind):
  texts = [row.get(name) for row in table['rows']]
  if kind == 'bytes': return pa.array([None if text is None else base64.b64decode(text) for text in texts], pa.binary())
  return pa.array(texts, pa.json_()) if kind == 'json' else pa.array(texts, pa.string()).cast(types[kind])
pq.write_table(pa.table({name: column(name, kind) for name, kind in table['kinds'].items()}), 'rows', row_group_size=1000)
`;

const READ = `
import base64
def plain(value):
  if isinstance(value, bytes): return base64.b64encode(value).decode()
  return format(value, 'f') if isinstance(value, Decimal) else str(value)
for row in pq.read_table('rows').to_pylist(): show(json.dumps(row, default=plain))
`;

/** A format for the suite's places, with pyarrow on the other side. */
export const parquetFormat = (python) => ({
  encode(table) {
    const files = parquetFolder({ 'table.json': JSON.stringify(table) });
    python(files, WRITE);
    return readFileSync(files.path('rows'));
  },
  decode: (bytes) => python(parquetFolder({ rows: bytes }), READ),
});

/** A folder, since that is what the sink appends to. */
function folderPlace({ encode, decode }): Place {
  const { path } = parquetFolder({ plain: '' });
  const [folder, seeded] = [path('rows'), path('rows/seed.parquet')];
  const ends = (at) => ({ source: fromParquet(at).config, sink: toParquet(at).config });
  const filesIn = (at) =>
    (statSync(at, { throwIfNoEntry: false })?.isDirectory() ? readdirSync(at) : [])
      .filter((name) => !name.startsWith('.'))
      .map((name) => join(at, name));
  return {
    ...ends(folder),
    dataset: { namespace: 'file', name: folder },
    seed(table) {
      mkdirSync(folder);
      writeFileSync(seeded, encode(table));
    },
    stored: () => [folder, path('moved')].flatMap(filesIn).flatMap((file) => decode(readFileSync(file))),
    breakSource: () => writeFileSync(join(folder, 'torn.parquet'), 'PAR1'),
    breakSink() {
      mkdirSync(folder, { recursive: true });
      renameSync(folder, path('moved'));
      writeFileSync(folder, '');
    },
    withSecret: () => ends(path('plain/${secret:SUITE_SECRET}')),
  };
}

export default {
  source: 'parquet',
  sink: 'parquet',
  isInterop: true,
  setUp: usePython,
  open: (python) => folderPlace(parquetFormat(python)),
} satisfies Harness;
