import { beforeAll, describe, expect, test } from 'vitest';
import { catalog } from '../../../cli/src/catalog.ts';
import { FILE_LINEAGE, project, use } from '../../support/cli.ts';
import { FULL, fullProject, here } from '../../support/full-lineage.ts';
import type { Harness } from './harness.ts';
import { checkMirrorSink } from './mirror-checks.ts';
import { checkSink } from './sink-checks.ts';
import { checkSource } from './source-checks.ts';
import { checkTableSink } from './table-checks.ts';
import { jsonLines, numbered } from './tables.ts';

const SECRET = 'canary-5ecret-7f3a';
const ROWS = numbered(1, 3);
const FILES = { 'in.jsonl': jsonLines(ROWS) };

/** The source and the sink of a pipeline that has a JSON Lines file at its other end. */
function endsFor(kind, harness, config) {
  const type = harness[kind];
  return kind === 'source'
    ? [
        use(type, config),
        use('jsonl', { path: here('out.jsonl'), append: harness.isAlwaysIncremental ?? false }),
      ]
    : [use('jsonl', { path: here('in.jsonl') }), use(type, config)];
}

function checkEither(kind, { harness, open, isThorough }) {
  async function ready() {
    const place = await open();
    if (kind === 'source') await place.seed(ROWS);
    return place;
  }

  // Both kinds are held to the one name, so a dataset is the same whether it is read or written.
  test('has its standard name in full lineage', async () => {
    const place = await ready();
    const { last, error } = await fullProject(...endsFor(kind, harness, place[kind]), {
      files: FILES,
    }).report();
    expect(error).toBeUndefined();
    const datasets = kind === 'source' ? last.inputs : last.outputs;
    expect(datasets.map(({ namespace, name }) => ({ namespace, name }))).toEqual([place.dataset]);
  });

  test.runIf(isThorough)('lets no secret into any output', async ({ skip }) => {
    const place = await ready();
    if (!place.withSecret) skip('it takes no secret');
    const [source, sink] = endsFor(kind, harness, (await place.withSecret(SECRET))[kind]);
    const made = project(undefined, FILES);
    const outputs = [];
    async function exitCodeOf(lineage, ...args) {
      made.configure({ pipeline: { source, sink }, lineage });
      const env = { SUITE_SECRET: SECRET };
      const { code, stdout, stderr } = await made.start([...args, '--log-level', 'debug'], { env }).done;
      outputs.push(stdout, stderr);
      return code;
    }
    expect(await exitCodeOf(FULL, 'validate'), outputs.join('')).toBe(0);
    await exitCodeOf(FULL, 'doctor');
    await exitCodeOf(FULL, 'lineage', 'export');
    expect([await exitCodeOf(FULL, 'run'), await exitCodeOf(FILE_LINEAGE, 'run')]).toEqual([1, 1]);
    expect(made.events().filter(({ eventType }) => eventType === 'FAIL')).toHaveLength(2);
    expect([...outputs, made.read('events.jsonl')].join('\n')).not.toContain(SECRET);
  });
}

/** `isThorough` adds the checks that move many bytes or start processes. */
export function describeConnector(harness: Harness, { isThorough, canRun }) {
  const name = [...new Set([harness.source, harness.sink, harness.variant])].filter(Boolean).join(' ');
  describe.runIf(canRun)(name, () => {
    const shared = canRun ? harness.setUp?.() : undefined;
    const builtIn = catalog.components;
    const components = [...builtIn, ...(harness.definitions ?? [])];
    beforeAll(() => {
      catalog.components = components;
      return () => Object.assign(catalog, { components: builtIn });
    });
    const checks = { source: checkSource, sink: checkSink };
    for (const [kind, check] of Object.entries(checks).filter(([kind]) => harness[kind])) {
      const definition = components.find((each) => each.kind === kind && each.type === harness[kind]);
      const { capabilities } = definition;
      const subject = { harness, definition, capabilities, isThorough, open: () => harness.open(shared) };
      describe(kind, () => {
        check(subject);
        if (capabilities.columns === 'evolvable') checkTableSink(subject);
        if (kind === 'sink' && harness.openMirror)
          describe('as a mirror', () => checkMirrorSink({ ...subject, shared }));
        checkEither(kind, subject);
      });
    }
  });
}
