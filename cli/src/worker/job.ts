import { Secrets } from '@faucet/core';
import type { RangeJob } from '@faucet/files/bytes/ranges.ts';
import { RangeWorker } from '@faucet/files/worker/range-worker.ts';
import { statelessTransforms } from '@faucet/transforms/stateless.ts';
import { unpacked } from '../threads/messages.ts';

/** Sets a thread up for a job, as it arrived there. */
export function rangeWorkerFor(job: unknown): RangeWorker {
  return new RangeWorker(unpacked(job) as RangeJob, ({ type, options }, log) =>
    statelessTransforms.find((each) => each.type === type)!.create(options, { log, secrets: new Secrets() }),
  );
}
