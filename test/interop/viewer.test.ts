import { cpSync } from 'node:fs';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { tableName, writeEvents } from '../../bench/lineage-events.ts';
import { event, minute, schema, sqlJob, table } from '../../packages/graph/test/support.ts';
import { launchChromium, openFile } from '../support/browser.ts';
import { project } from '../support/cli.ts';
import {
  box,
  cursor,
  cutOff,
  entries,
  expectOnScreen,
  find,
  hashOf,
  heading,
  hostileEvents,
  labelsOf,
  lit,
  markup,
  press,
  row,
  section,
} from '../support/lineage-page.ts';

let browser;
beforeAll(async () => {
  browser = await launchChromium();
});
afterAll(() => browser?.close());

const withEvents = (events) =>
  project(undefined, { 'events.jsonl': events.map((each) => `${JSON.stringify(each)}\n`).join('') });

async function open(app, args = ['--from', 'events.jsonl'], hash = '') {
  expect(await app.faucet('lineage', 'view', ...args)).toMatchObject({ code: 0, stdout: '' });
  const page = await openFile(browser, app.path('lineage.html'), hash);
  await page.locator('h2').waitFor();
  return page;
}

/** As if it had been opened in a window of this size. */
async function reopenAt(page, width, height) {
  await page.setViewportSize({ width, height });
  await page.reload();
  await page.locator('h2').waitFor();
}

test('the tour: the page shows what the commands say, at any width', async () => {
  const app = project();
  cpSync(new URL('../../examples/lineage-tour', import.meta.url), app.folder, { recursive: true });
  expect(await app.start([], { wrapper: 'sh run.sh "$@"' }).done).toMatchObject({ code: 0 });
  const from = ['--from', 'out/events.jsonl', '--from', 'declared.yaml'];
  const page = await open(app, from);
  await reopenAt(page, 1280, 800);
  expect(await page.locator('.dataset').count()).toBe(9);
  await expectOnScreen(page.locator('.box'));
  const chain = [
    'Dataset data/customers.csv',
    'Job shop:customers',
    'Dataset out/customers.csv',
    'Job shop:audience',
  ];
  const lefts = await Promise.all(chain.map(async (label) => (await box(page, label).boundingBox()).x));
  expect(lefts).toEqual(lefts.toSorted((a, b) => a - b));

  await box(page, 'Dataset out/audience.csv').getByRole('button', { name: '2 columns' }).click();
  expect(await row(page, 'out/audience.csv', 'email').count()).toBe(0);
  await row(page, 'out/customers.csv', 'email').click();
  const traced = ['out/customers.csv [email]'];
  for (const direction of ['upstream', 'downstream']) {
    const { stdout } = await app.faucet(
      'lineage',
      direction,
      'out/customers.csv',
      '--column',
      'email',
      '--json',
      ...from,
    );
    for (const { dataset, column } of JSON.parse(stdout).places)
      traced.push(dataset.replace(`file:${app.folder}/`, '') + (column ? ` [${column}]` : ''));
  }
  expect(traced).toContain('out/audience.csv [email]');
  expect(await lit(page)).toEqual(traced.sort());
  const kinds = await page.$$eval('.world .wire.lit', (wires) => [
    ...new Set(wires.map((wire) => wire.classList[1])),
  ]);
  expect(kinds.sort()).toEqual(['direct', 'manual', 'masked', 'possible']);
  expect(await section(page, 'Goes to')).toMatch(/email\s+out\/audience.csv\s+masked/);
  expect(await section(page, 'Goes to')).toMatch(/subscribers\s+mail-service\s+may be in the clear/);
  expect(await page.locator('aside').innerText()).toContain('team:marketing');
  await expectOnScreen(page.locator('.box.lit'));

  await row(page, 'out/audience.csv', 'email').click();
  expect(await page.locator('aside .facts').innerText()).toMatch(/Values\s+masked/);
  expect(await labelsOf(page, '.dataset:has(.lock)')).toEqual(['out/audience.csv']);
  expect(await entries(page, 'Comes from')).toEqual([
    expect.stringMatching(/^email out\/customers.csv not masked via audience, which masks it/),
    expect.stringMatching(/^email data\/customers.csv not masked via customers ·/),
  ]);

  await find(page, 'shop:orders');
  const stale = ['out/paid_orders.csv', 'out/revenue_by_country.csv', 'out/revenue_by_customer.csv'];
  expect(await labelsOf(page, '.dataset.lit.stale')).toEqual(stale);
  expect(await page.locator('.box.lit .mark.good').count()).toBe(0);
  expect(await entries(page, 'Goes to')).toEqual(
    stale.map((each) => expect.stringMatching(`^${each.slice(4)} .* stale `)),
  );
  await expectOnScreen(page.locator('.box.lit'));

  await find(page, 'newsletter.csv address');
  expect(await lit(page)).toContain('out/customers.csv [newsletter]');
  expect(await page.locator('.world .wire.lit.indirect').count()).toBe(1);
  const strokes = await page.$$eval('.legend .stroke', (paths) =>
    paths
      .map((path) => getComputedStyle(path))
      .map((style) => `${style.strokeDasharray} ${style.strokeWidth}`),
  );
  expect(new Set(strokes).size).toBe(5);

  await find(page, 'paid_orders');
  expect(await section(page, 'Recent runs')).toMatch(
    /Failed.*0 rows committed.*cannot cast.*Completed.*3 rows/s,
  );
  expect(await section(page, 'Schema')).toMatch(/amount\s+number/);
  await find(page, 'revenue_by_country');
  expect(await section(page, 'Checks')).toMatch(/not_null\s+key/);
  expect(await page.locator('body').innerText()).not.toContain(app.folder);

  const background = () => page.evaluate(() => getComputedStyle(document.body).backgroundColor);
  const light = await background();
  await page.emulateMedia({ colorScheme: 'dark' });
  expect(await background()).not.toBe(light);
  await page.getByRole('button', { name: 'Switch between light and dark' }).click();
  expect(await background()).toBe(light);
  await reopenAt(page, 400, 800);
  expect(await background()).toBe(light);

  await find(page, 'audience.csv email');
  await expectOnScreen(page.locator('[aria-current="true"]'));
  await press(page, '/');
  await page.keyboard.insertText('revenue');
  expect(await page.getByRole('option').count()).toBe(2);
  expect(await cutOff(page, 'html, .results .title, .results .context, aside .title')).toEqual([]);
});

