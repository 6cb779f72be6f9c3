import {
  type Clock,
  type FetchSecret,
  type LoadedPipeline,
  type LoadRequest,
  loadPipeline,
  parseClock,
  type RowSelection,
  selectRows,
} from '@faucet/config';
import { secretManagers, stateStores } from '@faucet/connectors';
import { type ComponentContext, type Configured, configure, Secrets, type StateStore } from '@faucet/core';
import type { LineageSettings } from '@faucet/lineage';
import { defaultSettings, transportOfEnvironment } from '@faucet/lineage/settings/environment.ts';
import { catalog } from './catalog.ts';
import { UsageError } from './exit-codes.ts';
import {
  createLogger,
  type Emit,
  type LogFormat,
  type LogLevel,
  type TerminalLogger,
} from './output/logger.ts';

export interface LoadFlags extends RowSelection {
  /** False with --no-env-file. */
  readonly envFile?: string | false;
  readonly clock?: Clock;
  /** False with --no-secrets. */
  readonly secrets?: boolean;
  /** No secret manager is asked. */
  readonly offline?: boolean;
  readonly profile?: string;
  /** A file store for every row, in place of the config's. */
  readonly statePath?: string;
  /** Each is NAME=VALUE. */
  readonly param?: readonly string[];
  /** Each is NAME=VALUE, or the NAME of a variable that must be set. */
  readonly paramEnv?: readonly string[];
  /** Required params that have no value become placeholders. */
  readonly paramPlaceholders?: boolean;
}

export type Pipeline = LoadedPipeline<LineageSettings>;

/** What every command works with. All that it prints passes through these secrets. */
export interface Session extends ComponentContext {
  readonly log: TerminalLogger;
}

export async function openSession(level: LogLevel, format: LogFormat | Emit): Promise<Session> {
  const secrets = new Secrets();
  return { secrets, log: createLogger(level, format, secrets) };
}

function assignments(
  flag: string,
  given: readonly string[] = [],
  whenBare: NodeJS.ProcessEnv = {},
): Map<string, string> {
  const pairs = given.map((each): [string, string] => {
    const [, name = '', value = Object.hasOwn(whenBare, name) ? whenBare[name] : undefined] =
      /^([^=]+)(?:=(.*))?$/s.exec(each) ?? [];
    if (value !== undefined) return [name, value];
    throw new UsageError(`a ${flag} has no name or no value`, `Write ${flag} NAME=VALUE.`);
  });
  return new Map(pairs);
}

export function fileStoreAt(path: string): Configured<StateStore> {
  return configure(stateStores.find(({ type }) => type === 'file')!, new Map([['path', path]]));
}

export function secretFetcher(session: Session, signal?: AbortSignal): FetchSecret {
  return async (manager, name, env) =>
    (await secretManagers()).fetchSecret(manager, name, env, session, signal);
}

function withStatePath(plan: Pipeline['plan'], path: string | undefined): Pipeline['plan'] {
  if (path === undefined) return plan;
  const state = fileStoreAt(path);
  return { ...plan, rows: plan.rows.map((row) => ({ ...row, state })) };
}

/** The pipeline in a config file, with only the selected rows. `own` is what a program brings. */
export async function load(
  path: string | undefined,
  flags: LoadFlags,
  session: Session,
  own: Partial<
    Pick<LoadRequest<LineageSettings>, 'text' | 'catalog' | 'fetchSecret' | 'onAlertSettings'>
  > = {},
): Promise<Pipeline> {
  const { secrets } = session;
  const { envFile, clock = parseClock(), paramPlaceholders } = flags;
  const pipeline = await loadPipeline({
    path,
    env: { ...process.env, ...Object.fromEntries(assignments('--param-env', flags.paramEnv, process.env)) },
    profile: flags.profile || undefined,
    params: assignments('--param', flags.param),
    paramPlaceholders,
    envFile,
    clock,
    placeholders: flags.secrets === false,
    fetchSecret: flags.secrets === false || flags.offline ? undefined : secretFetcher(session),
    secrets,
    catalog,
    ...own,
  });
  const selected = await selectRows(pipeline.plan, flags);
  const deferred = pipeline.plan.rows.filter(
    (row) =>
      row.parent && !selected.rows.includes(row) && (row.status === 'active' || row.status === 'mandatory'),
  );
  const plan = withStatePath({ ...selected, deferred }, flags.statePath);
  const lineageByRow = new Map(
    [...pipeline.lineageByRow].filter(([id]) => plan.rows.some((row) => row.id === id)),
  );
  const transport =
    pipeline.lineageByRow.size > 0 ? undefined : transportOfEnvironment(pipeline.env, session);
  return {
    ...pipeline,
    plan,
    lineageByRow: transport ? defaultSettings(plan, pipeline.env, transport, session) : lineageByRow,
  };
}

type Handler<Args extends unknown[]> = (session: Session, ...args: Args) => Promise<number>;

/** A command is loaded when it runs, so that the others do not wait for it. */
export type Action = <Args extends unknown[]>(
  load: () => Promise<Handler<Args>>,
) => (...args: Args) => Promise<void>;
