import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { parseClock } from '@faucet/config';
import { asFaucetError, type Configured, FaucetError, grouped } from '@faucet/core';
import {
  type BuildOptions,
  findNamed,
  type Graph,
  loadGraph,
  type Named,
  type Problem,
  type SourcedEvent,
  visible,
} from '@faucet/graph';
import { type LoadFlags, load, type Session } from '../../../session.ts';

const MOST_WARNINGS = 20;
const FROM_HINT = 'Name event files, folders or a Marquez URL with --from.';

export interface QueryFlags extends LoadFlags {
  readonly from?: readonly string[];
  readonly json?: boolean;
}

export interface Skipped {
  count: number;
  /** The first few. */
  readonly examples: Problem[];
}

function filesOf({ definition, options }: Configured<unknown>): string[] {
  const { path, transports = [] } = options as { path: string; transports?: Configured<unknown>[] };
  return definition.type === 'file' ? [path] : transports.flatMap(filesOf);
}

/** The files that the config in this folder writes its events to. */
async function defaultLocations(session: Session, flags: QueryFlags): Promise<string[]> {
  const pipeline = await load(
    undefined,
    { ...flags, secrets: false, paramPlaceholders: true },
    session,
  ).catch((thrown: unknown) => {
    const { code, message } = asFaucetError(thrown);
    throw code === 'NOT_FOUND' ? new FaucetError(code, message, { hint: FROM_HINT }) : thrown;
  });
  const files = [...pipeline.lineageByRow.values()].flatMap(({ transport }) => filesOf(transport));
  if (files.length === 0)
    throw new FaucetError('NOT_FOUND', `${pipeline.path} has no file transport for lineage`, {
      hint: FROM_HINT,
    });
  // A matrix row with a file of its own may not have run yet.
  return files.some(existsSync) ? files.filter(existsSync) : files;
}

/** Warns of what it skips. */
export async function readGraph(
  { log, secrets }: Session,
  locations: readonly string[],
  events: readonly SourcedEvent[] = [],
  options: BuildOptions = {},
): Promise<{ graph: Graph; skipped: Skipped }> {
  const apiKey = process.env.OPENLINEAGE_API_KEY?.trim();
  secrets.add(apiKey ?? '');
  const skipped: Skipped = { count: 0, examples: [] };
  const graph = await loadGraph({ ...options, locations, events, apiKey }, (problem) => {
    if (skipped.count++ >= MOST_WARNINGS) return;
    skipped.examples.push(problem);
    log.warn(visible(`skipped ${problem.location}: ${problem.message}`));
  });
  if (skipped.count > MOST_WARNINGS) log.warn(`skipped ${grouped(skipped.count - MOST_WARNINGS)} more`);
  return { graph, skipped };
}

export async function openGraph(
  session: Session,
  flags: QueryFlags,
  options?: BuildOptions,
): ReturnType<typeof readGraph> {
  return readGraph(session, flags.from ?? (await defaultLocations(session, flags)), [], options);
}

/** A file may also be given by its path from this folder, which is how answers show it. */
export function findTyped<Item extends Named>(items: readonly Item[], typed: string, noun: string): Item {
  const path = resolve(typed);
  const isThatFile = ({ namespace, name }: Item): boolean => namespace === 'file' && name === path;
  return items.find(isThatFile) ?? findNamed(items, typed, noun);
}

/** In milliseconds. */
export function nowOf({ clock = parseClock() }: QueryFlags): number {
  return clock.unixSeconds * 1000;
}
