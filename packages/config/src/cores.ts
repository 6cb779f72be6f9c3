import { readFileSync } from 'node:fs';
import { availableParallelism } from 'node:os';

/** With more, the main thread's reading and writing is the limit, and each would only take memory. */
const MOST_BY_DEFAULT = 8;

function textOf(path: string): string {
  try {
    return readFileSync(path, 'latin1');
  } catch {
    return '';
  }
}

/** The default of `threads` and `max_concurrent`: the cores that the process may use. Node 20 counts those of the host, whatever a container's CPU limit is. */
export function usableCores(cgroup = '/sys/fs/cgroup'): number {
  const limit =
    textOf(`${cgroup}/cpu.max`) ||
    `${textOf(`${cgroup}/cpu/cpu.cfs_quota_us`)} ${textOf(`${cgroup}/cpu/cpu.cfs_period_us`)}`;
  const [quota = 0, period = 1] = limit.trim().split(/\s+/).map(Number);
  const allowed = quota > 0 ? Math.max(1, Math.floor(quota / period)) : Infinity;
  return Math.min(availableParallelism(), allowed, MOST_BY_DEFAULT);
}
