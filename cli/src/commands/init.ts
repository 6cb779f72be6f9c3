import { existsSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { dirname, join, resolve } from 'node:path';
import { configJsonSchema, defaultConfigFile } from '@faucet/config';
import { singerDiscovery } from '@faucet/connectors';
import { type Definition, FaucetError, messageOf } from '@faucet/core';
import { writeAllOrNone } from '@faucet/core/basics/write-whole.ts';
import { watchForCancellation } from '../cancellation.ts';
import { catalog } from '../catalog.ts';
import { namedComponent } from '../components.ts';
import { propertiesOf } from '../config-blocks.ts';
import { EXIT, UsageError } from '../exit-codes.ts';
import type { Session } from '../session.ts';
import { type Choices, SCHEMA_FILE, type StarterEnd, starterConfig } from './init-config.ts';

interface TapFlags {
  readonly source: string;
  readonly discover?: boolean;
  readonly executable?: string;
  readonly stream?: string;
  readonly tapConfig?: string;
}

const SAMPLE_ORDERS = [
  { id: 1, sku: 'KETTLE-1', quantity: 2 },
  { id: 2, sku: 'TEAPOT-4', quantity: 1 },
  { id: 3, sku: 'MUG-12', quantity: 6 },
];

/** By source type: what its example path is filled with, so that the pipeline runs as it is. */
const SAMPLES: Record<string, string> = {
  csv: [Object.keys(SAMPLE_ORDERS[0]!), ...SAMPLE_ORDERS.map(Object.values)].join('\n'),
  jsonl: SAMPLE_ORDERS.map((order) => JSON.stringify(order)).join('\n'),
  json: JSON.stringify(SAMPLE_ORDERS, null, 2),
};

export interface InitFlags extends TapFlags {
  readonly sink: string;
  readonly output: string;
  readonly force?: boolean;
}

export async function init(session: Session, name: string, flags: InitFlags): Promise<number> {
  const { log } = session;
  const { output } = flags;
  const source = namedComponent('source', flags.source);
  const sink = namedComponent('sink', flags.sink);
  if (!/\.ya?ml$/.test(output)) throw new UsageError(`${output} must end in .yaml or .yml`);
  if (existsSync(output) && !flags.force) {
    throw new FaucetError('DESTINATION_CONFLICT', `${output} already exists`, {
      hint: 'Name another with --output, or replace it with --force.',
    });
  }
  const files = new Map([
    [output, starterConfig(name, besideConfig(source, await tapChoices(session, flags)), besideConfig(sink))],
    [join(dirname(output), SCHEMA_FILE), `${JSON.stringify(configJsonSchema(catalog), null, 2)}\n`],
  ]);
  const samplePath = join(dirname(output), examplePath(source) ?? '');
  if (source.type in SAMPLES && !existsSync(samplePath)) files.set(samplePath, `${SAMPLES[source.type]}\n`);
  await writeAllOrNone(files).catch((thrown: unknown) => {
    throw new FaucetError('WRITE_FAILED', `cannot write ${output}: ${messageOf(thrown)}`, { cause: thrown });
  });
  log.info(`wrote ${[...files.keys()].join(', ')}`);
  const argument = defaultConfigFile() === output ? '' : ` ${output}`;
  log.info(`next: faucet doctor${argument}, then faucet run${argument}`);
  return EXIT.ok;
}

function examplePath({ options }: Definition): string | undefined {
  const path = new Map(propertiesOf(options.shape)).get('path');
  return path?.syntax === 'url' ? undefined : (path?.example as string | undefined);
}

function besideConfig(definition: Definition, given: Choices = {}): StarterEnd {
  const path = examplePath(definition);
  return { definition, choices: path === undefined ? given : { path: `\${config.dir}/${path}` } };
}

/** The options of a singer source that init's flags give, with the tap's own catalog if they ask for it. */
async function tapChoices(session: Session, flags: TapFlags): Promise<Choices> {
  const { discover, executable, stream, tapConfig } = flags;
  if (flags.source !== 'singer' && (discover ?? executable ?? stream ?? tapConfig) !== undefined)
    throw new UsageError('--discover, --executable, --stream and --tap-config go with --source singer');
  const choices = {
    ...(executable && { executable }),
    ...(stream && { stream }),
    ...(tapConfig && { tap_config: `\${file:${resolve(tapConfig)}}` }),
  };
  if (!discover) return choices;
  if (!executable || !stream) throw new UsageError('--discover needs --executable and --stream');
  const tap_config = tapConfig ? await readTapConfig(tapConfig) : '{}';
  const options = { executable, stream, tap_config, args: [], idle_timeout_secs: undefined };
  const { discoverCatalog } = await singerDiscovery();
  return { ...choices, catalog: await discoverCatalog(options, session, watchForCancellation().signal) };
}

function readTapConfig(path: string): Promise<string> {
  return readFile(path, 'utf8').catch((thrown: unknown) => {
    throw new FaucetError('READ_FAILED', `cannot read ${path}: ${messageOf(thrown)}`, { cause: thrown });
  });
}
