import type { Comparison } from '../contenders.ts';
import { againstYardsticks } from '../courses.ts';
import type { Workbench } from '../workbench.ts';

export default function csv(bench: Workbench): Comparison[] {
  return againstYardsticks(bench, ({ from, to }) => from === 'csv' && to === 'jsonl');
}