const failure = (job, at, outputs = []) =>
  event(job, [], outputs, { type: 'FAIL', at, runFacets: { errorMessage: { message: `${job} broke` } } });

test('status, downstream and the page agree on what is stale, and list all of it', async () => {
  const fresh = (name) => table(name, { faucet_freshness: { maxAgeSecs: 600 } });
  const app = withEvents([
    event('load', ['src'], ['hub'], { at: 50 }),
    ...Array.from({ length: 90 }, (_, at) => event(`use_${at}`, ['hub'], [`leaf_${at}`], { at: 51 })),
    event('slow', ['src'], [fresh('late')], { at: 40 }),
    event('after', ['late'], ['later'], { at: 58 }),
    event('old', ['src'], ['aged']),
    event('fine', ['src', fresh('unseen')], ['sound'], { at: 58 }),
    failure('alpha', 52),
    failure('zulu', 53.25),
    failure('load', 55.5),
    event('load', ['src'], ['hub'], { type: 'START', at: 59 }),
    { ...failure('mended', 50), outputs: [table('whole')] },
    event('mended', ['src'], ['whole'], { at: 57 }),
  ]);
  const flags = ['--from', 'events.jsonl', '--clock', minute(60), '--max-age', '30m'];
  const staleIn = async (...command) =>
    JSON.parse((await app.faucet(...command, '--json', ...flags)).stdout)
      .stale.map(({ dataset }) => dataset.slice(3))
      .sort();
  const stale = [
    'hub',
    'late',
    'later',
    'aged',
    ...Array.from({ length: 90 }, (_, at) => `leaf_${at}`),
  ].sort();
  expect(await Promise.all([staleIn('status'), staleIn('lineage', 'downstream', 'db:src')])).toEqual([
    stale,
    stale,
  ]);
  const page = await open(app, flags);
  const names = (lines) => lines.map((line) => line.split(' ')[0]).sort();
  const marked = async () => names((await entries(page, 'Goes to')).filter((line) => / stale /.test(line)));
  expect(names(await entries(page, 'Stale'))).toEqual(stale);
  expect(names(await entries(page, 'Not judged'))).toEqual(['unseen']);
  expect(await entries(page, 'Failed')).toEqual([
    'load jobs 2026-01-01 00:55:30 UTC · another run has started load broke',
    'zulu jobs 2026-01-01 00:53:15 UTC zulu broke',
    'alpha jobs 2026-01-01 00:52:00 UTC alpha broke',
  ]);

  const stub = box(page, 'Dataset db:hub').locator('.stub.outputs');
  expect(await stub.innerText()).toMatch(/^\+\d\d$/);
  await stub.click();
  expect([await stub.count(), await page.locator('.job .mark.stale').count()]).toEqual([0, 90]);

  await find(page, 'jobs:load');
  expect(await marked()).toEqual(stale.filter((name) => /hub|leaf/.test(name)));
  await find(page, 'db:src');
  expect(await marked()).toEqual(stale);
  expect(await app.faucet('lineage', 'view', '--format', 'dot', ...flags)).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('--max-age is for the page'),
  });
});

