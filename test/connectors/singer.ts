// A scripted tap. test/interop/singer.test.ts runs a real one.
import { appendFileSync, writeFileSync } from 'node:fs';
import { recordMessage, schemaMessage, scriptTap, stateMessage } from '../support/taps.ts';
import type { Harness } from './suite/harness.ts';
import { jsonRows } from './suite/tables.ts';

const SCHEMAS = {
  integer: { type: 'integer' },
  decimal: { type: 'number' },
  float: { type: 'number' },
  boolean: { type: 'boolean' },
  date: { type: 'string', format: 'date' },
  timestamptz: { type: 'string', format: 'date-time' },
  json: { type: ['object', 'array'] },
};

// Each seeding is a part, and the state says how many have been sent.
const SCRIPT = `
case "$*" in *--fail*) cat "$2" >&2; exit 1;; *--discover) echo '{"streams": [{"stream": "items"}]}'; exit;; esac
part=$(test "$3" = --state && tr -dc 0-9 <"$4")
while part=$((part + 1)); test -e $part; do cat $part; done
test ! -e broken`;

export default {
  source: 'singer',
  open() {
    const { executable, path } = scriptTap(SCRIPT);
    const source = { executable, stream: 'items' };
    let parts = 0;
    return {
      source,
      dataset: { namespace: 'singer://tap-test', name: 'items' },
      seed(table) {
        const properties = Object.entries(table.kinds).map(([name, kind]) => [
          name,
          SCHEMAS[kind] ?? { type: 'string' },
        ]);
        const records = jsonRows(table).map((row) => recordMessage(row));
        writeFileSync(
          path(String(++parts)),
          schemaMessage(Object.fromEntries(properties)) + records.join(''),
        );
        appendFileSync(path(String(parts)), stateMessage(`{"parts": ${parts}}`));
      },
      breakSource: () => writeFileSync(path('broken'), ''),
      withSecret: (password) => ({
        source: { ...source, args: ['--fail'], tap_config: { login: { password } } },
      }),
    };
  },
} satisfies Harness;
