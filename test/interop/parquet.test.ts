import { describe, expect, inject, test } from 'vitest';
import { project } from '../support/cli.ts';
import { move, moveAll } from '../support/in-process.ts';
import { fromParquet, parquetFolder, toParquet } from '../support/parquet.ts';
import { usePython } from '../support/parquet-peers.ts';

const python = usePython();

/** Each column: its Arrow array, and the JSON that faucet must make of it. A null follows the values. */
const ARROW_COLUMNS = {
  i8: ['[-128, 127], pa.int8()', '-128', '127'],
  u32: ['[0, 2**32 - 1], pa.uint32()', '0', '4294967295'],
  i64: ['[-2**63, 2**53 + 1], pa.int64()', '-9223372036854775808', '9007199254740993'],
  u64: ['[1, 2**64 - 1], pa.uint64()', '1', '18446744073709551615'],
  f32: ['[0.1, 3.4028235e38], pa.float32()', '0.1', '3.4028235e+38'],
  tiny: ['[1e-45, 16777216.0], pa.float32()', '1e-45', '16777216'],
  f64: ['[-0.0, 5e-324], pa.float64()', '-0', '5e-324'],
  inf: ["[float('inf'), float('-inf')], pa.float64()", '"Infinity"', '"-Infinity"'],
  d9: ["[Decimal('-0.05'), Decimal('9999999.99')], pa.decimal128(9, 2)", '-0.05', '9999999.99'],
  d18: ["[Decimal('9' * 18), Decimal(-1)], pa.decimal128(18, 0)", '999999999999999999', '-1'],
  d38: [
    "[Decimal('0.333333333333333333333333'), Decimal('-' + '9' * 14 + '.' + '9' * 24)], pa.decimal128(38, 24)",
    '0.333333333333333333333333',
    `-${'9'.repeat(14)}.${'9'.repeat(24)}`,
  ],
  d76: [
    "[Decimal('9' * 76), Decimal('-' + '9' * 76)], pa.decimal256(76, 0)",
    '9'.repeat(76),
    `-${'9'.repeat(76)}`,
  ],
  ms: ["[-1, 253402300800000], pa.timestamp('ms')", '"1969-12-31T23:59:59.999"', '"+10000-01-01T00:00:00"'],
  us: [
    "[1700000000123456, -62167219200000001], pa.timestamp('us', 'UTC')",
    '"2023-11-14T22:13:20.123456Z"',
    '"-0001-12-31T23:59:59.999999Z"',
  ],
  ns: [
    "[1700000000123456789, -10], pa.timestamp('ns')",
    '"2023-11-14T22:13:20.123456789"',
    '"1969-12-31T23:59:59.99999999"',
  ],
  nsz: ["[1, 0], pa.timestamp('ns', 'UTC')", '"1970-01-01T00:00:00.000000001Z"', '"1970-01-01T00:00:00Z"'],
  day: ['[date(1, 1, 1), date(2024, 2, 29)], pa.date32()', '"0001-01-01"', '"2024-02-29"'],
  t3: ["[0, 86399999], pa.time32('ms')", '"00:00:00"', '"23:59:59.999"'],
  t9: ["[1, 45296500000000], pa.time64('ns')", '"00:00:00.000000001"', '"12:34:56.5"'],
  flag: ['[True, False], pa.bool_()', 'true', 'false'],
  text: [String.raw`['', '\ufeffé\0😀\ufffd'], pa.string()`, '""', '"\ufeffé\\u0000😀\ufffd"'],
  bytes: [String.raw`[b'', b'\x00\xff\x5c\x0a'], pa.binary()`, '""', '"AP9cCg=="'],
  id: [
    'list(map(lambda n: uuid.UUID(int=n).bytes, [1, 2**128 - 1])), pa.uuid()',
    '"00000000-0000-0000-0000-000000000001"',
    '"ffffffff-ffff-ffff-ffff-ffffffffffff"',
  ],
  doc: [`['{"n":9007199254740993}', '"x"'], pa.json_()`, '{"n":9007199254740993}', '"x"'],
  list: ['[[1, None, 3], []], pa.list_(pa.int32())', '[1,null,3]', '[]'],
  grid: [
    '[[[1], None, [], [2, None]], [None]], pa.list_(pa.list_(pa.int64()))',
    '[[1],null,[],[2,null]]',
    '[null]',
  ],
  struct: [
    "[{'b': None, '2024': 1, '__proto__': [Decimal('1.5')]}, {'b': 'x'}], pa.struct([('b', pa.string()), ('2024', pa.int8()), ('__proto__', pa.list_(pa.decimal128(20, 1)))])",
    '{"b":null,"2024":1,"__proto__":[1.5]}',
    '{"b":"x","2024":null,"__proto__":null}',
  ],
  map: [
    "[[(9, [{'a': 1}, None]), (2, None)], []], pa.map_(pa.int32(), pa.list_(pa.struct([('a', pa.int32())])))",
    '{"9":[{"a":1},null],"2":null}',
    '{}',
  ],
};

