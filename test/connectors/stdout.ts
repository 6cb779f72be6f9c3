import { appendFileSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { onTestFinished, vi } from 'vitest';
import { scratchFolder } from '../support/scratch.ts';
import { linesIn } from './suite/file-place.ts';
import type { Harness } from './suite/harness.ts';

export default {
  sink: 'stdout',
  open() {
    const path = join(scratchFolder({ printed: '' }), 'printed');
    let fault;
    const write = vi.spyOn(process.stdout, 'write').mockImplementation((bytes, done) => {
      if (fault === undefined) appendFileSync(path, bytes);
      done?.(fault);
      return true;
    });
    onTestFinished(() => write.mockRestore());
    return {
      sink: {},
      dataset: { namespace: 'file', name: '/dev/stdout' },
      stored: () => linesIn(readFileSync(path)),
      breakSink() {
        fault = Object.assign(new Error('no space left on device'), { code: 'ENOSPC' });
      },
    };
  },
} satisfies Harness;
