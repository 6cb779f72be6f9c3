// The entry of a worker thread.

import { parentPort, workerData } from 'node:worker_threads';
import type { EncodedRows } from '@faucet/core';
import type { RangeWorker } from '@faucet/files/worker/range-worker.ts';
import { spentBufferCollector } from '../spent-buffers.ts';
import { type Request, transferable } from '../threads/messages.ts';
import { rangeWorkerFor } from './job.ts';

const port = parentPort!;
const freeSpentBuffers = workerData.ownsProcess ? spentBufferCollector() : undefined;
let worker: RangeWorker | undefined;
let last: Promise<void> = Promise.resolve();

async function answer(request: Request): Promise<void> {
  if ('job' in request) {
    worker = rangeWorkerFor(request.job);
    return;
  }
  const result = await worker!.run(request.parts, request.room, freeSpentBuffers);
  const { parts = [] } = (result?.output ?? {}) as Partial<EncodedRows>;
  port.postMessage(result, transferable(parts));
}

port.on('message', (request: Request) => {
  last = last.then(() => answer(request));
});
