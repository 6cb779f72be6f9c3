import { type NameMask, type Option, type OptionFault, option } from '@faucet/core';
import {
  brokerAddress,
  brokerFaults,
  brokerList,
  type KafkaAuth,
  type KafkaBrokers,
  tlsFaults,
} from '@faucet/net/kafka/index.ts';
import { type Part, type RegistryOptions, registryOption } from './avro/options.ts';

export interface Connection {
  readonly brokers: KafkaBrokers;
  readonly auth: KafkaAuth;
}

/** Kafka counts its waits in 32 bits of milliseconds. */
export const SECONDS = { minimum: 0.001, maximum: 86_400 };

export type Format =
  | { readonly type: 'json' | 'raw_string' | 'bytes' }
  | { readonly type: 'confluent_avro'; readonly schema_registry: RegistryOptions };

export type Formats = Readonly<Record<`${Part}_format`, Format>>;

export function formatOption(description: string, usual: Format['type']): Option<Format> {
  return option
    .tagged(description, {
      json: {},
      raw_string: {},
      bytes: {},
      confluent_avro: { schema_registry: registryOption },
    })
    .unsupported('confluent_protobuf', 'confluent_json_schema')
    .default({ type: usual });
}

export async function connectionFaults({ brokers, auth }: Connection): Promise<OptionFault[]> {
  return [...brokerFaults(brokers), ...(await tlsFaults(auth))];
}

/** A topic as a `Destination.id`. */
export function topicAddress(brokers: KafkaBrokers, topic: string): string {
  return `${namespaceOf(brokers, { masked: (text) => text })}/${topic}`;
}

/** The same whatever the order of the brokers, and whether or not the default port is written. */
export function namespaceOf(brokers: KafkaBrokers, mask: Pick<NameMask, 'masked'>): string {
  const [first] = brokerList(brokers)
    .map((broker) => {
      const { host, port } = brokerAddress(broker)!;
      const shown = mask.masked(broker);
      return shown === broker ? `${host.includes(':') ? `[${host}]` : host}:${port}` : shown;
    })
    .sort();
  return `kafka://${first}`;
}
