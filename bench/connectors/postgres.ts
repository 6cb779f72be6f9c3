import type { Comparison } from '../contenders.ts';
import { againstYardsticks } from '../courses.ts';
import type { Workbench } from '../workbench.ts';

export default function postgres(bench: Workbench): Comparison[] {
  return againstYardsticks(bench, ({ from, to }) => from === 'postgres' || to === 'postgres');
}
