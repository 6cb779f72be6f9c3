import { existsSync, statSync } from 'node:fs';
import { relative, resolve } from 'node:path';
import { parseClock } from '@faucet/config';
import { FaucetError } from '@faucet/core';
import { diff as diffGraphs, type Graph, type SourcedEvent } from '@faucet/graph';
import { staticEvents } from '@faucet/lineage';
import { watchForCancellation } from '../../cancellation.ts';
import { EXIT } from '../../exit-codes.ts';
import { load, type Session } from '../../session.ts';
import { configsAt, isConfig, namedBy } from './events/find-configs.ts';
import { forecastPipeline } from './events/forecast.ts';
import { inBaseTree } from './events/git-base.ts';
import { type QueryFlags, readGraph } from './events/graph-source.ts';
import { diffLines, diffMarkdown } from './text/diff-text.ts';
import { printAnswer } from './text/wording.ts';

interface DiffFlags extends QueryFlags {
  readonly base: string;
  readonly format?: 'text' | 'markdown';
  readonly offline?: boolean;
}

/** The JobEvents of configs, with `prefix` taken out of every path in them. */
type Forecast = (configs: readonly string[], prefix?: string) => Promise<SourcedEvent[]>;

function forecaster(session: Session, flags: DiffFlags): Forecast {
  const clock = flags.clock ?? parseClock();
  const reach = { offline: flags.offline ?? false, signal: watchForCancellation().signal };
  const eventTime = new Date().toISOString();
  const told = new Set<string>();
  return async (configs, prefix = '') => {
    const events: SourcedEvent[] = [];
    for (const location of configs) {
      const rows = await forecastPipeline(await load(location, { ...flags, clock }, session), session, reach);
      for (const unknown of rows.flatMap(({ unknowns }) => unknowns)) {
        const warning = `${location}: ${unknown.replaceAll(prefix, '')}`;
        if (!told.has(warning)) session.log.warn(warning);
        told.add(warning);
      }
      for (const event of staticEvents(
        rows.flatMap(({ jobs }) => jobs),
        eventTime,
      ).job) {
        const text = JSON.stringify(event, (_, value) =>
          typeof value === 'string' ? value.replaceAll(prefix, '') : value,
        );
        events.push({ event: JSON.parse(text), location });
      }
    }
    return events;
  };
}

/** A base that is read in part would let a dropped column pass. */
async function baseFromFile(session: Session, path: string): Promise<Graph> {
  const { graph, skipped } = await readGraph(session, [path]);
  if (skipped.count === 0 && graph.jobs.length > 0) return graph;
  throw new FaucetError(
    'BAD_INPUT',
    `the base ${path} has ${skipped.count > 0 ? 'invalid events' : 'no job'}`,
    {
      hint: 'Make it with `faucet lineage export`.',
    },
  );
}

function refuseAbsent(paths: readonly string[], atBase: readonly string[]): void {
  const wasThere = (path: string): boolean =>
    atBase.some((file) => `${file}/`.startsWith(`${resolve(path)}/`));
  const absent = paths.find((path) => !existsSync(path) && !wasThere(path));
  if (absent !== undefined) throw new FaucetError('NOT_FOUND', `there is no file or folder ${absent}`);
}

async function baseFromRef(
  session: Session,
  ref: string,
  paths: readonly string[],
  forecast: Forecast,
): Promise<Graph> {
  const here = process.cwd();
  const named = new Set(paths.map((path) => relative(here, path)));
  const { events, files } = await inBaseTree(ref, namedBy(paths), async ({ prefix, files }) => {
    const configs = files
      .map((file) => relative(here, file))
      .filter((path) => named.has(path) || isConfig(path));
    try {
      return { events: await forecast(configs, prefix), files };
    } catch (thrown) {
      session.log.error(`the configs as they are at ${ref} cannot be compared`);
      throw thrown;
    }
  });
  refuseAbsent(paths, files);
  return (await readGraph(session, [], events)).graph;
}

export async function diff(session: Session, given: readonly string[], flags: DiffFlags): Promise<number> {
  const paths = given.length > 0 ? given : ['.'];
  const forecast = forecaster(session, flags);
  const isFile = statSync(flags.base, { throwIfNoEntry: false })?.isDirectory() === false;
  if (isFile) refuseAbsent(paths, []);
  const events = await forecast(configsAt(paths));
  const base = await (isFile
    ? baseFromFile(session, flags.base)
    : baseFromRef(session, flags.base, paths, forecast));
  if (events.length === 0 && base.jobs.length === 0)
    throw new FaucetError('NOT_FOUND', `there is no pipeline file in ${paths.join(', ')}`, {
      hint: 'Name the files, or their folder.',
    });
  const { graph: head } = await readGraph(session, [], events);
  const world = flags.from === undefined ? head : (await readGraph(session, flags.from, events)).graph;
  const found = diffGraphs(base, head, world);
  printAnswer(found, flags.json, flags.format === 'markdown' ? diffMarkdown : diffLines);
  return found.breaking.length === 0 ? EXIT.ok : EXIT.failed;
}
