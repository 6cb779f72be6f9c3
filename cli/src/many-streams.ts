// V8's defaults suit a few long streams. Many flows, children, tables or files leave much that lasts, and run much code briefly.

import { getHeapStatistics, setFlagsFromString } from 'node:v8';
import type { Batch, RunObserver } from '@faucet/core';
import { collector, setHeapGrowth } from './spent-buffers.ts';

const MANY_STREAMS = 200;
/** Left alone, V8 lets garbage grow to three times what lasts. With fewer bytes, spent buffers start full collections. */
const HEAP_STEP = { bytes: 16 * 1024 * 1024, leastPercent: 30 } as const;
/** Twenty times V8's own, which a loop over rows still reaches within milliseconds. */
const BYTECODE_WORTH_OPTIMIZING = 1_500_000;

/** Tunes V8 once there are many streams, and again each time that they have multiplied. */
export function tuneForManyStreams(flowCount: number): RunObserver {
  let [count, countAtNextTuning] = [0, MANY_STREAMS];
  if (flowCount >= MANY_STREAMS) tune();
  // Each stream and each file begins with an empty batch that declares its fields.
  function read({ rowCount }: Batch): void {
    if (rowCount > 0 || ++count < countAtNextTuning) return;
    countAtNextTuning *= 4;
    tune();
  }
  return () => ({ read, ended(): void {} });
}

function tune(): void {
  // Optimizing the code that sets up each stream costs more than it saves. Later versions of Node lack this flag.
  if (process.versions.node.startsWith('20.'))
    setFlagsFromString(`--interrupt-budget=${BYTECODE_WORTH_OPTIMIZING}`);
  // A full collection shows what lasts. It also sets the next step, which is therefore the least.
  setHeapGrowth(HEAP_STEP.leastPercent);
  collector()();
  const fitting = Math.round((100 * HEAP_STEP.bytes) / getHeapStatistics().used_heap_size);
  setHeapGrowth(Math.max(HEAP_STEP.leastPercent, fitting));
}
