import { expect, test } from 'vitest';
import { pipeline, project, use } from '../support/cli.ts';

const COMMANDS = [
  '--help',
  'list',
  'schema',
  'completion bash',
  'validate --show-composed',
  'plan',
  'doctor',
  'preview',
  'run --output json',
  'state show',
  'dlq inspect dead.jsonl',
  'lineage export',
  'lineage downstream in.csv --from events.jsonl',
  'lineage upstream out.jsonl --from events.jsonl --json',
  'lineage runs out.jsonl --from events.jsonl',
  'lineage audit --from events.jsonl',
  'lineage view --from events.jsonl --format mermaid',
];

/** The reader is gone before the first byte, so that every write meets a closed pipe however short the output. */
async function withNoReader({ start }, args) {
  const { child, done } = start(['--log-level', 'warn', ...args]);
  child.stdout.destroy();
  const { code, stderr } = await done;
  return { code, stderr };
}

test('every command ends quietly when its reader has gone', async () => {
  const config = pipeline(use('csv', { path: 'in.csv' }), use('jsonl', { path: 'out.jsonl' }));
  config.pipeline.dlq = { sink: use('jsonl', { path: 'dead.jsonl' }) };
  config.pipeline.state = use('file', { path: 'state' });
  const folder = project(config, { 'in.csv': 'a,b\n1,2\n3\n' });
  await folder.run();
  folder.write('in.csv', 'a,b\n1,2\n');
  for (const command of COMMANDS) {
    const { code, stderr } = await withNoReader(folder, command.split(' '));
    expect.soft(code, `${command}: ${stderr}`).toBe(0);
    expect.soft(stderr, command).not.toMatch(/EPIPE|error|\n\s+at /);
  }
});

test('a run stops reading endless input when head has had enough, and so does not fail', async () => {
  const { start } = project(pipeline(use('csv', { path: '-' }), use('stdout')));
  const wrapper = '{ yes 2>/dev/null | "$@"; echo "exit $?" >&2; } | head -1';
  const { stdout, stderr } = await start(['--log-level', 'warn', 'run'], { wrapper }).done;
  expect(stdout).toBe('{"y":"y"}\n');
  expect(stderr).toMatch(/exit 0\n$/);
  expect(stderr).not.toMatch(/EPIPE|error/);
});
