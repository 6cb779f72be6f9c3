// With the real openlineage-python, and real PostgreSQL.

import { execFileSync } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { expect, test } from 'vitest';
import { openLineagePython } from '../../scripts/services/openlineage-client.ts';
import { project, use } from '../support/cli.ts';
import { startCollector } from '../support/collector.ts';
import { fullProject } from '../support/full-lineage.ts';
import { gitIn } from '../support/git.ts';
import { keyFile, servedLineage } from '../support/lineage-server.ts';
import { describeWithPostgres, useDatabase } from '../support/postgres.ts';

const LOADER = fileURLToPath(new URL('load-events.py', import.meta.url));
const SENDER = fileURLToPath(new URL('send-events.py', import.meta.url));

const jsonLines = (text) =>
  text
    .trimEnd()
    .split('\n')
    .map((line) => JSON.parse(line));

describeWithPostgres('the official Python client', () => {
  const db = useDatabase(`
    create table orders (id int, email text); insert into orders values (1, 'a@example.com');
    create view recent as select * from orders where id > 0;
    create function total() returns bigint language sql as 'select count(*) from orders'`);

  test('holds replayed and exported events in its classes, and loses nothing of them', async () => {
    const notes = {
      description: 'Orders',
      owners: [{ name: 'team:shop', role: 'data' }],
      tags: { tier: 'gold' },
    };
    const dataset = {
      ...notes,
      symlinks: [{ namespace: 'hive://meta', name: 'o' }],
      columns: { email: { tags: { pii: 'email' } } },
    };
    const postgres = (config) => ({ ...use('postgres', { connection_url: db.url, ...config }), dataset });
    const made = fullProject(postgres({}), postgres({ table_name: 'copied' }), {
      lineage: { ...notes, include_source_code_facet: true },
      execution: { max_concurrent: 1 },
      matrix: [
        { source: { config: { query: 'select id, email, total() from recent where id < 9' } } },
        { source: { config: { table: 'orders' } }, transforms: [use('cast', { fields: { email: 'int' } })] },
      ],
    });
    const git = gitIn(made.folder);
    git('init', '--quiet');
    git('remote', 'add', 'origin', 'https://git.example.com/etl.git');
    git('add', '.');
    git('commit', '--quiet', '--no-verify', '-m', 'Add');
    const env = { OPENLINEAGE_PARENT_ID: 'air/dag.task/0195f0a0-0000-7000-8000-000000000001' };
    await made.start(['run', '--clock', '2025-03-01'], { env }).done;
    made.write('static.jsonl', (await made.faucet('lineage', 'export')).stdout);
    const collector = await startCollector();
    const replayed = await made.faucet('lineage', 'replay', '--from', '.', '--to', collector.url);
    expect(replayed.code).toBe(0);

    const { events } = collector;
    const kinds = new Set(events.map(({ eventType, schemaURL }) => eventType ?? schemaURL.split('/').at(-1)));
    expect([...kinds]).toEqual(['START', 'COMPLETE', 'FAIL', 'JobEvent', 'DatasetEvent']);
    const input = events.map((event) => JSON.stringify(event)).join('\n');
    const printed = execFileSync(await openLineagePython(), [LOADER], { input, encoding: 'utf8' });
    expect(jsonLines(printed)).toMatchObject(events);
  });
});

test('the official Python client sends to the lineage server, plain or with gzip, and only with a writer’s key', async () => {
  const app = project();
  const keys = keyFile(app.path('keys.json'), {
    writer: { write: ['python', 'db'] },
    reader: { read: ['*'] },
  });
  const { writer, reader } = keys.tokens;
  const server = await servedLineage(app, ['--store', 'lineage.db', '--keys', keys.path]);
  const python = await openLineagePython();
  const send = (env) =>
    jsonLines(execFileSync(python, [SENDER], { cwd: app.folder, env, encoding: 'utf8', stdio: 'pipe' }));
  const plainly = (key) => send({ OPENLINEAGE_URL: server.url, OPENLINEAGE_API_KEY: key });

  expect(() => plainly(reader)).toThrow('403');
  const sent = [
    ...plainly(writer),
    ...send({
      OPENLINEAGE__TRANSPORT: JSON.stringify({
        type: 'http',
        url: server.url,
        compression: 'gzip',
        auth: { type: 'api_key', apiKey: writer },
      }),
    }),
  ];
  expect(sent).toHaveLength(8);
  expect(jsonLines(await (await server.request('/api/v1/events', { key: reader })).text())).toMatchObject(
    sent,
  );

  const trace = ['lineage', 'downstream', 'db:orders', '--column', 'größe', '--json', '--from', server.url];
  const { stdout } = await app.start(trace, { env: { OPENLINEAGE_API_KEY: reader } }).done;
  expect(JSON.parse(stdout).places).toMatchObject([
    { dataset: 'db:sizes', column: 'size', kind: 'direct' },
    { dataset: 'db:report', kind: 'possible', owners: [{ name: 'team:bi' }] },
  ]);
});
