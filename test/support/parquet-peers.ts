import { execFileSync } from 'node:child_process';
import { beforeAll } from 'vitest';
import { installPython, pythonIn } from '../../scripts/services/python.ts';

const PRELUDE = `
import duckdb, json, uuid, pyarrow as pa, pyarrow.parquet as pq
from datetime import *
from decimal import Decimal
db = duckdb.connect(config={'autoinstall_known_extensions': False, 'autoload_known_extensions': False})
def show(value): print(json.dumps(value, default=str))
`;

/** Gives what runs a script in a folder, by default with pyarrow and DuckDB, and returns the values that it showed. */
export function usePython(packages = 'parquet', prelude = PRELUDE) {
  let interpreter;
  beforeAll(async () => {
    interpreter = pythonIn(await installPython(packages));
  }, 600_000);
  return ({ folder }, script) =>
    execFileSync(interpreter, ['-'], {
      cwd: folder,
      encoding: 'utf8',
      input: prelude + script,
      env: { ...process.env, TZ: 'UTC' },
      maxBuffer: 1 << 30,
    })
      .split('\n')
      .slice(0, -1)
      .map((line) => JSON.parse(line));
}
