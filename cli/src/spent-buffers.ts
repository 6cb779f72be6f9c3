import { getHeapStatistics, setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';
import type { RunObserver } from '@faucet/core';

/** A buffer that outlives two collections waits for a full one, so this is well over what is in flight at once. */
export const MOST_SPENT_BYTES = 12 * 1024 * 1024;
/** With less, spent buffers start full collections. With more, moves that make values hold 20 MiB more garbage. */
const HEAP_GROWTH_PERCENT = 200;
/** A mirror of this many tables has so much that lasts that the heap must grow in smaller steps. */
const MANY_TABLES = 200;
const GROWTH_PERCENT_WITH_MANY_TABLES = 30;
let growthPercent = HEAP_GROWTH_PERCENT;

/**
 * V8 collects when its own heap fills, and raw cells hardly touch that. Left alone, it lets tens of MiB of spent
 * buffers pile up, and then answers with full collections. A minor one, asked for in time, takes under a millisecond.
 * The library does without this, since the process is not its own.
 */
export function spentBufferCollector(): () => void {
  let collect: NodeJS.GCFunction | undefined;
  let leastHeld = Infinity;
  return () => {
    const held = getHeapStatistics().external_memory;
    leastHeld = Math.min(leastHeld, held);
    if (held - leastHeld < MOST_SPENT_BYTES) return;
    collect ??= collector();
    collect({ type: 'minor' });
    // The memory is given back a little later, on another thread.
    leastHeld = held;
  };
}

export function freeSpentBuffers(read: () => void = spentBufferCollector()): RunObserver {
  let tableCount = 0;
  return ({ mirrorId }) => {
    if (mirrorId !== undefined && ++tableCount === MANY_TABLES) {
      growthPercent = GROWTH_PERCENT_WITH_MANY_TABLES;
      setFlagsFromString(`--heap-growing-percent=${growthPercent}`);
    }
    return { read, ended(): void {} };
  };
}

function collector(): NodeJS.GCFunction {
  // Buffers count against the heap's room to grow. A small heap is given 8 MiB, which they alone would fill.
  setFlagsFromString(`--heap-growing-percent=${growthPercent}`);
  // The flag is the whole process's. It stays set, as another thread may be about to ask too.
  setFlagsFromString('--expose-gc');
  return runInNewContext('gc');
}
