import { FaucetError, quoted } from '@faucet/core';
import type Broker from 'kafkajs/src/broker/index.js';
import type { Cluster } from './cluster.ts';
import { refusalOf } from './errors.ts';
import { byTopic, nameOf, type Offsets, offsetsIn, type TopicPartition } from './partitions.ts';

const NOT_A_MEMBER = { groupGenerationId: -1, memberId: '' };
const REFUSED_FOR_MEMBERS = ['UNKNOWN_MEMBER_ID', 'ILLEGAL_GENERATION', 'REBALANCE_IN_PROGRESS'];

/**
 * A consumer group's offsets. faucet reads every partition and never joins the group, so no rebalance
 * takes one away in the middle of a load, and no run waits for a killed one's session to end.
 */
export class Group {
  constructor(
    private readonly cluster: Cluster,
    private readonly groupId: string,
  ) {}

  async offsets(partitions: readonly TopicPartition[]): Promise<Offsets> {
    const request = { groupId: this.groupId, topics: byTopic(partitions) };
    return offsetsIn((await this.#ask('read', (broker) => broker.offsetFetch(request))).responses);
  }

  async commit(partitions: readonly TopicPartition[], offsets: Offsets): Promise<void> {
    const topics = byTopic(partitions.map((each) => ({ ...each, offset: offsets.get(nameOf(each))! })));
    await this.#ask('move', (broker) =>
      broker.offsetCommit({ groupId: this.groupId, ...NOT_A_MEMBER, topics }).catch((thrown: unknown) => {
        throw REFUSED_FOR_MEMBERS.includes(refusalOf(thrown) ?? '') ? this.#inUse() : thrown;
      }),
    );
  }

  async checkUnused(): Promise<void> {
    const { groups } = await this.#ask('read', (broker) =>
      broker.describeGroups({ groupIds: [this.groupId] }),
    );
    if (groups.some(({ members }) => members.length > 0)) throw this.#inUse();
  }

  #inUse(): FaucetError {
    return new FaucetError('STATE_LOCKED', `other consumers are in the group ${quoted(this.groupId)}`, {
      hint: 'Stop them, or give this pipeline a group_id of its own.',
    });
  }

  #ask<Answer>(verb: string, request: (coordinator: Broker) => Promise<Answer>): Promise<Answer> {
    const { cluster, groupId } = this;
    return cluster.persist(`${verb} the offsets of the group ${quoted(groupId)}`, async () => {
      const { coordinator } = await cluster
        .anyBroker()
        .ask((broker) => broker.findGroupCoordinator({ groupId, coordinatorType: 0 }));
      return cluster.linkTo(coordinator).ask(request);
    });
  }
}
