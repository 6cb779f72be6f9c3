import { getHeapStatistics, setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';
import type { ReadOptions } from '@faucet/core';

/** A buffer that outlives two collections waits for a full one, so this is well over what is in flight at once. */
export const MOST_SPENT_BYTES = 12 * 1024 * 1024;
/** For a read whose buffers do wait for one. */
const MOST_OLD_BYTES = 4 * 1024 * 1024;
/** With less, spent buffers start full collections. With more, moves that make values hold 20 MiB more garbage. */
const HEAP_GROWTH_PERCENT = 200;
let growthPercent = HEAP_GROWTH_PERCENT;

/**
 * V8 collects when its own heap fills, and raw cells hardly touch that. Left alone, it lets tens of MiB of spent
 * buffers pile up, and then answers with full collections. A minor one, asked for in time, takes under a millisecond.
 * The library does without this, since the process is not its own.
 */
export function spentBufferCollector(): NonNullable<ReadOptions['freeSpentBuffers']> {
  let collect: NodeJS.GCFunction | undefined;
  let leastHeld = Infinity;
  return (type = 'minor') => {
    const held = getHeapStatistics().external_memory;
    leastHeld = Math.min(leastHeld, held);
    if (held - leastHeld < (type === 'minor' ? MOST_SPENT_BYTES : MOST_OLD_BYTES)) return;
    collect ??= collector();
    // Node 20 takes any options for a request for a minor one.
    if (type === 'minor') collect({ type });
    else collect();
    // The memory is given back a little later, on another thread.
    leastHeld = held;
  };
}

/** From the next full collection on, the heap grows by this much of what survived it before there is another. */
export function setHeapGrowth(percent: number): void {
  growthPercent = percent;
  setFlagsFromString(`--heap-growing-percent=${percent}`);
}

export function collector(): NodeJS.GCFunction {
  // Buffers count against the heap's room to grow. A small heap is given 8 MiB, which they alone would fill.
  setHeapGrowth(growthPercent);
  // The flag is the whole process's. It stays set, as another thread may be about to ask too.
  setFlagsFromString('--expose-gc');
  return runInNewContext('gc');
}
