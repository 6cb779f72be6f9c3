// Runs the docs' configs and commands through the built CLI, on files and the services. Each http(s) address in them is
// first replaced by a fake's. test/support/doc-exceptions.ts lists the commands that are not run, and why.
import { cpSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { beforeEach, expect, inject, test } from 'vitest';
import { ROOT } from '../../scripts/bundle.ts';
import { tapPostgres } from '../../scripts/services/singer-tap.ts';
import { CLI } from '../support/cli.ts';
import { startCollector } from '../support/collector.ts';
import { blocksOf, commandsOf, configOf, filesOf, kindOf, PAGES } from '../support/doc-blocks.ts';
import { isRun, RUNNABLE } from '../support/doc-exceptions.ts';
import { BEFORE, COMMAND_CHECKS, CONFIG_SCENES, FAKE_GH } from '../support/doc-scenes.ts';
import { startMarquez } from '../support/fake-marquez.ts';
import { startApi } from '../support/http-api.ts';
import { describeWithPostgres, useDatabase } from '../support/postgres.ts';
import { userShell } from '../support/user-shell.ts';

const SHOP = `
  create table users as select 1 as id;
  create table customers as select 1 as id, 'ada@example.com' as email;
  alter table users add primary key (id); alter table customers add primary key (id);
  create table orders (id int primary key, user_id int, customer_id int, customer_email text, status text, region text,
    total numeric(10, 2), amount numeric(10, 2), placed date default current_date, updated_at timestamptz default now());
  insert into orders values (1, 1, 1, 'ada@example.com', 'paid', 'eu', 19.90, 19.90);`;

const withAddress = (text, url) => text.replace(/https?:\/\/[\w.-]+(:\d+)?/g, url);
// guide.test.ts runs the configs that the guide has its reader save.
const configsOf = (page) => blocksOf(page).filter((block) => kindOf(block) === 'config' && !block.file);
const CONFIGS = PAGES.flatMap(configsOf);

test('a config cannot reach a server that its test does not name', async () => {
  const api = await startApi(() => ({ json: [] }));
  const config = `pipeline: {source: {type: rest, config: {base_url: "${api.url}", path: /orders}}, sink: {type: stdout}}`;
  await expect(userShell({ files: { 'here/faucet.yaml': config } }).run()).rejects.toThrow(
    `${new URL(api.url).host} is not a server of this test`,
  );
  expect(api.requests).toEqual([]);
});

test('each scene is of something that the docs still have', () => {
  expect(CONFIGS.map(({ place }) => place)).toEqual(expect.arrayContaining(Object.keys(CONFIG_SCENES)));
  expect(PAGES).toEqual(expect.arrayContaining(Object.keys(COMMAND_CHECKS)));
});

describeWithPostgres('the docs', () => {
  const shop = useDatabase(SHOP);
  const warehouse = useDatabase();
  beforeEach(async () => {
    await warehouse.query('drop schema public cascade; create schema public');
    // A mirror warns of the Kafka page's table, which has no key, and of a slot that an earlier mirror left.
    await shop.query('drop table if exists order_messages');
    await shop.query(
      'select pg_drop_replication_slot(slot_name) from pg_replication_slots where database = current_database()',
    );
  });

  /** A folder like a built checkout, with the config in it as faucet.yaml and under pipelines/. */
  async function checkout(page, block, variables) {
    const collector = await startCollector();
    const config = withAddress(configOf(block), collector.url);
    return userShell({
      files: { ...filesOf(page), 'here/faucet.yaml': config, 'here/pipelines/orders.yaml': config },
      programs: { gh: FAKE_GH },
      env: {
        COLLECTOR_URL: collector.url,
        SALT: 'a-long-random-secret',
        ...{
          PG_URL: shop.url,
          SOURCE_URL: shop.url,
          WAREHOUSE_URL: warehouse.url,
          TARGET_URL: warehouse.url,
        },
        ...Object.fromEntries(Array.from(config.matchAll(/\w+_TOKEN/g), ([name]) => [name, 'some-token'])),
        ...variables,
      },
    });
  }

  test.for(CONFIGS.map((block) => [block.place, block]))(
    'move rows with the config at %s',
    async ([place, block], { skip }) => {
      const { needs, start, setup = '', flags, check } = CONFIG_SCENES[place] ?? {};
      skip(needs !== undefined && !inject('services')[needs]);
      const started = await start?.();
      const shell = await checkout(block.page, block, started?.env);
      await shell.bash(setup);
      const summary = await shell.run(flags);
      expect(summary.rows.filter((row) => row.rows_out === 0 || row.dlq_count > 0)).toEqual([]);
      if (/^lineage:/m.test(configOf(block)))
        expect(summary.lineage).toMatchObject({ dropped: 0, spooled: 0 });
      await check?.({ ...shell, shop, ...started });
    },
  );

  /** The page's commands as a script. Where it shows the output of `lineage diff`, that goes to a file. */
  function scriptOf(page) {
    const commands = blocksOf(page)
      .flatMap(commandsOf)
      .filter((command) => isRun(page, command));
    return commands.map((command) => {
      expect(command).toMatch(RUNNABLE);
      const before = Object.entries(BEFORE).find(([start]) => command.startsWith(start))?.[1] ?? '';
      const breaks = command.startsWith('faucet lineage diff --base');
      const fails = breaks || command.startsWith('faucet status $FROM');
      return `${before}\n${command}${breaks ? ' > ../../diff.txt' : ''}${fails ? ' && exit 9 || test $? = 1' : ''}`;
    });
  }

  async function tapFor(here) {
    // The tap insists on a password, which a throwaway server does not ask for.
    const url = new URL(shop.url.replace(/^postgres:/, 'postgresql:'));
    url.password ||= 'not-asked-for';
    writeFileSync(
      join(here, 'tap.json'),
      JSON.stringify({ sqlalchemy_url: url, filter_schemas: ['public'] }),
    );
    return `PATH=$PATH:'${dirname(await tapPostgres())}'`;
  }

  const hasCommands = (page) =>
    blocksOf(page)
      .flatMap(commandsOf)
      .some((command) => isRun(page, command));
  test.each(PAGES.filter(hasCommands))(
    'have commands that succeed in order, in %s',
    { timeout: 900_000 },
    async (page) => {
      const marquez = await startMarquez();
      const plain = { language: 'yaml', text: 'name: orders' };
      const variables = { MARQUEZ_URL: marquez.url, GITHUB_BASE_REF: 'main', PR: '7' };
      const shell = await checkout(page, configsOf(page)[0] ?? plain, variables);
      const { here, bash, read } = shell;
      cpSync(join(ROOT, 'examples'), join(here, 'examples'), { recursive: true });
      symlinkSync(dirname(CLI), join(here, 'dist'));
      const script = withAddress(scriptOf(page).join('\n'), marquez.url);
      expect(script.replaceAll(marquez.url, '')).not.toMatch(/:\/\//);
      const start = page.startsWith('examples/') ? `cd ${dirname(page)}` : '';
      const tap = script.includes('tap-postgres') ? await tapFor(here) : '';
      const { stdout } = await bash([tap, start, script].join('\n'));
      COMMAND_CHECKS[page]?.({ ...shell, stdout });

      // cli/test/lineage-queries.test.ts compares the other output that the docs show.
      for (const { text } of blocksOf(page).filter((each) => each.text.startsWith('$ faucet lineage diff')))
        expect(read('diff.txt')).toBe(text.slice(text.indexOf('\n') + 1));
    },
  );
});