test('a tag on a dataset is on its columns, and what is unknown shows as unknown', async () => {
  const gap = (task) => ({
    extractionError: { totalTasks: 1, failedTasks: 1, errors: [{ errorMessage: 'a function', task }] },
  });
  const users = table('users', {
    ...schema({ id: 'int', email: 'text' }),
    tags: { tags: [{ key: 'gdpr', value: 'eu' }] },
  });
  const hashed = { hash: ['users.email TRANSFORMATION masked'] };
  const app = withEvents([
    event('signup', [], [users]),
    sqlJob('safe', hashed),
    sqlJob('copy', { hash: ['safe.hash'] }),
    sqlJob('partly', hashed, schema({ hash: 'text', extra: 'text' })),
    sqlJob('broken', hashed, {}, { runFacets: gap('transforms') }),
    sqlJob('unseen', { n: ['other.n'] }, {}, { runFacets: gap('source') }),
    sqlJob('appended', { hash: ['users.email'] }),
    sqlJob('appended', hashed, {}, { at: 1 }),
    'no event',
  ]);
  const page = await open(app);
  expect(await entries(page, 'Tagged')).toEqual(['users db gdpr: eu']);
  expect(await entries(page, 'Not traced')).toEqual([
    expect.stringMatching(/^make_broken jobs incomplete column lineage .*a function/),
    'make_partly jobs incomplete column lineage',
    expect.stringMatching(/^make_unseen jobs inputs not all known/),
  ]);
  expect(await page.locator('.notice').innerText()).toContain('1 event could not be read');
  expect(await labelsOf(page, '.dataset:has(.lock)')).toEqual(['db:copy', 'db:partly', 'db:safe']);
  expect(await row(page, 'db:partly', 'extra').getByRole('img', { name: 'not traced' }).count()).toBe(1);
  expect(await labelsOf(page, '.dataset:has([aria-label="may be in the clear"])')).toEqual([
    'db:appended',
    'db:broken',
  ]);
  expect(await box(page, 'Dataset db:users').locator('.row[title$="gdpr: eu"] > .icon').count()).toBe(2);

  await press(page, '/');
  await page.keyboard.insertText('gdpr=eu');
  expect(await page.locator('.results .title').allInnerTexts()).toEqual(['users', 'id', 'email']);
  await press(page, 'Enter');
  expect(await entries(page, 'Schema')).toEqual(['id gdpr: eu int', 'email gdpr: eu text']);

  await find(page, 'users.email');
  expect(await page.locator('aside .facts').innerText()).toContain('gdpr: eu');
  const verdicts = async (name) => (await entries(page, name)).map((line) => line.split(' via ')[0]).sort();
  expect(await verdicts('Goes to')).toEqual([
    'broken db may be in the clear',
    'extra partly · db may be in the clear',
    'hash appended · db may be in the clear',
    'hash broken · db may be in the clear',
    'hash copy · db masked',
    'hash partly · db masked',
    'hash safe · db masked',
  ]);
  expect(await entries(page, 'May also go to')).toEqual([
    'unseen db may be in the clear via make_unseen · inputs not all known',
  ]);
});

