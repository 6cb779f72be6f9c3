import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { type Comparison, toFile, use } from '../contenders.ts';
import { digestOfJsonLines } from '../digests.ts';
import type { Workbench } from '../workbench.ts';

const PROPERTIES = {
  id: { type: 'integer' },
  customer_email: { type: 'string' },
  note: { type: ['string', 'null'] },
  amount: { type: 'number' },
  created_at: { type: 'string', format: 'date-time' },
  paid: { type: 'boolean' },
  payload: { type: 'object' },
};

/** The least that a Singer target does, in the language that they are written in. */
const TARGET = `
import json, sys
with open('output', 'w') as out:
    for line in sys.stdin:
        message = json.loads(line)
        if message['type'] == 'RECORD': out.write(json.dumps(message['record']) + '\\n')`;

/** The tap only replays a file, since a real one would be all that is measured. */
export default function singer(bench: Workbench): Comparison[] {
  const message = "json_build_object('type', 'RECORD', 'stream', 'orders', 'record', orders)";
  bench.sql(
    `\\copy (select ${message} from orders) to 'records' (format csv, quote E'\\x01', delimiter E'\\x02')`,
  );
  const schema = JSON.stringify({ type: 'SCHEMA', stream: 'orders', schema: { properties: PROPERTIES } });
  writeFileSync(join(bench.folder, 'tap'), `#!/bin/sh\necho '${schema}'\ncat records\n`, { mode: 0o755 });
  const faucet = bench.faucet('singer-jsonl', {
    source: use('singer', { executable: './tap', stream: 'orders' }),
    sink: use('jsonl', { path: 'output' }),
  });
  const digest = (): string => digestOfJsonLines(bench, 'output');
  return [
    {
      subject: toFile(bench, 'Singer -> JSONL', faucet, digest),
      yardstick: toFile(
        bench,
        'a bare Python target',
        ['sh', '-c', './tap | python3 -c "$0"', TARGET],
        digest,
      ),
    },
  ];
}
