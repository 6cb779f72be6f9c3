import { existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { ConfigError } from '@faucet/config';
import { FaucetError, isMirror, type Sink } from '@faucet/core';
import { failing } from '@faucet/files/bytes/file-errors.ts';
import { formatOfPath } from '@faucet/files/formats/all/index.ts';
import { type Invocation, preflight, prepareInvocations, tablesOf } from '@faucet/runtime';
import { stringify } from 'yaml';
import { UsageError } from '../../exit-codes.ts';
import { runLoaded } from '../../run-loaded.ts';
import { type LoadFlags, load, type Pipeline, type Session } from '../../session.ts';
import { type ConfigFlags, configOf } from './config.ts';
import { endOf } from './ends.ts';

export interface CopyFlags extends ConfigFlags, Pick<LoadFlags, 'envFile'> {
  readonly save?: string;
  readonly dryRun?: boolean;
  readonly json?: boolean;
}

const MOST_TARGETS_NAMED = 10;

export async function copy(session: Session, from: string, to: string, flags: CopyFlags): Promise<number> {
  const [source, target] = [endOf(from, 'source'), endOf(to, 'target')];
  const config = configOf(source, target, flags);
  const variables = [...source.secrets, ...target.secrets];
  const { save, envFile, dryRun } = flags;
  if (save !== undefined && !/\.(ya?ml|json)$/i.test(save))
    throw new UsageError('--save needs a name that ends in .yaml, .yml or .json');
  const text = /\.json$/i.test(save ?? '')
    ? `${JSON.stringify(config, null, 2)}\n`
    : stringify(config, { lineWidth: 0, version: '1.1' });

  return runLoaded(session, { dryRun, output: flags.json ? 'json' : 'text' }, async (signal) => {
    const paramEnv = variables.map(([name, value]) => `${name}=${value}`);
    const pipeline = await load(save ?? 'faucet copy', { envFile, paramEnv }, session, { text }).catch(
      asUsageError,
    );
    if (flags.mode === undefined) await checkTargetIsEmpty(pipeline, session, signal);
    if (save !== undefined) {
      saveConfig(save, text);
      const names = variables.map(([name]) => name).join(', ');
      const needs = names && ` It needs ${names} in the environment, spelt as in a URL.`;
      const adds = /write_mode"?: "?append/.test(text) ? ' Each run of it appends.' : '';
      session.log.info(`saved the config as ${save}.${adds}${needs}`);
    }
    return pipeline;
  });
}

/** Nobody has seen the config, so its lines and columns would say nothing. */
function asUsageError(thrown: unknown): never {
  if (!(thrown instanceof ConfigError)) throw thrown;
  const { path, message, hint } = thrown.faults[0]!;
  const subject = path
    .replace(/^pipeline\.source\.config\.?/, "the source's ")
    .replace(/^pipeline\.sink\.config\.?/, "the target's ");
  throw new UsageError(`${subject.trim()}: ${message}`, hint);
}

async function checkTargetIsEmpty({ plan }: Pipeline, context: Session, signal: AbortSignal): Promise<void> {
  const [whole] = (await prepareInvocations(plan, context)) as [Invocation];
  const [fault] = await preflight([whole], context, {});
  if (fault !== undefined) throw fault;
  const sinks = isMirror(whole.row)
    ? (await tablesOf(whole, { context, signal })).map(({ invocation }) => invocation.sink)
    : [whole.sink];
  const filled: string[] = [];
  for (const sink of sinks)
    if ((await sink.hasRows?.(signal)) || hasDataFiles(sink)) filled.push(sink.uri.replace(/^file:\/\//, ''));
  if (filled.length === 0) return;
  const more = filled.length > MOST_TARGETS_NAMED ? ` and ${filled.length - MOST_TARGETS_NAMED} more` : '';
  const modes = whole.row.sink.definition.type === 'file' ? '' : ' --mode upsert merges by key.';
  throw new FaucetError(
    'DESTINATION_CONFLICT',
    `${filled.slice(0, MOST_TARGETS_NAMED).join(', ')}${more} ${filled.length === 1 ? 'has' : 'have'} rows already`,
    {
      hint: `Nothing was changed. Give --mode append to add to them, or --mode overwrite to replace them.${modes}`,
    },
  );
}

/** A folder's sink looks only for files of its own format. */
function hasDataFiles({ uri }: Sink): boolean {
  const folder = /^file:\/\/(.*\/)$/s.exec(uri)?.[1];
  if (folder === undefined || !existsSync(folder)) return false;
  return readdirSync(folder).some((name) => !name.startsWith('.') && formatOfPath(name) !== undefined);
}

function saveConfig(path: string, text: string): void {
  try {
    if (!existsSync(path)) writeFileSync(path, text, { flag: 'wx' });
    if (readFileSync(path, 'utf8') === text) return;
  } catch (thrown) {
    failing('write', path)(thrown);
  }
  throw new FaucetError('DESTINATION_CONFLICT', `${path} exists already`, {
    hint: 'Nothing was changed. Remove it, or give --save another name.',
  });
}