test('long names keep the part that tells them apart', async () => {
  const host = (region) => `postgres://analytics-warehouse-${region}.cluster-c9akciq32.rds.example.com:5432`;
  const long = (part) => `customer_lifetime_value_by_${part}_and_acquisition_channel`;
  const inputs = [
    ...['shop', 'billing', 'archive'].map((each) => ({
      namespace: host('eu'),
      name: `${each}.public.orders`,
    })),
    { namespace: host('us'), name: 'shop.public.orders' },
    table(long('week'), schema({ [long('gross')]: 'int', [long('net')]: 'int' })),
    long('month'),
  ];
  const page = await open(
    withEvents([event(long('day'), inputs, ['out']), event(long('year'), ['out'], [])]),
  );
  const texts = await page.locator('.box .names, .box .name').allInnerTexts();
  expect(new Set(texts).size).toBe(texts.length);
  for (const part of ['billing', 'archive', 'house-us', 'week', 'month', 'gross', 'net', 'day', 'year'])
    expect(
      texts.filter((text) => text.includes(part)),
      part,
    ).toHaveLength(1);
  await find(page, 'db:out');
  expect(await cutOff(page, '.title, .context, .name')).toEqual([]);
});

/** a to b to c, where c also feeds itself; `alone` is joined to nothing. */
const SMALL = [
  sqlJob('b', { x: ['a.x'], y: ['a.y'] }, schema({ x: 'int', y: 'text' })),
  sqlJob('c', { y: ['b.y', 'c.y'] }),
  event('alone', [], []),
];

test('the keyboard reaches everything, and the URL keeps the selection and the focus', async () => {
  const page = await open(withEvents(SMALL));
  await press(page, 'Tab', 'Tab', 'Tab');
  expect(await cursor(page)).toBe('Dataset db:a: a');
  await press(page, 'Space');
  expect(await row(page, 'db:a', 'x').count()).toBe(0);
  await press(page, 'Space', 'ArrowDown', 'ArrowDown', 'Enter');
  expect(await lit(page)).toEqual(['db:a [y]', 'db:b [y]', 'db:c [y]']);
  await press(page, 'ArrowRight', 'ArrowRight');
  expect(await cursor(page)).toBe('Dataset db:b: y');
  await press(page, 'Enter');
  expect(await hashOf(page)).toMatchObject({ dataset: 'db:b', column: 'y' });

  const view = () => page.$eval('.world', ({ style }) => style.transform);
  await press(page, '0');
  const views = [await view()];
  for (const key of ['+', 'Shift+ArrowLeft'])
    await press(page, key).then(async () => views.push(await view()));
  await page.mouse.move(300, 120);
  await page.mouse.down();
  await page.mouse.move(380, 160);
  await page.mouse.up();
  expect(new Set([...views, await view()]).size).toBe(4);
  await press(page, '0');
  expect(await view()).toBe(views[0]);

  await press(page, 'f');
  await page.reload();
  await page.locator('h2').waitFor();
  expect(await lit(page)).toEqual(['db:a [y]', 'db:b [y]', 'db:c [y]']);
  expect(await section(page, 'Focus')).toContain('0 datasets and 1 job hidden');
  await page.getByRole('region', { name: 'Goes to' }).getByRole('button').press('Enter');
  expect(await hashOf(page)).toEqual({ dataset: 'db:c', column: 'y', focus: 'db:b', depth: '2' });
  expect(await page.evaluate(() => document.activeElement.tagName)).toBe('H2');
  await press(page, 'Escape');
  expect([await heading(page), await lit(page)]).toEqual(['Overview', []]);
  await page.goBack();
  await expect.poll(() => heading(page)).toBe('y');

  await find(page, 'alone');
  expect(await cursor(page)).toBe('Job jobs:alone: alone');
  await page.getByRole('button', { name: 'Show all' }).press('Enter');
  expect(await page.locator('.box').count()).toBe(6);
  await page.evaluate(() => location.assign('#dataset=db:a&column=gone&depth=x'));
  expect(await page.getByRole('alert').innerText()).toContain('not in this graph');
});

