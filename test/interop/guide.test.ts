// Follows each page of the guide as a reader would: in an empty folder, it saves the files that the page shows, runs
// its commands through the built CLI, and compares what they print. PostgreSQL is real, and the API is a fake.
import { mkdirSync, realpathSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { beforeEach, expect, test } from 'vitest';
import { freePort } from '../../scripts/services/free-port.ts';
import { blocksOf, isGuide, PAGES } from '../support/doc-blocks.ts';
import { startApi } from '../support/http-api.ts';
import { describeWithPostgres, useDatabase } from '../support/postgres.ts';
import { userShell } from '../support/user-shell.ts';

/** No command may reach anything but this test's folder and databases. */
const RUNNABLE =
  /^((OPENLINEAGE_\w+=(http:\/\/127\.0\.0\.1:5000|\$\(cat [\w.]+\)) )*faucet |psql "\$(PG|WAREHOUSE)_URL" |cat |sed )/;

/** Where the guide's lineage server listens. The test's takes a free port. */
const SERVER = '127.0.0.1:5000';

const TICKETS = [
  {
    id: 1,
    subject: 'Late parcel',
    updated_at: '2025-03-01T09:00:00Z',
    comments: [
      { id: 10, body: 'Where is it?' },
      { id: 11, body: 'On its way.' },
    ],
  },
  {
    id: 2,
    subject: 'Wrong size',
    updated_at: '2025-03-02T09:00:00Z',
    comments: [{ id: 12, body: 'Please swap it.' }],
  },
];

/** The help desk of the page on APIs. A page has one ticket. */
function helpDesk({ path, query, headers }) {
  if (headers.authorization !== 'Bearer some-token') return { status: 401 };
  const parent = TICKETS.find(({ id }) => path === `/v1/tickets/${id}/comments`);
  if (parent) return { json: { data: parent.comments } };
  if (path !== '/v1/tickets') return { status: 404 };
  const tickets = TICKETS.filter(({ updated_at }) => updated_at >= (query.updated_since ?? ''));
  const at = query.cursor === 'abc' ? 1 : 0;
  const { comments: _, ...ticket } = tickets[at];
  return { json: { data: [ticket], next: at + 1 < tickets.length ? 'abc' : null } };
}

/** Without what differs from run to run: times, durations, and the padding that follows from them. */
const steady = (text) =>
  text
    .replace(/\d{4}-\d\d-\d\d[T ]\d\d:[\d:.]+(Z|\+00)/g, 'TIME')
    .replace(/[0-9a-f]{8}-[0-9a-f-]{27}/g, 'RUN')
    .replace(/faucet_[0-9a-f]{20}/g, 'SLOT')
    .replace(/\((just now|\d+ minutes? ago)\)/g, 'AGE')
    .replace(/[\d.,]+ m?s\b/g, 'N')
    .replace(/(?<="duration_ms":)\d+/g, 'N')
    .replace(/ +/g, ' ')
    .replace(/ $/gm, '')
    .trim();

/** The loads of one run go on at the same time, so its lines come in any order. */
function linesOf(command, output) {
  const lines = steady(output).split('\n');
  return command.startsWith('faucet run') ? lines.sort() : lines;
}

describeWithPostgres('the guide', () => {
  const databases = { shop: useDatabase(), warehouse: useDatabase() };
  beforeEach(async () => {
    for (const each of Object.values(databases))
      await each.query('drop schema public cascade; create schema public');
  });

  test.each(PAGES.filter(isGuide))('prints what %s shows', { timeout: 180_000 }, async (page) => {
    const { shop, warehouse } = databases;
    const api = await startApi(helpDesk);
    const server = `127.0.0.1:${await freePort()}`;
    const { here, bash, inBackground } = userShell({
      env: {
        PG_URL: shop.url,
        WAREHOUSE_URL: warehouse.url,
        API_URL: `${api.url}/v1`,
        LINEAGE_SERVER_HOST: server,
        API_TOKEN: 'some-token',
        HASH_SALT: 'a-long-random-secret',
        // As on a terminal.
        FAUCET_LOG_FORMAT: 'text',
      },
    });
    mkdirSync(here);
    const asInTheGuide = (text) =>
      text
        .replaceAll(shop.name, 'shop')
        .replaceAll(warehouse.name, 'warehouse')
        .replaceAll(realpathSync(here), '/home/me')
        .replaceAll(server, SERVER)
        .replaceAll(api.url, 'https://api.example.com')
        .replace(new RegExp(`(\\w+@)?${new URL(shop.url).host}`, 'g'), 'localhost:5432');

    for (const { file, language, text } of blocksOf(page)) {
      expect(language, 'a command of the guide is shown with its output').not.toBe('sh');
      if (file) {
        mkdirSync(dirname(join(here, file)), { recursive: true });
        writeFileSync(join(here, file), text);
      }
      if (language !== 'console') continue;
      for (const step of text.split(/^\$ /m).slice(1)) {
        const [, command, shown] = /^([^\n]*)\n(.*)/s.exec(step);
        expect(command).toMatch(RUNNABLE);
        const [, serve] = /^(faucet lineage serve .*) &$/.exec(command) ?? [];
        const { stdout, code = 0 } = serve
          ? await inBackground(`${serve} --listen ${server} 2>&1`, /^listening on .*\n/m)
          : await bash(`exec 2>&1; ${command.replaceAll(SERVER, server)}`).catch((failure) => failure);
        expect(linesOf(command, asInTheGuide(stdout)), command).toEqual(linesOf(command, shown));
        expect(code !== 0, `whether ${command} fails`).toBe(/^(error|Failed$)/m.test(shown));
      }
    }
  });
});
