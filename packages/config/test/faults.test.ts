import { describe, expect, it } from 'vitest';
import { faultsOf, linesOf, withSource } from './support.ts';

describe('faults', () => {
  it('come all at once, in file order, once each', async () => {
    const text = `version: 2
pipeline:
  source:
    type: csv
    config:
      pth: a.csv
      batch_size: "5"
      compression: gzp
      has_headers: yes
  transforms:
    - type: selct
    - type: select
    - {type: select, config: {fields: []}}
  sink: {type: jsonl, path: out}
matrix:
  - id: orders
  - depends_on: [order]
lineage:
  namespace: n
  transport:
    type: composite
    config:
      transports:
        - {type: file, config: {path: bad}}
        - {type: kafka}
execution: {max_concurrent: 0}
`;
    expect(await linesOf(text)).toEqual([
      '1:10 version: must be 1',
      '6:7 pipeline.source.config.pth: unknown key "pth" | Did you mean "path"?',
      '7:19 pipeline.source.config.batch_size: must be a whole number, but it is text | Remove the quotes.',
      '8:20 pipeline.source.config.compression: unknown value "gzp" | Did you mean "gzip"?',
      '9:20 pipeline.source.config.has_headers: must be true or false, but it is text',
      '11:13 pipeline.transforms[0].type: unknown type "selct" | Did you mean "select"?',
      '12:7 pipeline.transforms[1].config.fields: the required key "fields" is missing',
      '13:31 pipeline.transforms[2].config.fields: must not be empty',
      '14:23 pipeline.sink.path: unknown key "path" | The keys here are "type", "config", "dataset". Options go under "config".',
      '17:18 matrix[1].depends_on[0]: no row has the id "order" | Did you mean "orders"?',
      '24:39 lineage.transport.config.transports[0].config.path: cannot use bad | Move it.',
      '25:18 lineage.transport.config.transports[1].type: the type "kafka" is not supported | Use one of "file", "composite".',
      '26:29 execution.max_concurrent: must be at least 1',
    ]);
  });

  it.each([
    [withSource('csv', ['path: a'], 'resilience: {poison: {}}'), 'the key "poison"'],
    [withSource('csv', ['path: a', 'compression: zstd']), 'the value "zstd"'],
    [withSource('kafka', ['brokers: b']), 'the type "kafka"'],
    [withSource('db', ['url: u', 'auth: {type: oauth2, config: {a: b}}']), 'the type "oauth2"'],
  ])('name what is not supported: %#', async (text, what) => {
    expect(await faultsOf(text)).toMatchObject([
      { file: 'faucet.yaml', code: 'NOT_SUPPORTED', message: `${what} is not supported` },
    ]);
  });

  it.each([
    ['pipelin: {}', /Did you mean "pipeline"/],
    ['source: {}\nname: a', /It belongs under "pipeline"/],
    ['pipeline: {sorce: {}, sink: {type: stdout}}', /Did you mean "source"/],
    ['pipeline: {source: csv, sink: {type: stdout}}', /must be a map/],
    ['pipeline: {source: {config: {}}, sink: {type: stdout}}', /"type" is missing/],
    ['pipeline: {sink: {type: stdout}}\nmatrix: [{}, {}]', /has no source/],
    [withSource('csv', ['- a']), /config: must be a map/],
    [withSource('csv', ['path: [a]']), /must be text, but it is a list/],
    [withSource('csv', ['path:']), /^5:5 .*"path" is missing \| The file to read/],
    [withSource('csv', ['path: a', '__proto__: b']), /unknown key "__proto__"/],
    [withSource('csv', ['path: a', 'delimiter: [a]']), /must be text or a whole number/],
    [withSource('csv', ['path: a', 'delimiter: 300']), /must be from 1 to 127/],
    [withSource('csv', ['path: a', 'batch_size: 1.5']), /has a fraction/],
    [withSource('csv', ['path: a', 'batch_size: ${env:NO}']), /NO is not set/],
    [withSource('csv', ['path: a', 'batch_size: ${env:NO:-x}']), /whole number, but \$\{env:NO:-x\} gives/],
    [withSource('db', ['url: u', 'auth: {type: bearer}']), /auth\.config\.token: the required key/],
    [
      withSource('db', ['url: u', 'headers: {a/b: }']),
      /headers\["a\/b"\]: must be text, but it has no value/,
    ],
    [withSource('csv', ['path: a'], 'matrix: {id: a}'), /matrix: must be a list/],
    [withSource('csv', ['path: a'], 'matrix: [a]'), /matrix\[0\]: must be a map/],
    [withSource('csv', ['path: a'], '  transforms: [select]'), /must be a map with "type"/],
    [withSource('csv', ['path: a'], 'name: ${row_id}'), /has no value here/],
    [
      withSource('csv', ['path: a'], 'lineage: {namespace: bad, transport: {type: file, config: {path: p}}}'),
      /namespace: is taken/,
    ],
    [withSource('csv', ['path: a'], 'observability: {prometheus: {listen: 9464}}'), /a host and a port/],
    [withSource('csv', ['path: a'], 'observability: {prometheus: {pushgateway: "gw:9091"}}'), /http:\/\//],
    [
      withSource('csv', ['path: a'], 'observability: {prometheus: {textfile: m, buckets: [2, 1]}}'),
      /larger than/,
    ],
    [withSource('csv', ['path: a'], 'observability: {prometheus: {}}'), /go nowhere/],
  ])('have no follow-on: %#', async (text, expected) => {
    expect(await linesOf(text)).toEqual([expect.stringMatching(expected)]);
  });
});
