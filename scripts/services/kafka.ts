import { randomBytes } from 'node:crypto';
import { readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { makeCertificates } from './certificates.ts';
import { type Command, launch, run } from './command.ts';
import { freePort } from './free-port.ts';
import { installJars, JVM_FLAGS } from './java.ts';
import { startServer } from './server.ts';

// Kafka's artifact brings no logger of its own.
const JARS = ['org.apache.kafka:kafka_2.13:4.1.2', 'org.slf4j:slf4j-simple:1.7.36'];
const USER = { username: 'faucet', password: 'faucet-test-password' };
const SCRAM_MECHANISMS = ['SCRAM-SHA-256', 'SCRAM-SHA-512'];
const CONFIG_FILE = 'server.properties';

/** Each is `host:port`. */
export interface KafkaBrokers {
  readonly plaintext: string;
  readonly saslPlaintext: string;
  /** Requires the client certificate. */
  readonly ssl: string;
  readonly saslSsl: string;
}

export interface KafkaService {
  readonly brokers: KafkaBrokers;
  /** Valid for PLAIN, SCRAM-SHA-256 and SCRAM-SHA-512, on both SASL listeners. */
  readonly sasl: { readonly username: string; readonly password: string };
  /** Paths of PEM files: the CA, and a client's certificate and key. */
  readonly tls: { readonly caFile: string; readonly certFile: string; readonly keyFile: string };
  /** Has Kafka's Java client too. */
  readonly classPath: string;
  /** Holds a folder for each partition. */
  readonly dataFolder: string;
  stop(): Promise<void>;
}

/** Starts one KRaft node on loopback, with a listener for each security protocol. */
export async function startKafka(): Promise<KafkaService> {
  const classPath = await installJars('kafka', JARS);
  const [controller, plaintext, saslPlaintext, ssl, saslSsl] = await Promise.all([
    freeAddress(),
    freeAddress(),
    freeAddress(),
    freeAddress(),
    freeAddress(),
  ]);
  const brokers = { plaintext, saslPlaintext, ssl, saslSsl };
  const { folder, stop } = await startServer({
    name: 'kafka',
    start: (cwd: string): Promise<Command> => launchNode(cwd, classPath, settings(controller, brokers)),
    isReady: (command: Command): boolean => command.output().includes('Kafka Server started'),
  });
  const tls = {
    caFile: join(folder, 'ca.crt'),
    certFile: join(folder, 'client.crt'),
    keyFile: join(folder, 'client.key'),
  };
  return { brokers, sasl: USER, tls, classPath, dataFolder: join(folder, 'data'), stop };
}

async function freeAddress(): Promise<string> {
  return `127.0.0.1:${await freePort()}`;
}

async function launchNode(cwd: string, classPath: string, config: readonly string[]): Promise<Command> {
  await makeCertificates(cwd);
  const keyAndCertificate = ['server.key', 'server.crt'].map((each) => readFile(join(cwd, each)));
  await writeFile(join(cwd, 'server.pem'), await Promise.all(keyAndCertificate));
  await writeFile(join(cwd, CONFIG_FILE), config.join('\n'));

  const java = [...JVM_FLAGS, `-Djava.io.tmpdir=${cwd}`, '-cp', classPath];
  const format = [
    'format',
    `--config=${CONFIG_FILE}`,
    `--cluster-id=${randomBytes(16).toString('base64url')}`,
    ...SCRAM_MECHANISMS.map(
      (each) => `--add-scram=${each}=[name=${USER.username},password=${USER.password}]`,
    ),
  ];
  await run('java', [...java, 'kafka.tools.StorageTool', ...format], { cwd });
  return launch('java', [...java, 'kafka.Kafka', CONFIG_FILE], { cwd });
}

function settings(controller: string, brokers: KafkaBrokers): string[] {
  const listeners = [
    `PLAINTEXT://${brokers.plaintext}`,
    `SASL_PLAINTEXT://${brokers.saslPlaintext}`,
    `SSL://${brokers.ssl}`,
    `SASL_SSL://${brokers.saslSsl}`,
  ].join(',');
  return [
    'process.roles=broker,controller',
    'node.id=1',
    'log.dirs=data',
    `controller.quorum.voters=1@${controller}`,
    'controller.listener.names=CONTROLLER',
    `listeners=${listeners},CONTROLLER://${controller}`,
    `advertised.listeners=${listeners}`,
    'listener.security.protocol.map=CONTROLLER:PLAINTEXT,PLAINTEXT:PLAINTEXT,SASL_PLAINTEXT:SASL_PLAINTEXT,SSL:SSL,SASL_SSL:SASL_SSL',

    'ssl.keystore.type=PEM',
    'ssl.keystore.location=server.pem',
    'ssl.truststore.type=PEM',
    'ssl.truststore.location=ca.crt',
    'listener.name.ssl.ssl.client.auth=required',
    `sasl.enabled.mechanisms=PLAIN,${SCRAM_MECHANISMS.join(',')}`,
    ...['sasl_plaintext', 'sasl_ssl'].flatMap(loginModules),

    // The defaults are for a large cluster.
    'offsets.topic.replication.factor=1',
    'offsets.topic.num.partitions=1',
    'transaction.state.log.replication.factor=1',
    'transaction.state.log.min.isr=1',
    'transaction.state.log.num.partitions=1',
    'group.initial.rebalance.delay.ms=0',
    'log.cleaner.dedupe.buffer.size=2097152',
    'log.cleaner.backoff.ms=500',
    'num.network.threads=1',
    'num.io.threads=2',
  ];
}

function loginModules(listener: string): string[] {
  const login = (mechanism: string, module: string): string =>
    `listener.name.${listener}.${mechanism.toLowerCase()}.sasl.jaas.config=org.apache.kafka.common.security.${module};`;
  return [
    login('PLAIN', `plain.PlainLoginModule required user_${USER.username}="${USER.password}"`),
    ...SCRAM_MECHANISMS.map((each) => login(each, 'scram.ScramLoginModule required')),
  ];
}
