// The page of `faucet lineage serve`, from the built CLI, in real Chromium.

import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { tableName, writeEvents } from '../../bench/lineage-events.ts';
import { event, schema, table } from '../../packages/graph/test/support.ts';
import { launchChromium, openServed } from '../support/browser.ts';
import { project } from '../support/cli.ts';
import {
  box,
  entries,
  expectOnScreen,
  find,
  hashOf,
  heading,
  hostileEvents,
  labelsOf,
  markup,
  press,
  row,
  section,
} from '../support/lineage-page.ts';
import { keyFile, runEvent, servedLineage } from '../support/lineage-server.ts';

let browser;
beforeAll(async () => {
  browser = await launchChromium();
});
afterAll(() => browser?.close());

const soon = (read) => expect.poll(read, { timeout: 60_000, interval: 100 });
const textOf = (page, selector) => page.locator(selector).allInnerTexts();
const alerts = async (page) => (await page.getByRole('alert').allInnerTexts()).join();

/** With the run id as a UUID, as the server asks. */
function valid({ run, ...rest }) {
  const hex = createHash('md5').update(run.runId).digest('hex');
  const runId = hex.replace(/(.{8})(.{4}).(.{3}).(.{3})(.{12})/, '$1-$2-4$3-8$4-$5');
  return runEvent({ ...rest, run: { ...run, runId } });
}

async function send(server, events, key) {
  const response = await server.post(events.map(valid), { path: '/api/v1/lineage/batch', key });
  expect(response.ok, await response.text()).toBe(true);
}

async function typeKey(page, key) {
  await page.getByLabel('Reader’s key').fill(key);
  await press(page, 'Enter');
}

test('a run appears and turns red with no reload, and a lost connection is told and mended', async () => {
  const app = project();
  const server = await servedLineage(app);
  const page = await openServed(browser, server.url);
  let loads = 0;
  page.on('load', () => loads++);
  await soon(() => textOf(page, 'aside .description')).toEqual(['The events name no dataset and no job.']);
  expect(await textOf(page, '.light')).toEqual(['Live']);

  const orders = table('orders', schema({ id: 'int' }));
  const load = (options) => event('load', ['src'], [orders], { run: 'one', ...options });
  await send(server, [event('report', [orders], ['report']), load({ type: 'START', at: 1 })]);
  await box(page, 'Job jobs:load').getByRole('img', { name: 'Not finished' }).waitFor();
  await expectOnScreen(page.locator('.box'));
  expect((await entries(page, 'Latest runs'))[0]).toBe('load jobs Not finished · 2026-01-01 00:01:00 UTC');

  await find(page, 'jobs:load');
  await soon(() => heading(page)).toBe('load');
  await page.getByRole('region', { name: 'Goes to' }).getByRole('button').last().focus();
  await send(server, [load({ type: 'FAIL', at: 2, runFacets: { errorMessage: { message: 'disk full' } } })]);
  await soon(() => labelsOf(page, '.job.failed')).toEqual(['Job jobs:load']);
  expect(await section(page, 'Failed')).toContain('disk full');
  expect(await labelsOf(page, '.dataset.stale')).toEqual(['db:orders', 'db:report']);
  expect(await page.locator(':focus').innerText()).toMatch(/^report\s+db\s+stale$/);

  server.child.kill('SIGKILL');
  await server.done;
  await soon(() => alerts(page)).toMatch(
    /^The connection to the server is lost. This is how things stood at/,
  );
  expect(await textOf(page, '.light')).toEqual(['Offline']);
  await row(page, 'db:orders', 'id').click();
  const again = await servedLineage(app, ['--store', 'lineage.db', '--listen', new URL(server.url).host]);
  await send(again, [load({ run: 'two', at: 3 })]);
  await soon(() => labelsOf(page, '.job.failed, .dataset.stale')).toEqual([]);
  expect([await heading(page), await alerts(page), loads]).toEqual(['id', '', 0]);
});