const ARROW_TABLE = `table = pa.table({${Object.entries(ARROW_COLUMNS)
  .map(([name, [array]]) => `'${name}': (lambda values, type: pa.array(values + [None], type))(${array})`)
  .join(',')}})\n`;

const ARROW_LINES = [1, 2, 3].map(
  (row) => `{${Object.entries(ARROW_COLUMNS).map(([name, cells]) => `"${name}":${cells[row] ?? null}`)}}`,
);

/** Long enough for many pages, with lists that cross them. */
const LONG_TABLE = `
table = pa.table({
  'n': pa.array([None if n % 7 == 0 else n * n for n in range(60000)]),
  'word': [['red', 'green', None][n % 3] for n in range(60000)],
  'note': [f'note {n * 7919 % 10007}' for n in range(60000)],
  'flag': [None if n % 5 == 0 else n % 3 == 0 for n in range(60000)],
  'x': [n + 0.5 for n in range(60000)],
  'tags': [None if n % 11 == 0 else [{'k': k} for k in range(n % 4)] for n in range(60000)],
})
open('expected.jsonl', 'w').writelines(json.dumps(row, separators=(',', ':')) + '\\n' for row in table.to_pylist())
`;

describe('reading', () => {
  test('every type that pyarrow writes is exact, however it is laid out', async () => {
    const files = parquetFolder();
    const layouts = [
      '',
      "use_dictionary=False, data_page_version='2.0'",
      "data_page_version='2.0', store_decimal_as_integer=True, write_page_checksum=True",
      'use_compliant_nested_type=False, row_group_size=1',
    ];
    python(
      files,
      ARROW_TABLE + layouts.map((each, n) => `pq.write_table(table, '${n}.parquet', ${each})`).join('\n'),
    );
    for (const n of layouts.keys()) expect(await files.read(`${n}.parquet`), layouts[n]).toEqual(ARROW_LINES);
  });

  test('every codec and encoding, over many pages and row groups', async () => {
    const files = parquetFolder();
    const layouts = [
      ...['none', 'snappy', 'gzip', 'brotli', 'zstd', 'lz4'].map((codec) => `compression='${codec}'`),
      'dictionary_pagesize_limit=2000',
      "use_dictionary=False, data_page_version='2.0', compression='zstd', column_encoding={'n': 'DELTA_BINARY_PACKED', 'word': 'DELTA_BYTE_ARRAY', 'note': 'DELTA_LENGTH_BYTE_ARRAY', 'x': 'BYTE_STREAM_SPLIT'}",
    ];
    const writes = layouts.map(
      (each, n) =>
        `pq.write_table(table, '${n}.parquet', row_group_size=25000, data_page_size=4096, ${each})`,
    );
    const copies = ['v1', 'v2'].map(
      (version) => `db.sql("copy (from '0.parquet') to '${version}.parquet' (parquet_version ${version})")`,
    );
    python(files, LONG_TABLE + [...writes, ...copies].join('\n'));
    const expected = files.linesOf('expected.jsonl').join('\n');
    for (const name of [...layouts.keys(), 'v1', 'v2'])
      expect((await files.read(`${name}.parquet`)).join('\n') === expected, layouts[name] ?? name).toBe(true);
  });

  test('INT96 keeps its nanoseconds and far years, and has a zone if Spark wrote it', async () => {
    const files = parquetFolder();
    python(
      files,
      `
table = pa.table({'near': pa.array([-1], pa.timestamp('ns')), 'far': [datetime(9999, 12, 31, 0, 0, 0, 5)]})
pq.write_table(table, 'plain.parquet', use_deprecated_int96_timestamps=True)
spark = table.select(['far']).replace_schema_metadata({'org.apache.spark.sql.parquet.row.metadata': '{}'})
pq.write_table(spark, 'spark.parquet', flavor='spark')`,
    );
    expect(await files.read('plain.parquet')).toEqual([
      '{"near":"1969-12-31T23:59:59.999999999","far":"9999-12-31T00:00:00.000005"}',
    ]);
    await moveAll(fromParquet(files.path('spark.parquet')), toParquet(files.path('copy.parquet')));
    expect(await files.read('copy.parquet')).toEqual(['{"far":"9999-12-31T00:00:00.000005Z"}']);
  });

  test("DuckDB's types, and columns that are required or have no type", async () => {
    const files = parquetFolder();
    python(
      files,
      `
db.sql("""copy (select 1.50::decimal(4,2) d, 18446744073709551615::ubigint u, 'nan'::float f, 'infinity'::date i,
  '-infinity'::timestamp t, '2024-01-01 01:00:00+01'::timestamptz z, interval '14 months 2 days 3.5 seconds' v,
  'b'::enum('a', 'b') e, '{"a": [1.10]}'::json j, map {'k': [date '2024-01-02']} m) to 'duck.parquet'""")
item = pa.struct([pa.field('a', pa.int32(), False)])
schema = pa.schema([pa.field('n', pa.int32(), False), pa.field('l', pa.list_(pa.field('element', item, False)), False), ('none', pa.null())])
pq.write_table(pa.table([[1, 2], [[], [{'a': 1}, {'a': 2}]], [None, None]], schema=schema), 'required.parquet')`,
    );
    expect(await files.read('duck.parquet')).toEqual([
      '{"d":1.50,"u":18446744073709551615,"f":"NaN","i":"infinity","t":"-infinity","z":"2024-01-01T00:00:00Z","v":"P14M2DT3.5S","e":"b","j":{"a":[1.10]},"m":{"k":["2024-01-02"]}}',
    ]);
    expect(await files.read('required.parquet')).toEqual([
      '{"n":1,"l":[],"none":null}',
      '{"n":2,"l":[{"a":1},{"a":2}],"none":null}',
    ]);
  });

  test('what cannot be read is named, and the other columns still can be', async () => {
    const files = parquetFolder();
    python(
      files,
      String.raw`
pq.write_table(pa.table({'n': [1, 2, 3], 'text': pa.array([b'a', b'\xff', b'c']).view(pa.string())}), 'utf8.parquet')
pq.write_table(pa.table({'n': [1], 'm': pa.array([[('k', 1), ('k', 2)]], pa.map_(pa.string(), pa.int8()))}), 'keys.parquet')
pq.write_table(pa.table([[1], [2], [3]], names=['n', 'a', 'a']), 'twice.parquet')
db.sql("copy (select 1 n, 42::variant v) to 'variant.parquet'")`,
    );
    const problems = {
      utf8: 'utf8.parquet row 2, column "text": the text is not valid UTF-8',
      keys: 'keys.parquet row 1, column "m": the map has the same key twice',
      twice: 'it has two columns named "a"',
      variant: 'column "v" is a VARIANT, which is not supported',
    };
    for (const [name, problem] of Object.entries(problems)) {
      expect((await files.tryRead(`${name}.parquet`)).error.message).toContain(problem);
      expect((await files.read(`${name}.parquet`, { columns: ['n'] }))[0]).toBe('{"n":1}');
    }
    const source = fromParquet(files.path('utf8.parquet'));
    const sink = { type: 'jsonl', config: { path: files.path('good.jsonl') } };
    const dlq = { sink: { type: 'jsonl', config: { path: files.path('dlq.jsonl') } } };
    await project({ pipeline: { source, sink, dlq } }).run();
    expect(files.linesOf('good.jsonl')).toEqual(['{"n":1,"text":"a"}', '{"n":3,"text":"c"}']);
    expect(files.linesOf('dlq.jsonl')).toHaveLength(1);
  });
});

