import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { installPython } from './python.ts';

// pip's own launcher names the folder that it was installed in, which is renamed afterwards.
const LAUNCHER = `#!/bin/sh
exec "$(dirname "$0")/venv/bin/python" -c 'from tap_postgres.tap import TapPostgres; TapPostgres.cli()' "$@"
`;

/** The path of MeltanoLabs' tap-postgres. */
export async function tapPostgres(): Promise<string> {
  const tapIn = (home: string): string => join(home, 'tap-postgres');
  return tapIn(await installPython('singer', (home) => writeFile(tapIn(home), LAUNCHER, { mode: 0o755 })));
}
