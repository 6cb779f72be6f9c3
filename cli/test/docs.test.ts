// Validates each config in the docs and parses each command. test/interop/docs.test.ts runs them.
import { existsSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { configShape } from '@faucet/config';
import * as core from '@faucet/core';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { parse, stringify } from 'yaml';
import { ROOT } from '../../scripts/bundle.ts';
import {
  blocksOf,
  commandsOf,
  configOf,
  filesOf,
  isGuide,
  kindOf,
  PAGES,
  readPage,
  spansOf,
} from '../../test/support/doc-blocks.ts';
import { COMMANDS_NOT_RUN, isRun, OTHER_LANGUAGES, RUNNABLE } from '../../test/support/doc-exceptions.ts';
import { startApi } from '../../test/support/http-api.ts';
import { moveAll } from '../../test/support/in-process.ts';
import { scratchFolder } from '../../test/support/scratch.ts';
import { catalog } from '../src/catalog.ts';
import { commandLine, runCli } from '../src/commands/program.ts';

const BLOCKS = PAGES.flatMap(blocksOf);
const ofKind = (kind) => BLOCKS.filter((block) => kindOf(block) === kind);
const COMMANDS = BLOCKS.flatMap((block) => commandsOf(block).map((command) => [block.page, command]));
const SCRIPTS = JSON.parse(readPage('package.json')).scripts;

function stubVariable(name, value) {
  vi.stubEnv(name, value);
  onTestFinished(() => vi.unstubAllEnvs());
}

function sampleOf(variable) {
  if (variable === 'ICEBERG_URL') return 'https://catalog.invalid';
  if (variable === 'API_URL' || /(WEBHOOK|REGISTRY)_URL$/.test(variable)) return 'https://api.invalid';
  if (variable === 'MYSQL_URL') return 'mysql://db.invalid/shop';
  return variable.endsWith('_URL') ? 'postgres://db.invalid/shop' : 'some-token';
}

/** What `faucet validate` finds. Each variable has a value, since a placeholder would leave options unchecked. */
async function faultsOf(config, files = {}) {
  for (const [, name] of config.matchAll(/\$[{<](?:env|secret):(\w+)/g)) stubVariable(name, sampleOf(name));
  if (config.includes('${vault:')) {
    const vault = await startApi(() => ({ json: { data: { url: sampleOf('PG_URL') } } }));
    for (const [name, value] of Object.entries({ VAULT_ADDR: vault.url, VAULT_TOKEN: 'some-token' }))
      stubVariable(name, value);
  }
  const params = Object.entries(parse(config, { logLevel: 'error' }).params ?? {});
  const flags = params.filter(([, { required }]) => required).map(([name]) => `--param=${name}=1`);
  const before = process.cwd();
  process.chdir(join(scratchFolder({ ...files, 'here/faucet.yaml': config }), 'here'));
  const write = vi.spyOn(process.stdout, 'write').mockReturnValue(true);
  try {
    await runCli(['validate', '--json', '--log-level=error', ...flags]);
    const [{ errors, placeholders }] = JSON.parse(write.mock.calls[0][0]).files;
    return [...errors, ...placeholders];
  } finally {
    write.mockRestore();
    process.chdir(before);
  }
}

/** The code with which the command line refuses these words, if it does. No command is carried out. */
async function refusalOf(words) {
  const silence = (command) => {
    command.configureOutput({ writeOut() {}, writeErr() {} });
    command.commands.forEach(silence);
  };
  const program = commandLine(() => async () => {});
  silence(program);
  return program.parseAsync(words, { from: 'user' }).then(
    () => undefined,
    ({ code }) => code,
  );
}

/** The arguments of a `faucet` command, up to a pipe or a redirection. */
function argumentsOf(command) {
  const text = /^(?:faucet|node \S*dist\/faucet\.js) (.*?)( [|>&].*)?$/.exec(command)?.[1];
  return text
    ?.replace('$FROM', '--from events')
    .replace(/\$\(.*\)/, 'OUTPUT')
    .match(/(?:"[^"]*"|'[^']*'|\S)+/g);
}

describe('the docs', () => {
  test('have no block of a kind that nothing checks', () => {
    const known = ['config', 'edges', 'workflow', 'sh', 'console', ...Object.keys(OTHER_LANGUAGES)];
    expect(BLOCKS.filter((block) => !known.includes(kindOf(block)))).toEqual([]);
    const fences = PAGES.flatMap((page) => readPage(page).match(/^[ >]*(```|~~~)/gm) ?? []);
    expect(fences).toHaveLength(2 * BLOCKS.length);
    for (const { text } of ofKind('json')) JSON.parse(text);
  });

  test.each(ofKind('config').map((block) => [block.place, block]))(
    'have a valid config at %s',
    async (_, block) => {
      expect(await faultsOf(configOf(block), filesOf(block.page))).toEqual([]);
    },
  );

  test('show the declared edges that the lineage tour reads', () => {
    const declared = parse(readPage('examples/lineage-tour/declared.yaml'));
    const entries = ofKind('edges').flatMap(({ text }) => parse(text));
    expect(entries.filter(({ aliases }) => aliases === undefined)).toEqual(declared);
  });

  test('show a connector that works', async () => {
    const { text } = blocksOf('docs/contributing/writing-a-connector.md').find(
      ({ language }) => language === 'ts',
    );
    const define = new Function(...Object.keys(core), text.replace(/^export const \w+ =/, 'return'));
    const source = core.configure(define(...Object.values(core)), new Map([['to', new core.Numeral('2')]]));
    const path = join(scratchFolder(), 'numbers.jsonl');
    await moveAll(source, { type: 'jsonl', config: { path } });
    expect(readFileSync(path, 'utf8')).toBe('{"n":1}\n{"n":2}\n');
  });

  test('have only commands that parse, and that are run or have a reason not to be', async () => {
    for (const [page, command] of COMMANDS) {
      if (isRun(page, command)) expect(command, page).toMatch(RUNNABLE);
      const words = argumentsOf(command);
      if (words) expect(await refusalOf(words), `${page}: ${command}`).toBeUndefined();
    }
  });

  test('name only real commands and flags in their prose', async () => {
    // Prose leaves out arguments, and puts a capital word for a value.
    const allowed = /^$|\.(missing|optionMissing|invalidArgument|help)/;
    for (const page of PAGES)
      for (const span of spansOf(page).filter((each) => /^faucet [a-z]/.test(each)))
        expect((await refusalOf(argumentsOf(span))) ?? '', `${page}: ${span}`).toMatch(allowed);
  });

  test('name only npm scripts that exist', () => {
    const named = PAGES.flatMap((page) => readPage(page).match(/(?<=npm run )[\w:]+/g) ?? []);
    expect(Object.keys(SCRIPTS)).toEqual(expect.arrayContaining([...new Set(named)]));
  });

  test('link only to files and headings that exist', () => {
    const anchorsOf = (page) =>
      Array.from(readPage(page).matchAll(/^#+ (.*)/gm), ([, title]) =>
        title
          .toLowerCase()
          .replace(/[^\w -]/g, '')
          .replaceAll(' ', '-'),
      );
    const broken = PAGES.flatMap((page) =>
      [
        ...readPage(page)
          .replace(/`[^`\n]+`/g, '')
          .matchAll(/\]\((?!https?:)([^)#]*)(?:#([^)]*))?\)/g),
      ]
        .filter(([, path, anchor]) => {
          const target = path ? join(dirname(page), path) : page;
          return !existsSync(join(ROOT, target)) || (anchor && !anchorsOf(target).includes(anchor));
        })
        .map(([link]) => `${page}: ${link}`),
    );
    expect(broken).toEqual([]);
  });

  test('still have all that is excepted from running', () => {
    const lines = COMMANDS.map((each) => each.join(': '));
    expect(COMMANDS_NOT_RUN.filter(([pattern]) => !lines.some((line) => pattern.test(line)))).toEqual([]);
  });
});

test.each(PAGES.filter((page) => /^docs\/connectors\/(?!README)/.test(page)))(
  '%s has an example, then its options, and ends with its types and limits',
  (page) => {
    const [opening, ...sections] = readPage(page).split(/^## /m);
    const titles = sections.map((section) => section.split('\n')[0]);
    expect(opening).toContain('```');
    expect([titles[0], ...titles.slice(-2)]).toEqual(['Options', 'Types', 'Limits']);
  },
);

describe('the guide', () => {
  const pages = PAGES.filter(isGuide);

  test('has at most 10,000 words, examples included', () => {
    expect(pages.flatMap((page) => readPage(page).match(/\S+/g)).length).toBeLessThanOrEqual(10_000);
  });

  test.each(pages)('opens %s with an example that runs, and the README links to it', (page) => {
    const opening = blocksOf(page).filter(({ place }, _, [first]) => place === first.place);
    expect(opening.map(({ language }) => language)).toContain('console');
    expect(readPage('README.md')).toContain(`](${page})`);
  });
});

test('an empty variable leaves its flag unset', async () => {
  for (const name of ['LOG', 'LOG_FORMAT', 'INCLUDE_PARENTS', 'STATUS']) stubVariable(`FAUCET_${name}`, '');
  expect(await refusalOf(['run'])).toBeUndefined();
  stubVariable('FAUCET_LOG', 'loud');
  expect(await refusalOf(['run'])).toBe('commander.invalidArgument');
});

describe('the page for users of faucet-stream', () => {
  /** Each name in the second column of the table under a heading, with each place in the row's first cell. */
  function listedUnder(heading) {
    const [, section] = new RegExp(`^### ${heading}\n(.*?)^#`, 'ms').exec(
      readPage('docs/reference/faucet-stream.md'),
    );
    return [...section.matchAll(/^\| (.*?) \| (.*?) \|/gm)].flatMap(([, where, names]) =>
      where
        .replaceAll('`', '')
        .split(', ')
        .flatMap((place) => Array.from(names.matchAll(/`(.*?)`/g), ([, name]) => [place, name])),
    );
  }

  function unsupportedIn(shape) {
    const { properties, variants, alternatives, item, unsupported = [] } = shape;
    const inner = [properties, variants, alternatives, item && [item]].flatMap((each) =>
      Object.values(each ?? {}),
    );
    return [...unsupported.map((each) => each.name ?? each), ...inner.flatMap(unsupportedIn)];
  }

  test('lists exactly the keys and types that are refused as not supported', () => {
    const { properties, unsupported } = configShape({ ...catalog, unsupportedTypes: {} });
    const owners = [
      ['top level', { unsupported }],
      ...catalog.components.map(({ type, kind, options }) => [`${type} ${kind}`, options.shape]),
      ...Object.entries(properties),
      ...Object.entries(catalog.unsupportedTypes).map(([kind, unsupported]) => [
        `${kind} types`,
        { unsupported },
      ]),
    ];
    const refused = owners.flatMap(([where, shape]) => unsupportedIn(shape).map((name) => [where, name]));
    // A row's own partition block repeats the top-level one.
    const expected = refused.filter((each) => each.join() !== 'matrix,to_unbounded');
    const names = (pairs) => new Set(pairs.map((each) => each.join(': ').toLowerCase()));
    expect(names(listedUnder('Keys and types'))).toEqual(names(expected));
  });

  test('lists tokens that are refused as not supported', async () => {
    const tokens = listedUnder('Tokens, commands, flags and metrics').filter(([where]) => where === 'Tokens');
    const sink = { type: 'stdout' };
    const config = { pipeline: { source: { type: 'csv', config: { path: 'in.csv' } }, sink } };
    expect(tokens).not.toEqual([]);
    for (const [, path] of tokens) {
      config.pipeline.source.config.path = path;
      expect(await faultsOf(stringify(config)), path).toMatchObject([{ code: 'NOT_SUPPORTED' }]);
    }
  });

  test('lists commands that the command line does not have', async () => {
    const commands = listedUnder('Tokens, commands, flags and metrics').filter(
      ([where]) => where === 'Commands',
    );
    expect(commands).not.toEqual([]);
    for (const [, command] of commands)
      expect(await refusalOf(command.split(' ')), command).toBe('commander.unknownCommand');
  });

  test('lists flags that the command line does not have', async () => {
    const flags = listedUnder('Tokens, commands, flags and metrics').filter(([, name]) =>
      name.startsWith('--'),
    );
    expect(flags).not.toEqual([]);
    for (const [command, flag] of flags)
      expect(await refusalOf([...argumentsOf(command), flag]), flag).toBe('commander.unknownOption');
  });
});