describe('writing', () => {
  test('a copy has the same types and values for pyarrow and DuckDB', async () => {
    const files = parquetFolder();
    python(files, `${ARROW_TABLE}pq.write_table(table, 'in.parquet', store_schema=False)`);
    await moveAll(fromParquet(files.path('in.parquet')), toParquet(files.path('out.parquet')));
    const [differing, statistics, duck] = python(
      files,
      `
a, b = pq.read_table('in.parquet'), pq.read_table('out.parquet', page_checksum_verification=True)
b.validate(full=True)
show([name for name in a.column_names if not a[name].equals(b[name])])
def bounds(file):
  group = pq.read_metadata(file).row_group(0)
  chunks = [group.column(n) for n in range(group.num_columns)]
  return {c.path_in_schema: (c.statistics.min_raw, c.statistics.max_raw, c.statistics.null_count) for c in chunks}
a, b = bounds('in.parquet'), bounds('out.parquet')
show([name for name in a if a[name] != b[name]])
rows = lambda file: db.sql(f"select columns(* exclude (d76, us, nsz))::varchar, epoch_us(us) from '{file}'").fetchall()
show(rows('in.parquet') == rows('out.parquet'))`,
    );
    expect(differing).toEqual([]);
    // Small decimals are stored as integers, and JSON has no bounds.
    expect(statistics).toEqual(['d9', 'd18', 'doc']);
    expect(duck).toBe(true);
  });

  test('every codec, over many pages, row groups and files, with bounds that lose no row', async () => {
    const files = parquetFolder();
    python(files, LONG_TABLE);
    const codecs = ['snappy', 'uncompressed', 'gzip', 'zstd', 'lz4'];
    const source = { type: 'jsonl', config: { path: files.path('expected.jsonl') } };
    for (const compression of codecs) {
      const config = { compression, row_group_size: 35_000, max_rows_per_file: 50_001 };
      await moveAll(source, toParquet(files.path(compression), config));
    }
    const found = python(
      files,
      `${LONG_TABLE}
import glob
for codec in ${JSON.stringify(codecs)}:
  count = lambda where: db.sql(f"select count(*) from '{codec}/*.parquet' where {where}").fetchall()[0][0]
  footers = [pq.read_metadata(file) for file in sorted(glob.glob(codec + '/*'))]
  show([
    pq.read_table(codec).equals(table),
    db.sql(f"from '{codec}/*.parquet'").fetchall() == [tuple(row.values()) for row in table.to_pylist()],
    [[footer.row_group(n).num_rows for n in range(footer.num_row_groups)] for footer in footers],
    [count('n = 59999::bigint * 59999'), count("word = 'green'"), count('x < 1'), count('flag is null')],
    footers[0].row_group(0).column(0).compression.lower().replace('_raw', '') == codec,
  ])`,
    );
    expect(found).toEqual(
      codecs.map(() => [true, true, [[35_000, 15_001], [9999]], [1, 20_000, 1, 12_000], true]),
    );
  });

  const query = (text) => ({
    type: 'postgres',
    config: { connection_url: inject('postgresUrl'), query: text },
  });

  test('the types of Postgres, with an unconstrained numeric and a null timestamp', async () => {
    const files = parquetFolder();
    const source = query(`
      select 1 id, null::timestamp at, 0.333333333333333333333333::numeric third, 12.5::numeric(6,2) price,
        0.1::real r, 'NaN'::float8 f, '\\x00ff5c0a'::bytea b, '{"n":9007199254740993}'::jsonb j, '{{1,2},{3,null}}'::int8[] a,
        '2025-01-01 01:00:00.000001+01'::timestamptz z, '12:00'::time t, '00000000-0000-0000-0000-00000000000a'::uuid u, e'a\\tb' s
      union all select 2, '2025-01-01', 100, null::numeric(6,2), null, null, null, null, '{}', null, null, null, null`);
    await moveAll(source, toParquet(files.path('out.parquet')));
    const [types, rows] = python(
      files,
      `
show([row[1] for row in db.sql("describe from 'out.parquet'").fetchall()])
show(db.sql("select columns(*)::varchar from 'out.parquet'").fetchall())`,
    );
    expect(types.join(' ')).toBe(
      'INTEGER TIMESTAMP DECIMAL(38,24) DECIMAL(6,2) FLOAT DOUBLE BLOB JSON BIGINT[][] TIMESTAMP WITH TIME ZONE TIME UUID VARCHAR',
    );
    expect(rows.map((row) => row.map(String).join('|'))).toEqual([
      '1|null|0.333333333333333333333333|12.50|0.1|nan|\\x00\\xFF\\x5C\\x0A|{"n":9007199254740993}|[[1, 2], [3, NULL]]|2025-01-01 00:00:00.000001+00|12:00:00|00000000-0000-0000-0000-00000000000a|a\tb',
      `2|2025-01-01 00:00:00|100.${'0'.repeat(24)}|null|null|null|null|null|[]|null|null|null|null`,
    ]);
  });

  test('a numeric that fits no decimal fails by name, or is text by choice', async () => {
    const files = parquetFolder();
    const digits = `0.${'3'.repeat(45)}`;
    const source = query(`select ${digits}::numeric third`);
    const { error } = await move(source, toParquet(files.path('out.parquet')));
    expect(error.message).toBe(
      'row 1, column "third": it would be rounded, and the Parquet column is decimal(38,18)',
    );
    await moveAll(source, toParquet(files.path('out.parquet'), { column_types: { third: 'string' } }));
    expect(python(files, "show(pq.read_table('out.parquet').to_pylist())")).toEqual([[{ third: digits }]]);
  });

  test('infinite timestamps fail, or are null with a count; the year 12000 fits', async () => {
    const files = parquetFolder();
    const source = query(`select unnest('{infinity,-infinity,12000-01-01 00:00Z}'::timestamptz[]) at`);
    const { error } = await move(source, toParquet(files.path('out.parquet')));
    expect(error.message).toContain('row 1, column "at": it is an infinity');
    const result = await moveAll(source, toParquet(files.path('out.parquet'), { on_invalid_value: 'null' }));
    expect(result.valuesAdjusted).toBe(2);
    expect(python(files, `show(db.sql("""select "at"::varchar from 'out.parquet'""").fetchall())`)).toEqual([
      [[null], [null], ['12000-01-01 00:00:00+00']],
    ]);
  });

  test('no rows give a file with the declared columns', async () => {
    const files = parquetFolder();
    await moveAll(query('select 1::int8 id, now() at where false'), toParquet(files.path('out.parquet')));
    const script = `show([pq.read_table('out.parquet').schema.types, db.sql("from 'out.parquet'").fetchall()])`;
    expect(python(files, script)).toEqual([[['int64', 'timestamp[us, tz=UTC]'], []]]);
  });
});
