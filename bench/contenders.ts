import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { digestOfRows } from './digests.ts';
import type { Contender } from './measure.ts';
import type { Workbench } from './workbench.ts';

export interface Comparison {
  readonly subject: Contender;
  readonly yardstick: Contender;
  /** The most that the subject's time may be, as a multiple of the yardstick's. */
  readonly target?: number | undefined;
}

export const use = (type: string, config: object): object => ({ type, config });

export function toFile(bench: Workbench, name: string, command: string[], digest: () => string): Contender {
  return {
    name,
    command,
    digest,
    reset: () => rmSync(join(bench.folder, 'output'), { force: true, recursive: true }),
  };
}

export function toTable(bench: Workbench, name: string, command: string[]): Contender {
  return {
    name,
    command,
    reset: () => bench.sql('drop table if exists target; create table target (like orders); checkpoint'),
    digest: () => digestOfRows(bench, 'target'),
  };
}
