import { defineTransform, type OptionFault, type Transform } from '@faucet/core';
import { relationFaults } from './relations/options.ts';
import { RECORDS } from './sql/analysis/names.ts';
import { options } from './sql/options.ts';

const MEMORY_SIZE = /^\d+(\.\d+)? ?[KMGT]i?B$/i;

const load = (): Promise<typeof import('./sql/index.ts')> => import('./sql/index.ts');

export const sql = defineTransform({
  type: 'sql',
  summary: 'Compute, filter, join and aggregate with a query.',
  identifiedBy: ['query'],
  options,
  async check(given): Promise<OptionFault[]> {
    const faults = [
      ...relationFaults(given.relations, RECORDS),
      ...(await (await load()).queryFaults(given)),
    ];
    if (!MEMORY_SIZE.test(given.memory_limit))
      faults.push({ path: ['memory_limit'], message: 'must be a size, such as 512MB or 4GB' });
    return faults;
  },
  needsWholeRun: async (given): Promise<string | undefined> => (await load()).whyWholeRun(given),
  create: async (given, context): Promise<Transform> => (await load()).createSql(given, context),
});
