// Runs the docs' configs and commands through the built CLI, on files and real PostgreSQL. Each http(s) address in them is
// first replaced by a fake's. test/support/doc-exceptions.ts lists what is not run, and why.
import { execFile } from 'node:child_process';
import { chmodSync, cpSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { promisify } from 'node:util';
import { beforeEach, expect, test } from 'vitest';
import { ROOT } from '../../scripts/bundle.ts';
import { tapPostgres } from '../../scripts/services/singer-tap.ts';
import { CLI } from '../support/cli.ts';
import { startCollector } from '../support/collector.ts';
import { blocksOf, commandsOf, configOf, filesOf, kindOf, PAGES } from '../support/doc-blocks.ts';
import { CONFIGS_NOT_RUN, isRun, RUNNABLE } from '../support/doc-exceptions.ts';
import { startMarquez } from '../support/fake-marquez.ts';
import { describeWithPostgres, useDatabase } from '../support/postgres.ts';
import { scratchFolder } from '../support/scratch.ts';

const SHOP = `
  create table users as select 1 as id;
  create table customers as select 1 as id, 'ada@example.com' as email;
  create table orders (id int primary key, user_id int, customer_id int, customer_email text, status text, region text,
    total numeric(10, 2), amount numeric(10, 2), placed date default current_date, updated_at timestamptz default now());
  insert into orders values (1, 1, 1, 'ada@example.com', 'paid', 'eu', 19.90, 19.90);`;

/** Keys by which a config could reach a server that the test did not start. */
const REACHES_OUT =
  /\b(brokers|bucket|project_id|base_url|pushgateway):|:\/\/(?!127\.0\.0\.1:)|"?type"?: "?s3/;

const toParquet = (path) =>
  `{pipeline: {source: {type: postgres, config: {connection_url: "\${env:PG_URL}", table: orders}},
    sink: {type: parquet, config: {destination: {type: local_path, path: ${path}}}}}}`;

/** The shell commands that give a config what it takes for granted, and then the flags of its run. */
const CONFIG_SCENES = {
  'docs/configuration.md: Params': { flags: '--param region=eu --param days=30' },
  'docs/parquet.md: Parquet': {
    setup: `echo '${toParquet('data/a.parquet')}' > seed.yaml; faucet run seed.yaml`,
  },
  'docs/transforms.md: cast': {
    setup: `echo '{"price": "1.234,50", "day": "1/02/2024", "seen": "Feb 1 2024 9:30 PM", "sent": "2024-02-01 09:30:00+01"}' > input.jsonl`,
  },
};

const commit = (paths) =>
  `git init -q; git add ${paths}; git -c user.name=test -c user.email=test@example.com commit -qm test`;

/** Shell commands to run before one of the docs' that starts so. */
const BEFORE = {
  'faucet dlq inspect': `echo '{"id": ' >> input.jsonl; faucet run`,
  'faucet state show': 'faucet run',
  'faucet lineage replay': 'cp lineage.jsonl undelivered.jsonl',
  'faucet lineage diff --base': `${commit('*.yaml data')}; sed -i '/type: hash/d' audience.yaml
    sed -i 's/^  sink:/    - { type: drop, config: { fields: [country] } }\\n&/' customers.yaml`,
  'faucet validate --no-secrets pipelines/': 'pushd "$HOME/here"',
  'faucet lineage diff pipelines': `${commit('pipelines')}; git update-ref refs/remotes/origin/main HEAD`,
  'faucet lineage view $FROM': 'popd',
};

const withAddress = (text, url) => text.replace(/https?:\/\/[\w.-]+(:\d+)?/g, url);
const configsOf = (page) => blocksOf(page).filter((block) => kindOf(block) === 'config');
const isConfigRun = ({ place }) => !(place in CONFIGS_NOT_RUN);

describeWithPostgres('the docs', () => {
  const shop = useDatabase(SHOP);
  const warehouse = useDatabase();
  beforeEach(() => warehouse.query('drop schema public cascade; create schema public'));

  /** A folder like a built checkout, with the config in it as faucet.yaml and under pipelines/. */
  async function checkout(page, block) {
    const collector = await startCollector();
    const config = withAddress(configOf(block), collector.url);
    expect(config).not.toMatch(REACHES_OUT);
    const root = scratchFolder({
      ...filesOf(page),
      'here/faucet.yaml': config,
      'here/pipelines/orders.yaml': config,
      'bin/faucet': `#!/bin/sh\nexec '${process.execPath}' -- '${CLI}' "$@"\n`,
    });
    chmodSync(join(root, 'bin/faucet'), 0o755);
    const here = join(root, 'here');
    const env = {
      PATH: `${join(root, 'bin')}:${process.env.PATH}`,
      HOME: root,
      PGPASSWORD: process.env.PGPASSWORD,
      ...{ PG_URL: shop.url, SOURCE_URL: shop.url, WAREHOUSE_URL: warehouse.url, TARGET_URL: warehouse.url },
      ...Object.fromEntries(Array.from(config.matchAll(/\w+_TOKEN/g), ([name]) => [name, 'some-token'])),
    };
    const bash = (script, variables = {}) =>
      promisify(execFile)('bash', ['-O', 'expand_aliases', '-ec', script], {
        cwd: here,
        env: { ...env, ...variables },
      });
    return { here, bash };
  }

  const configs = PAGES.flatMap(configsOf).filter(isConfigRun);
  test.each(configs.map((block) => [block.place, block]))(
    'move rows with the config at %s',
    async (place, block) => {
      const { setup = '', flags = '' } = CONFIG_SCENES[place] ?? {};
      const { bash } = await checkout(block.page, block);
      const { stderr } = await bash(`${setup}\nfaucet run ${flags} --log-format text --output json >&2`);
      const summary = JSON.parse(stderr.trimEnd().split('\n').at(-1));
      expect(summary.rows.filter((row) => row.rows_out === 0 || row.dlq_count > 0)).toEqual([]);
      if (/^lineage:/m.test(configOf(block)))
        expect(summary.lineage).toMatchObject({ dropped: 0, spooled: 0 });
      expect(stderr).not.toMatch(/^warn/m);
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
      return `${before}\n${command}${breaks ? ' > ../../diff.txt && exit 9 || test $? = 1' : ''}`;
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
      const plain = { language: 'yaml', text: 'name: orders' };
      const { here, bash } = await checkout(page, configsOf(page).find(isConfigRun) ?? plain);
      cpSync(join(ROOT, 'examples'), join(here, 'examples'), { recursive: true });
      symlinkSync(dirname(CLI), join(here, 'dist'));
      const marquez = await startMarquez();
      const script = withAddress(scriptOf(page).join('\n'), marquez.url);
      expect(script.replaceAll(marquez.url, '')).not.toMatch(/:\/\//);
      const start = page.startsWith('examples/') ? `cd ${dirname(page)}` : '';
      const tap = script.includes('tap-postgres') ? await tapFor(here) : '';
      await bash([tap, start, script].join('\n'), { MARQUEZ_URL: marquez.url, GITHUB_BASE_REF: 'main' });

      // cli/test/lineage-queries.test.ts compares the other output that the docs show.
      for (const { text } of blocksOf(page).filter((each) => each.text.startsWith('$ faucet lineage diff')))
        expect(readFileSync(join(here, 'diff.txt'), 'utf8')).toBe(text.slice(text.indexOf('\n') + 1));
    },
  );
});
