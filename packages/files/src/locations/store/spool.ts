import { mkdtemp, open, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { failing } from '../../bytes/file-errors.ts';
import type { RangeInput } from '../../location.ts';
import { rangesOf } from '../local/input.ts';

/** Gives ranges of bytes that come only in order, from a temporary file. That has no name, so a kill leaves nothing. */
export async function spooled(name: string, bytes: AsyncIterable<Buffer>): Promise<RangeInput> {
  const folder = await mkdtemp(join(tmpdir(), 'faucet-')).catch(failing('write', tmpdir()));
  const handle = await open(join(folder, 'spool'), 'w+');
  try {
    await rm(folder, { recursive: true }).catch(() => {});
    for await (const chunk of bytes) await handle.appendFile(chunk).catch(failing('write', tmpdir()));
    return await rangesOf(handle, name);
  } catch (thrown) {
    await handle.close();
    return failing('read', name)(thrown);
  }
}
