import { readFile } from 'node:fs/promises';
import { resolve } from 'node:path';
import { singerDiscovery } from '@faucet/connectors';
import { FaucetError, messageOf } from '@faucet/core';
import { watchForCancellation } from '../cancellation.ts';
import { UsageError } from '../exit-codes.ts';
import type { Session } from '../session.ts';
import type { Choices } from './init-config.ts';

export interface TapFlags {
  readonly source: string;
  readonly discover?: boolean;
  readonly executable?: string;
  readonly stream?: string;
  readonly tapConfig?: string;
}

/** The options of a singer source that init's flags give, with the tap's own catalog if they ask for it. */
export async function tapChoices(session: Session, flags: TapFlags): Promise<Choices> {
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