test('hostile names and descriptions stay text', async () => {
  const app = withEvents(hostileEvents());
  const page = await open(app);
  expect(app.read('lineage.html')).not.toContain('alert(');

  await box(page, `Dataset db:${markup}`).locator('.head').click();
  for (const name of ['Schema', 'SQL', 'Recent runs']) expect(await section(page, name)).toContain(markup);
  expect(await page.locator('.description').innerText()).toBe(`${markup}\nnext`);
  expect(await section(page, 'Schema')).toContain(String.raw`a\u202eb\u000a`);
  await expectOnScreen(box(page, `Dataset db:${markup}`));

  await find(page, 'constructor');
  await row(page, `db:${markup}`, markup).first().click();
  await page.reload();
  expect(await heading(page)).toBe(markup);
  expect(await lit(page)).toEqual([
    `db:${markup} [${markup.slice(0, 15)}…${markup.slice(-14)}]`,
    'db:__proto__ [constructor]',
  ]);
  expect(await page.locator('img, script, a').count()).toBe(0);
  const policy = await page.locator('meta[http-equiv]').getAttribute('content');
  expect(policy).toMatch(/^default-src 'none'; script-src 'sha256-[^' ]+'; style-src 'sha256-[^' ]+';/);
});

test('a graph with nothing in it says so', async () => {
  const page = await open(withEvents([]));
  await page.getByRole('button', { name: 'Fit to the window' }).click();
  expect(await page.locator('aside').innerText()).toContain('The events name no dataset and no job.');
});

test('a path opens only its own columns of a wide dataset, and the rest are a click away', async () => {
  const columns = Object.fromEntries(Array.from({ length: 300 }, (_, at) => [`c${at}`, [`a.c${at}`]]));
  const page = await open(
    withEvents([sqlJob('b', columns)]),
    ['b', '--from', 'events.jsonl'],
    '#dataset=db:a&column=c9',
  );
  expect(await box(page, 'Dataset db:b').locator('.row').allTextContents()).toEqual([
    'c9',
    '299 more columns',
  ]);
  await find(page, 'db:b');
  await press(page, 'Space', '0');
  expect(await entries(page, 'Schema')).toHaveLength(300);
  await box(page, 'Dataset db:b').getByText('260 more columns').click();
  expect(await box(page, 'Dataset db:b').locator('.row .name').count()).toBe(300);
});

test('10,000 datasets open on a neighbourhood, and search reaches the rest', async () => {
  const app = project();
  writeEvents(app.path('events.jsonl'), 20_000, 10_000);
  const id = (table) => `postgres://warehouse:5432/${tableName(table)}`;
  const page = await open(app, [tableName(500), '--depth', '1', '--from', 'events.jsonl']);
  expect(await section(page, 'Focus')).toMatch(/table_500\s+9,992 datasets and 9,993 jobs hidden\s+1 step/);
  await page.getByRole('button', { name: 'Draw more steps' }).click();
  const drawn = await page.locator('.dataset').count();
  expect(drawn).toBeGreaterThan(8);
  expect(await section(page, 'Focus')).toContain(`${(10_000 - drawn).toLocaleString('en-US')} datasets`);

  await find(page, 'table_9999.email');
  expect(await hashOf(page)).toMatchObject({ dataset: id(9999), column: 'email', focus: id(9999) });
  await expectOnScreen(row(page, id(9999), 'email'));
  await find(page, 'table_0 email');
  expect(await page.locator('.box').count()).toBeLessThan(170);
  expect(await section(page, 'Goes to')).toContain('9,999');
  expect(await section(page, 'Focus')).toMatch(/the lit path reaches 9,9\d\d of those/);

  await page.evaluate(() => location.assign('#focus='));
  await expect.poll(() => heading(page)).toBe('Overview');
  const before = await page.locator('.box').count();
  expect(before).toBeLessThanOrEqual(80);
  await page.getByRole('button', { name: 'Fit to the window' }).click();
  await page.locator('.stub').last().click();
  expect(await page.locator('.box').count()).toBeGreaterThan(before);
});
