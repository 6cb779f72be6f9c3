import { expect, test } from 'vitest';
import { pipeline, project, use } from '../../test/support/cli.ts';
import { move, moveAll } from '../../test/support/in-process.ts';

const CAUSE = 'a line ends in CR alone';

test('CSV, JSON and JSON Lines take lines that end in CR alone', async () => {
  const here = project(undefined, {
    csv: 'a\r1\r2\r',
    json: '[\r{"a":"1"},\r{"a":"2"}\r]\r',
    jsonl: '{"a":"1"} \r\r{"a":"2"}\r',
  });
  for (const type of ['csv', 'json', 'jsonl']) {
    await moveAll(use(type, { path: here.path(type) }), use('jsonl', { path: here.path('out') }));
    expect(here.records('out')).toEqual([{ a: '1' }, { a: '2' }]);
  }
});

test('JSON Lines names one among other line ends in the message, which is all that a dead letter keeps', async () => {
  const here = project(undefined, { in: '{"a":0}\n{"a":1} \r\r{"a":2}\r' });
  const { error } = await move(use('jsonl', { path: here.path('in') }), use('stdout'));
  expect(error).toMatchObject({
    message: expect.stringContaining(CAUSE),
    hint: expect.stringContaining('LF'),
  });
});

test("a tap's output names them", async () => {
  const record = '{"type":"RECORD","stream":"s","record":{}}\r';
  const here = project(undefined, { 'tap.sh': '#!/bin/sh\ncat lines', lines: record.repeat(2) });
  here.configure(pipeline(use('singer', { executable: './tap.sh', stream: 's' }), use('stdout')));
  const { stderr } = await here.start(['run'], { wrapper: 'chmod +x tap.sh; "$@"' }).done;
  expect(stderr).toContain(CAUSE);
});

test('dead letters name them, and the other ways in which an editor damages the file', async () => {
  const here = project(undefined, { dead: '{"a":1}\r{"a":2}\n[\n{"a":NaN}\n' });
  const { stderr } = await here.faucet('dlq', 'inspect', 'dead');
  expect(stderr.split('\n').slice(0, 3)).toEqual(
    [CAUSE, 'one object on one line', 'no NaN'].map((cause) => expect.stringContaining(cause)),
  );
});