test('it asks for a key, shows a limited reader only the owners of the rest, and keeps hostile names as text', async () => {
  const app = project();
  const keys = keyFile(app.path('keys.json'), {
    writer: { write: ['*'] },
    limited: { read: ['db', 'jobs'] },
    reader: { read: ['*'] },
  });
  const { writer, limited, reader } = keys.tokens;
  const server = await servedLineage(app, ['--store', 'lineage.db', '--keys', keys.path]);
  const owned = { ownership: { owners: [{ name: 'team:finance' }] } };
  const ledger = {
    ...table('secret_ledger', { ...owned, ...schema({ secret_iban: 'text' }) }),
    namespace: 'vault',
  };
  const booking = {
    ...event('', ['orders'], [ledger]),
    job: { namespace: 'vault', name: 'secret_job', facets: owned },
  };
  await send(server, [...hostileEvents(), booking], writer);

  const page = await openServed(browser, server.url, '#dataset=db:orders');
  const received = [];
  page.on('response', (response) => received.push(response.text().catch(() => '')));
  await soon(() => heading(page)).toBe('This server needs a key');
  expect(await alerts(page)).toBe('');
  await typeKey(page, `${limited}x`);
  await soon(() => alerts(page)).toBe('That key is wrong, or has been revoked.');
  await typeKey(page, writer);
  await soon(() => alerts(page)).toContain('That key may not read');
  await typeKey(page, ` ${limited} `);
  await soon(() => heading(page)).toBe('orders');
  expect(await textOf(page, '.box.restricted .names')).toEqual([
    expect.stringMatching(/^restricted\s+team:finance/),
    expect.stringMatching(/^restricted\s+team:finance/),
  ]);
  expect(await page.locator('.restricted .mark.good').count()).toBe(0);
  await page.locator('.dataset.restricted .head').click();
  await soon(() => heading(page)).toBe('restricted');
  expect(await page.locator('aside').innerText()).toMatch(
    /Your key may not read this.*Owners\s+team:finance/s,
  );
  await page.getByRole('combobox').fill('secret');
  await soon(() => textOf(page, '.results p')).toEqual(['Nothing has that name or tag.']);
  expect((await Promise.all(received)).join()).not.toMatch(/secret|vault/);

  keys.revoke('limited');
  await soon(() => alerts(page)).toBe('Your key has been revoked.');
  expect(await page.content()).not.toContain('orders');
  await typeKey(page, reader);
  await box(page, 'Dataset vault:secret_ledger').waitFor();

  await box(page, `Dataset db:${markup}`).locator('.head').click();
  for (const name of ['Schema', 'SQL', 'Recent runs']) expect(await section(page, name)).toContain(markup);
  expect(await section(page, 'Schema')).toContain(String.raw`a\u202eb\u000a`);
  await page.getByRole('combobox').fill('onerror');
  await soon(() => textOf(page, '.results .chip.tag')).toContain(`${markup}: ${markup}`);
  await press(page, 'Escape');
  await row(page, `db:${markup}`, 'a\\u202eb\\u000a').click();
  await soon(() => hashOf(page)).toMatchObject({ dataset: `db:${markup}`, column: 'a\u202eb\n' });
  const policy = (await page.reload()).headers()['content-security-policy'];
  expect(await page.locator('.whereabouts').innerText()).toBe(`db:${markup}`);
  expect(await page.locator('img, script, a').count()).toBe(0);
  expect(policy).toMatch(/^default-src 'none'; script-src 'sha256-[^' ]+'; style-src 'sha256-[^' ]+';/);
  expect(policy).toMatch(/; trusted-types 'none'; connect-src 'self'; frame-ancestors 'none'$/);
  expect(
    await page.evaluate(() => JSON.stringify([location.href, localStorage, document.cookie])),
  ).not.toContain(reader);
});

test('of 10,000 datasets it loads a neighbourhood, and its search and lists are those of the commands', async () => {
  const app = project();
  writeEvents(app.path('events.jsonl'), 20_000, 10_000);
  const server = await servedLineage(app);
  const completed = readFileSync(app.path('events.jsonl'), 'utf8')
    .split('\n')
    .filter((_, at) => at % 2 === 1);
  while (completed.length > 0) {
    const response = await server.post(`[${completed.splice(0, 500)}]`, { path: '/api/v1/lineage/batch' });
    expect(response.ok, await response.text()).toBe(true);
  }
  const page = await openServed(browser, server.url);
  const sizes = [];
  page.on('response', (response) => sizes.push(Number(response.headers()['content-length'])));
  await soon(() => textOf(page, '.header-end .muted')).toEqual(['10,000 datasets · 9,999 jobs']);
  expect(await page.locator('.box').count()).toBeLessThanOrEqual(80);

  await find(page, 'table_0 email');
  await soon(() => heading(page)).toBe('email');
  expect(await section(page, 'Goes to')).toContain('9,999');
  expect(Math.max(...sizes)).toBeLessThan(300_000);

  await find(page, 'table_700.email');
  await soon(() => hashOf(page)).toMatchObject({ focus: `postgres://warehouse:5432/${tableName(700)}` });
  const trace = ['downstream', tableName(700), '--column', 'email', '--json', '--from', server.url];
  const { places } = JSON.parse((await app.faucet('lineage', ...trace)).stdout);
  expect(places.length).toBeGreaterThan(12);
  const goesTo = page.getByRole('region', { name: 'Goes to' });
  await goesTo.getByRole('button', { name: `Show ${places.length - 12} more` }).click();
  await soon(() => goesTo.locator('.context').allInnerTexts()).toEqual(
    places.map(({ dataset }) => expect.stringContaining(`${dataset.split('.').at(-1)} `)),
  );
  expect(
    await goesTo
      .getByRole('listitem')
      .nth(12)
      .evaluate((each) => each === document.activeElement),
  ).toBe(true);
});
