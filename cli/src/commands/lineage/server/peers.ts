// Where the server reads events and where it sends them: a URL, or a YAML file with a transport's options.

import { existsSync } from 'node:fs';
import type { TopicOptions } from '@faucet/collector/tasks/kafka.ts';
import { loadBlock } from '@faucet/config';
import { type Configured, configure, type Definition, secretsInUrl } from '@faucet/core';
import type { Transport } from '@faucet/lineage';
import { transportOption } from '@faucet/lineage/transports/transport.ts';
import { catalog } from '../../../catalog.ts';
import { namedComponent } from '../../../components.ts';
import { UsageError } from '../../../exit-codes.ts';
import { type Session, secretFetcher } from '../../../session.ts';

type Peer = Configured<readonly Transport[]>;

async function fromOptions(flag: string, type: string, options: Record<string, string>): Promise<Peer> {
  const definition = namedComponent('transport', type) as Definition<readonly Transport[]>;
  const peer = configure(definition, new Map(Object.entries(options)));
  const [fault] = (await definition.check?.(peer.options)) ?? [];
  if (fault !== undefined)
    throw new UsageError(`${flag}: ${fault.path.join('.')} ${fault.message}`, fault.hint);
  return peer;
}

async function peerOf(flag: string, given: string, session: Session): Promise<Peer> {
  const { secrets } = session;
  for (const secret of secretsInUrl(given)) secrets.add(secret);
  if (/^https?:\/\//i.test(given)) return fromOptions(flag, 'http', { url: given });
  const [, brokers, topic] = /^kafka:\/\/([^/]*)\/(.*)$/.exec(given) ?? [];
  if (topic !== undefined) return fromOptions(flag, 'kafka', { brokers: brokers!, topic });
  if (!existsSync(given))
    throw new UsageError(
      `${flag} is neither a URL nor a file`,
      'A collector is http://HOST:PORT, and a topic kafka://BROKER:PORT/TOPIC.',
    );
  const fetchSecret = secretFetcher(session);
  return loadBlock(transportOption(''), { path: given, env: process.env, secrets, catalog, fetchSecret });
}

export async function topicOf(given: string, session: Session): Promise<TopicOptions> {
  const { definition, options } = await peerOf('--kafka', given, session);
  if (definition.type === 'kafka') return options as TopicOptions;
  throw new UsageError('--kafka takes kafka://BROKER:PORT/TOPIC, or a file with a transport of type kafka');
}

export async function forwardsOf(given: readonly string[], session: Session): Promise<Transport[]> {
  const transports: Transport[] = [];
  for (const each of given)
    transports.push(...(await (await peerOf('--forward', each, session)).create(session)));
  // The store knows how far each has got by its label.
  const twin = transports.find(
    ({ label }, at) => transports.findIndex((other) => other.label === label) < at,
  );
  if (twin !== undefined) throw new UsageError(`--forward names ${twin.label} twice`);
  return transports;
}
