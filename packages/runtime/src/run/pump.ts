import { emptyBatch, type FaucetError, isKeyed, type ReadOptions } from '@faucet/core';
import type { ActiveRun } from './active-run.ts';
import type { Committer } from './committer.ts';

/** One attempt: sends the source's messages down their lanes, from the last commit to the end of the source. */
export async function pump(run: ActiveRun, committer: Committer): Promise<void> {
  const { invocation, settings, counts, listener, meter } = run;
  const { lanes, keeper, deadLetters } = committer;
  const laneOf = new Map(lanes.map((lane) => [lane.stream.id, lane]));
  // Stands for the batch being read, for the limit on failures in one.
  let page = {};
  const reject = (error: FaucetError, text: string): void => {
    counts.read++;
    deadLetters!.add({ stage: 'parse', reason: 'partial', error, record: text }, page);
  };
  const options: ReadOptions = {
    bookmark: invocation.source.increments && keeper?.bookmark,
    fromStart: settings.fullRefresh && keeper?.bookmark === undefined,
    takesRepeats: isKeyed(invocation.sink.writeMode),
    adjusted: () => void committer.valuesAdjusted++,
    reject: deadLetters && reject,
    resilience: invocation.row.resilience,
    acknowledges: committer.acknowledges,
  };
  try {
    committer.beginAttempt();
    const streams = lanes.map(({ stream }) => stream);
    for await (const message of meter.read(invocation.source.read(streams, settings.signal, options))) {
      settings.signal.throwIfAborted();
      if (message.kind === 'checkpoint') {
        await committer.checkpoint(message);
        continue;
      }
      if (message.kind !== 'rows' && message.kind !== 'schema') continue;
      const lane = laneOf.get(message.stream)!;
      const input = message.kind === 'rows' ? message.batch : emptyBatch(message.fields);
      counts.read += input.rowCount;
      listener.read(input);
      committer.noteRead(input.rowCount);
      for (const [batch, ofPage] of await lane.pass(input, page)) await committer.write(lane, batch, ofPage);
      await deadLetters?.write();
      if (committer.isCutShort) break;
      page = {};
    }
    await committer.finish();
  } catch (thrown) {
    await committer.abort();
    throw thrown;
  }
}
