// Children that share commits, killed at any moment.
import { setTimeout as delay } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { FILE_LINEAGE, project, use } from '../../test/support/cli.ts';

const CHILDREN = 500;
const KILLS = Math.max(2, Math.ceil(Number(process.env.FAUCET_TEST_FAULTS ?? 0) / 20));
const IDS = Array.from({ length: CHILDREN }, (_, id) => id);
const jsonl = (path, rest) => use('jsonl', { path, ...rest });
const rowsOf = (id) => [0, 1, 2].map((part) => ({ id, part }));
const linesOf = (records) => records.map((record) => `${JSON.stringify(record)}\n`).join('');

test('a killed run leaves each child whole or absent, and has reported only those that are there', async () => {
  const notes = { source: jsonl('in/${users.id}.jsonl'), sink: jsonl('notes.jsonl', { append: true }) };
  const matrix = [
    { id: 'users', source: jsonl('users.jsonl'), sink: jsonl('out.jsonl') },
    { id: 'notes', parent: 'users', ...notes },
  ];
  const here = project(
    { pipeline: {}, matrix, lineage: FILE_LINEAGE },
    Object.fromEntries([...IDS, CHILDREN].map((id) => [`in/${id}.jsonl`, linesOf(rowsOf(id))])),
  );
  const completed = () =>
    here.events().filter(({ eventType, job }) => eventType === 'COMPLETE' && job.name.includes('notes'))
      .length;
  here.write('users.jsonl', linesOf(IDS.map((id) => ({ id }))));
  const startedAt = Date.now();
  expect(await here.faucet('run')).toMatchObject({ code: 0 });
  const runMs = Date.now() - startedAt;
  expect(completed()).toBe(CHILDREN);

  for (let kill = 1; kill <= KILLS; kill++) {
    const [rowsBefore, completedBefore] = [here.records('notes.jsonl').length, completed()];
    here.write('users.jsonl', linesOf(IDS.map((id) => ({ id }))));
    const { child, done } = here.start(['run']);
    await delay((runMs * (kill + KILLS / 2)) / (1.5 * KILLS + 1));
    child.kill('SIGKILL');
    await done;
    // The next append takes back one that was cut short.
    here.write('users.jsonl', linesOf([{ id: CHILDREN }]));
    expect(await here.faucet('run')).toMatchObject({ code: 0 });
    const rows = here.records('notes.jsonl').slice(rowsBefore);
    const ids = [...new Set(rows.map(({ id }) => id))];
    expect(rows).toEqual(ids.flatMap(rowsOf));
    expect(completed() - completedBefore).toBeLessThanOrEqual(ids.length);
  }
}, 120_000);
