import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { parseJson } from '@faucet/core';
import { expect, test } from 'vitest';
import { use } from '../../support/cli.ts';
import { configured, move, moveAll } from '../../support/in-process.ts';
import { scratchFolder } from '../../support/scratch.ts';
import {
  CAN_COUNT_BYTES,
  created,
  expectExplained,
  mebibytesMoved,
  NEVER,
  probed,
  recordsIn as wholeRecordsIn,
} from './ends.ts';
import { bulky, expectRows, hardValues, joined, numbered } from './tables.ts';

const BULK_MIB = 48;

/** Reads up to the first rows, and leaves the rest unread. */
async function firstRows(source, signal) {
  const batches = source.read(signal)[Symbol.asyncIterator]();
  while ((await batches.next()).value.rowCount === 0);
  return batches;
}

export function checkSource({ harness, capabilities, open, isThorough }) {
  const { envelope } = harness;
  const unwrapped = (rows) =>
    envelope ? rows.map((row) => (typeof row === 'string' ? parseJson(row) : row).get(envelope.field)) : rows;
  const linesOf = (path) => unwrapped(readFileSync(path, 'utf8').split('\n').slice(0, -1));
  const recordsIn = async (batches) => unwrapped(await wholeRecordsIn(batches));

  const toFile = (path) => use('jsonl', { path, append: harness.isAlwaysIncremental ?? false });

  async function seeded(table) {
    const place = await open();
    await place.seed(table);
    const source = (changes) => use(harness.source, { ...place.source, ...changes });
    return { place, source, path: join(scratchFolder(), 'out.jsonl') };
  }

  test('gives hard values exactly, also after a probe', async () => {
    const table = hardValues(harness.cannotHold);
    const { source, path } = await seeded(table);
    const instance = await created('source', source());
    expect(await probed(instance.probe(NEVER))).toEqual(['passed']);
    // Once as decoded values, and once through a writer, which may copy the bytes.
    expectRows(await recordsIn(instance.read(NEVER)), table, { isStrict: true });
    await moveAll(source(), toFile(path));
    expectRows(linesOf(path), table, { isStrict: true });
  });

  test('succeeds with no rows', async () => {
    const { source, path } = await seeded(numbered(1, 0));
    await moveAll(source(), toFile(path));
    expect(harness.isAlwaysIncremental && !existsSync(path) ? [] : linesOf(path)).toEqual([]);
  });

  test('keeps a field that comes late, and a row that lacks one', async () => {
    const late = { kinds: { late: 'text' }, rows: [{ id: '2501', late: 'here' }] };
    const table = joined(numbered(1, 2500), late);
    const { source, path } = await seeded(table);
    await moveAll(source(), toFile(path));
    expectRows(linesOf(path), table);
  });

  test('fails the run when it breaks, and nothing is written', async ({ skip }) => {
    const { place, source, path } = await seeded(numbered(1, 2500));
    if (!place.breakSource) skip('the harness has no fault');
    expectExplained(await move(source(await place.breakSource()), toFile(path)));
    expect(existsSync(path)).toBe(false);
  });

  test('throws when it is cancelled, and does not end as if it had read everything', async () => {
    const table = numbered(1, 2500);
    const instance = await created('source', (await seeded(table)).source());
    const controller = new AbortController();
    const batches = instance.read(controller.signal)[Symbol.asyncIterator]();
    await batches.next();
    controller.abort();
    const outcome = await recordsIn({ [Symbol.asyncIterator]: () => batches }).catch(() => 'thrown');
    // What it had in hand already, it may still give.
    if (outcome !== 'thrown') expectRows(outcome, table);
    await expect(recordsIn(instance.read(controller.signal))).rejects.toThrow();
  });

  test.runIf(isThorough && CAN_COUNT_BYTES)('reads little ahead of a sink that stalls', async () => {
    const instance = await created('source', (await seeded(bulky(BULK_MIB))).source());
    // Loading the driver counts as reading.
    await (await firstRows(instance, NEVER)).return();
    const before = mebibytesMoved('rchar');
    const batches = await firstRows(instance, NEVER);
    let taken = -1;
    while (mebibytesMoved('rchar') - before > taken + 0.1) {
      taken = mebibytesMoved('rchar') - before;
      await sleep(500);
    }
    await batches.return();
    expect(taken - (harness.startUpMib ?? 0)).toBeLessThan(BULK_MIB / 2);
  });

  test('has the capabilities that it declares', async () => {
    const { place, source } = await seeded(numbered(1, 3));
    const instance = await created('source', source(place.incremental));
    let first;
    for await (first of instance.read(NEVER)) break;
    const id = first.columns.find(({ field }) => field.name === (envelope?.position ?? 'id'));
    expect(first.rowCount).toBe(0);
    const found = {
      incremental: instance.increments !== undefined,
      declares: id === undefined ? 'nothing' : id.field.type.kind === 'integer' ? 'types' : 'names',
      tracesSql: instance.dataset.sql !== undefined,
    };
    // One variant may do less than another.
    const lesser =
      harness.variant === undefined ? [] : [false, 'nothing', capabilities.declares === 'types' && 'names'];
    for (const [name, value] of Object.entries(found))
      expect([capabilities[name], ...lesser], name).toContain(value);
  });

  test.runIf(capabilities.incremental)(
    'goes on from its bookmark, which a failed run does not move',
    async () => {
      const { place, source, path } = await seeded(numbered(1, 3));
      const row = {
        delivery: 'at_least_once',
        state: configured('state', use('file', { path: scratchFolder() })),
      };
      const run = (transforms) =>
        move(source(place.incremental), use('jsonl', { path, append: true }), { row, transforms });
      expect((await run()).error).toBeUndefined();
      await place.seed(numbered(4, 6));
      expectExplained(await run([use('cast', { fields: { [envelope?.field ?? 'note']: 'int' } })]));
      expect((await run()).error).toBeUndefined();
      expect((await run()).error).toBeUndefined();
      expectRows(linesOf(path), numbered(1, 6));
    },
  );
}
