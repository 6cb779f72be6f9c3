import { chmodSync } from 'node:fs';
import { join } from 'node:path';
import { scratchFolder } from './scratch.ts';

/** A tap that is a shell script, and runs in a folder that holds these files. */
export function scriptTap(script, files = {}) {
  const folder = scratchFolder({ ...files, 'tap-test': `#!/bin/sh\ncd "$(dirname "$0")"\n${script}\n` });
  const executable = join(folder, 'tap-test');
  chmodSync(executable, 0o755);
  return { executable, path: (name) => join(folder, name) };
}

export const schemaMessage = (properties, stream = 'items') =>
  `${JSON.stringify({ type: 'SCHEMA', stream, schema: { properties }, key_properties: [] })}\n`;

/** These two take JSON text. */
export const recordMessage = (json, stream = 'items') =>
  `{"type": "RECORD", "stream": "${stream}", "record": ${json}}\n`;
export const stateMessage = (json) => `{"type": "STATE", "value": ${json}}\n`;
