import { realpathSync } from 'node:fs';
import { resolve, sep } from 'node:path';
import { defaultConfigFile, loadEnvironment } from '@faucet/config';
import { configure, type Definition, FaucetError, secretsInUrl } from '@faucet/core';
import { environmentTransports, type Transport } from '@faucet/lineage';
import { namedComponent } from '../../components.ts';
import { UsageError } from '../../exit-codes.ts';
import { type LoadFlags, load, type Session } from '../../session.ts';
import { checkEnabled, Delivery, noTransport } from './events/delivery.ts';

export interface ReplayFlags extends LoadFlags {
  readonly from: readonly string[];
  readonly to?: string;
}

export async function replay(
  session: Session,
  path: string | undefined,
  flags: ReplayFlags,
): Promise<number> {
  if (flags.to !== undefined && path !== undefined) throw new UsageError('give --to or a config, not both');
  const transports = await destination(session, path, flags);
  const { readEventSources } = await import('@faucet/graph');
  const delivery = new Delivery(session.log);
  const stored = readEventSources(flags.from, ({ location, message }) => delivery.fail(location, message));
  for await (const { event, text, location } of stored) {
    // The text, not the parsed event, keeps every digit. In JSON a line break is only ever white space.
    if (isEvent(event))
      await delivery.send(text.replace(/[\r\n][\r\n\t ]*/g, '').trim(), location, transports);
    else delivery.fail(location, 'not an OpenLineage event, which has an eventTime and a job or dataset');
  }
  return delivery.finish();
}

/** A folder of events often holds a pipeline's output too, and its records must not reach a catalog. */
function isEvent({ eventTime, job, dataset }: Readonly<Record<string, unknown>>): boolean {
  const subject = job ?? dataset;
  return (
    typeof eventTime === 'string' && typeof subject === 'object' && subject !== null && 'namespace' in subject
  );
}

function destination(
  session: Session,
  path: string | undefined,
  flags: ReplayFlags,
): Promise<readonly Transport[]> {
  if (flags.to !== undefined) return collector(session, flags.to);
  return (path ?? defaultConfigFile()) === undefined
    ? ofEnvironment(session, flags)
    : configured(session, path, flags);
}

async function ofEnvironment(session: Session, { envFile }: ReplayFlags): Promise<readonly Transport[]> {
  const env = await loadEnvironment(process.env, envFile);
  checkEnabled(env);
  const transports = await environmentTransports(env, session);
  if (transports !== undefined) return transports;
  throw new FaucetError('CONFIG_INVALID', 'nothing says where the events go', {
    hint: 'Name a collector with --to, name a config file, or set OPENLINEAGE_URL.',
  });
}

async function collector(session: Session, url: string): Promise<readonly Transport[]> {
  checkEnabled(process.env);
  for (const secret of secretsInUrl(url)) session.secrets.add(secret);
  const http = namedComponent('transport', 'http') as Definition<readonly Transport[]>;
  const transport = configure(http, new Map([['url', url]]));
  const [fault] = (await http.check?.(transport.options)) ?? [];
  if (fault !== undefined) throw new UsageError(`--to ${fault.message}`, fault.hint);
  return transport.create(session);
}

async function configured(
  session: Session,
  path: string | undefined,
  flags: ReplayFlags,
): Promise<readonly Transport[]> {
  const pipeline = await load(path, flags, session);
  checkEnabled(pipeline.env);
  const [settings] = pipeline.lineageByRow.values();
  if (settings === undefined) throw noTransport(pipeline.path, 'Or name a collector with --to.');
  // Appending to a file while reading it would never end.
  const isRead = ({ file }: Transport): boolean =>
    file !== undefined &&
    flags.from.some((from) => `${realPathOf(file)}${sep}`.startsWith(`${realPathOf(from)}${sep}`));
  const transports = (await settings.transport.create(session)).filter((each) => !isRead(each));
  if (transports.length > 0) return transports;
  throw new FaucetError(
    'DESTINATION_CONFLICT',
    `${pipeline.path} sends events only to a file that --from reads`,
    {
      hint: 'Name a collector with --to.',
    },
  );
}

function realPathOf(path: string): string {
  try {
    return realpathSync(path);
  } catch {
    return resolve(path);
  }
}
