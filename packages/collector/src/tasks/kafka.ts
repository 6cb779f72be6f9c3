import { followTopic, type TopicOptions } from '@faucet/connectors/kafka/follow.ts';
import type { Bookmark } from '@faucet/core';
import { Refusal } from '../access/access.ts';
import type { ServerContext } from '../context.ts';
import type { Intake } from '../ingest/intake.ts';
import { judge, rejected, type Verdict } from '../ingest/judge.ts';
import { runClaimed, type Task } from './claimed.ts';

const BOOKMARK_VERSION = 1;

export type { TopicOptions };

/** A topic has no one to tell of a limit, so what is over one is a dead letter. */
function verdictsOn(value: Buffer, mostMiB: number): readonly Verdict[] {
  if (value.length > mostMiB * 1024 * 1024)
    return [rejected(`it is over the limit of ${mostMiB} MiB`, value)];
  try {
    return judge(value).verdicts;
  } catch (thrown) {
    if (thrown instanceof Refusal) return [rejected(thrown.message, value)];
    throw thrown;
  }
}

/** The offsets are saved in the store after their events. A crash between the two reads events again, which are repeats. */
export function readTopic(
  context: ServerContext,
  intake: Intake,
  options: TopicOptions,
  mostMiB: number,
): void {
  const { store, log } = context;
  const name = `the topic ${options.topic}`;
  const setUp = context.metrics.level({
    name: 'faucet_collector_kafka_up',
    help: '1 on the replica that reads the topic, while it can.',
    labels: [],
  });
  const read: Task = async (signal, progressed) => {
    const slot = `offsets of ${name}`;
    const saved = await store.load(slot, BOOKMARK_VERSION);
    const from: Bookmark | undefined = saved && JSON.parse(saved.toString());
    for await (const { messages, bookmark } of followTopic(options, from, signal, log)) {
      await Promise.all(
        messages.map(({ value, partition, offset }) =>
          intake.take(verdictsOn(value, mostMiB), `${name}, partition ${partition}, offset ${offset}`),
        ),
      );
      if (bookmark) await store.save(slot, BOOKMARK_VERSION, Buffer.from(JSON.stringify(bookmark)));
      setUp({}, 1);
      progressed();
    }
  };
  runClaimed(context, `read ${name}`, (signal, progressed) =>
    read(signal, progressed).catch((thrown: unknown) => {
      setUp({}, 0);
      throw thrown;
    }),
  );
}
