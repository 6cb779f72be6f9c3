// The layout's rules, checked on every import of the source. Type imports count.
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join, posix } from 'node:path';
import { expect, test } from 'vitest';

const ROOT = join(import.meta.dirname, '../../..');

/** The packages that each one may import. The CLI may import them all. */
const MAY_IMPORT = {
  core: [],
  config: ['core'],
  net: ['core'],
  'sql-lineage': ['core'],
  files: ['core', 'net'],
  tables: ['core', 'files'],
  duckdb: ['core', 'files'],
  transforms: ['core', 'files', 'duckdb', 'sql-lineage'],
  connectors: ['core', 'net', 'files', 'tables', 'duckdb'],
  runtime: ['core'],
  lineage: ['core', 'net'],
  graph: ['core', 'net', 'files'],
  viewer: ['core', 'graph'],
  alerts: ['core', 'net', 'graph'],
  collector: ['core', 'net', 'files', 'connectors', 'lineage', 'graph', 'viewer', 'alerts'],
};

const IMPORT = /^(?:import|export)\b[^';]*?'([^']+)';|\bimport\(\s*'([^']+)'/gm;

const PACKAGES = readdirSync(join(ROOT, 'packages')).filter((name) =>
  existsSync(join(ROOT, 'packages', name, 'package.json')),
);
const FILES = ['cli/src', 'packages/viewer/page', ...PACKAGES.map((name) => `packages/${name}/src`)].flatMap(
  (top) =>
    readdirSync(join(ROOT, top), { recursive: true })
      .filter((name) => name.endsWith('.ts'))
      .map((name) => `${top}/${name.replaceAll('\\', '/')}`),
);

/** The file that an import names, if it is one of ours. */
function resolved(file, name) {
  if (name.startsWith('.')) return posix.join(posix.dirname(file), name);
  const [, owner, path = 'index.ts'] = /^@faucet\/([^/]+)(?:\/(.+))?$/.exec(name) ?? [];
  return owner && `packages/${owner}/src/${path}`;
}

const IMPORTS = FILES.flatMap((from) =>
  Array.from(readFileSync(join(ROOT, from), 'utf8').matchAll(IMPORT), ([, fixed, onUse]) => ({
    from,
    to: resolved(from, fixed ?? onUse),
  })).filter(({ to }) => to !== undefined),
);

const packageOf = (file) => /^packages\/([^/]+)/.exec(file)?.[1] ?? 'cli';
const shown = (imports) => imports.map(({ from, to }) => `${from} -> ${to}`);

/** The imports that lie on a cycle, where `ends` gives the two folders that an import joins. */
function onCycles(imports, ends) {
  const edges = imports.map((each) => ({ ...each, ends: ends(each) })).filter(({ ends: [a, b] }) => a !== b);
  const next = new Map();
  for (const {
    ends: [a, b],
  } of edges)
    next.set(a, (next.get(a) ?? new Set()).add(b));
  return edges.filter(({ ends: [a, b] }) => {
    const reached = new Set([b]);
    for (const folder of reached) for (const each of next.get(folder) ?? []) reached.add(each);
    return reached.has(a);
  });
}

/** A package's index only lists its exports, so it stands apart from the files beside it. */
const folderOf = (file) => (/^packages\/[^/]+\/src\/index\.ts$/.test(file) ? file : posix.dirname(file));
const folders = ({ from, to }) => [folderOf(from), folderOf(to)];

test('the imports are found, and each names a file', () => {
  expect(IMPORTS.length).toBeGreaterThan(FILES.length);
  expect(shown(IMPORTS.filter(({ to }) => to.endsWith('.ts') && !FILES.includes(to)))).toEqual([]);
});

test('imports between packages point toward core', () => {
  expect(Object.keys(MAY_IMPORT).sort()).toEqual(PACKAGES);
  const isAllowed = (from, to) => from === 'cli' || from === to || MAY_IMPORT[from].includes(to);
  expect(shown(IMPORTS.filter(({ from, to }) => !isAllowed(packageOf(from), packageOf(to))))).toEqual([]);
});

test('formats and locations do not import each other', () => {
  const sideOf = (file) => /^packages\/files\/src\/(formats|locations)\//.exec(file)?.[1];
  const crossing = IMPORTS.filter(
    ({ from, to }) => sideOf(from) && sideOf(to) && sideOf(from) !== sideOf(to),
  );
  expect(shown(crossing)).toEqual([]);
});

test('no folder is called shared, utils or build', () => {
  expect(FILES.filter((file) => /\/(shared|utils|build)\//.test(file))).toEqual([]);
});

test('there is no import cycle between folders', () => {
  expect(shown(onCycles(IMPORTS, folders))).toEqual([]);
});

test('a cycle is found, also through a third folder', () => {
  const imports = ['a/x.ts b/x.ts', 'b/y.ts c/x.ts', 'c/x.ts a/y.ts', 'c/x.ts d/x.ts'].map((pair) => {
    const [from, to] = pair.split(' ');
    return { from, to };
  });
  expect(shown(onCycles(imports, folders))).toEqual(shown(imports.slice(0, 3)));
});
