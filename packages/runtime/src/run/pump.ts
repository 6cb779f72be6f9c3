import { emptyBatch, type FaucetError, isKeyed, type ReadOptions } from '@faucet/core';
import { failingWholeRun } from '../rejection/isolate.ts';
import type { ActiveRun } from './active-run.ts';
import { binaryTaker } from './binary.ts';
import type { Committer } from './committer.ts';
import { withJoinedBatches } from './joined-batches.ts';
import type { Lane } from './lane.ts';
import { laneRecipe, writeEncoded } from './offload.ts';
import { SharingChild } from './sharing-child.ts';

/** One attempt: sends the source's messages down their lanes, from the last commit to the end of the source. */
export async function pump(run: ActiveRun, committer: Committer): Promise<void> {
  const { invocation, settings, counts, meter } = run;
  const { keeper, deadLetters, mirror } = committer;
  run.failedTable = undefined;
  const ofTables = await mirror?.prepare(keeper?.state, keeper?.lastState);
  const { lanes } = committer;
  // A shard may have no table.
  committer.isDone = mirror !== undefined && lanes.length === 0;
  if (committer.isDone) return;
  const laneOf = new Map(lanes.map((lane) => [lane.stream.id, lane]));
  const sharing = SharingChild.of(run, committer);
  const loader = sharing ?? committer;
  // Stands for the batch being read, for the limit on failures in one.
  let page = {};
  const reject = (error: FaucetError, text: string): void => {
    if (lanes.some(({ chain }) => chain.needsWholeRun)) throw failingWholeRun(error);
    counts.read++;
    deadLetters!.add({ stage: 'parse', reason: 'partial', error, record: text }, page);
  };
  const options: ReadOptions = {
    bookmark: invocation.source.increments && keeper?.bookmark,
    fromStart: settings.fullRefresh && keeper?.bookmark === undefined,
    takesRepeats: isKeyed(invocation.sink.writeMode) || mirror !== undefined,
    replaceFiles: committer.replaceFiles,
    adjusted: () => void committer.valuesAdjusted++,
    reject: mirror ? undefined : deadLetters && reject,
    resilience: invocation.row.resilience,
    acknowledges: committer.acknowledges,
    followUntil: invocation.source.changeLog && settings.followUntil,
    threads: settings.threads,
    freeSpentBuffers: settings.freeSpentBuffers,
    laneRecipe: () => (lanes.length === 1 && !mirror ? laneRecipe(lanes[0]!) : undefined),
    takesBinary: binaryTaker(run, committer, sharing),
    ...ofTables,
  };
  const finish = async (lane: Lane): Promise<void> => {
    if (!lane.chain.needsWholeRun) return;
    run.failedTable = mirror && lane.stream.id;
    for await (const passed of lane.finish()) {
      for (const [batch, ofPage] of passed) await loader.write(lane, batch, ofPage);
      await deadLetters?.write();
      if (committer.isCutShort) break;
    }
    run.failedTable = undefined;
  };
  try {
    committer.beginAttempt();
    const streams = lanes.map(({ stream }) => stream);
    const { source, row } = invocation;
    const messages = meter.read(source.read(streams, settings.signal, options));
    // Not where a batch would wait for a slow source, or where a limit or a check counts by the batch.
    const keepsBatches = source.increments || source.readsOnce || mirror || deadLetters || row.quality;
    const joins =
      !keepsBatches && settings.limit === undefined && lanes.some(({ chain }) => chain.prefersLargeBatches);
    for await (const message of joins ? withJoinedBatches(messages) : messages) {
      settings.signal.throwIfAborted();
      if (message.kind === 'checkpoint') {
        await committer.checkpoint(message);
        continue;
      }
      settings.freeSpentBuffers?.();
      if (message.kind === 'encoded') {
        committer.noteRead(message.rows.rowsRead);
        await writeEncoded(laneOf.get(message.stream)!, message.rows);
        if (committer.isCutShort) break;
        continue;
      }
      if (message.kind !== 'rows' && message.kind !== 'schema') {
        if (message.kind === 'copied') await finish(mirror!.laneOf(message.stream));
        await mirror!.take(message, committer);
        continue;
      }
      if (mirror && message.kind === 'schema') {
        await mirror.declare(message.stream, message.fields);
        continue;
      }
      const lane = mirror?.laneOf(message.stream) ?? laneOf.get(message.stream)!;
      const input = message.kind === 'rows' ? message.batch : emptyBatch(message.fields);
      lane.run.counts.read += input.rowCount;
      lane.run.listener.read(input);
      committer.noteRead(input.rowCount);
      run.failedTable = mirror && message.stream;
      const passed = await lane.pass(input, page);
      for (const [batch, ofPage] of passed) await loader.write(lane, batch, ofPage);
      run.failedTable = undefined;
      await deadLetters?.write();
      if (committer.isCutShort) break;
      page = {};
    }
    for (const lane of mirror ? [] : lanes) await finish(lane);
    await loader.finish();
  } catch (thrown) {
    await committer.abort();
    throw thrown;
  }
}
