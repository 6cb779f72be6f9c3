import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { parseClock } from '@faucet/config';
import { asFaucetError, type Configured, FaucetError, grouped } from '@faucet/core';
import {
  type Answers,
  ask,
  type BuildOptions,
  type Graph,
  type GraphSources,
  type Kind,
  loadGraph,
  type OnProblem,
  type Question,
  type Skipped,
  type SourcedEvent,
  type Typed,
  visible,
} from '@faucet/graph';
import { type LoadFlags, load, type Session } from '../../../session.ts';

const MOST_WARNINGS = 20;
const FROM_HINT = 'Name event files, folders or the URL of a server with --from.';

export interface QueryFlags extends LoadFlags {
  readonly from?: readonly string[];
  readonly json?: boolean;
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

/** Warns of what the reading skips. */
async function reading<Result>(
  { log, secrets }: Session,
  read: (apiKey: string | undefined, onProblem: OnProblem) => Promise<Result>,
): Promise<[Result, Skipped]> {
  const apiKey = process.env.OPENLINEAGE_API_KEY?.trim();
  secrets.add(apiKey ?? '');
  const skipped: Skipped = { count: 0, examples: [] };
  let unsaid = 0;
  const result = await read(apiKey, (problem) => {
    skipped.count++;
    // One problem stands for all the dead letters with its fault.
    if (problem === skipped.examples.at(-1)) return;
    if (skipped.examples.length === MOST_WARNINGS) unsaid++;
    else {
      skipped.examples.push(problem);
      log.warn(visible(`skipped ${problem.location}: ${problem.message}`));
    }
  });
  if (unsaid > 0) log.warn(`skipped ${grouped(unsaid)} more`);
  return [result, skipped];
}

export async function readGraph(
  session: Session,
  locations: readonly string[],
  events: readonly SourcedEvent[] = [],
  options: BuildOptions = {},
): Promise<{ graph: Graph; skipped: Skipped }> {
  const [graph, skipped] = await reading(session, (apiKey, onProblem) =>
    loadGraph({ ...options, locations, events, apiKey }, onProblem),
  );
  return { graph, skipped };
}

export async function openGraph(
  session: Session,
  flags: QueryFlags,
  options?: BuildOptions,
): ReturnType<typeof readGraph> {
  return readGraph(session, flags.from ?? (await defaultLocations(session, flags)), [], options);
}

export async function answerTo<Of extends Kind>(
  session: Session,
  flags: QueryFlags,
  question: Question<Of>,
  onIntake?: GraphSources['onIntake'],
): Promise<{ found: Answers[Of]; skipped: Skipped }> {
  const locations = flags.from ?? (await defaultLocations(session, flags));
  const [found, skipped] = await reading(session, (apiKey, onProblem) =>
    ask({ locations, apiKey, onIntake }, question, onProblem),
  );
  return { found, skipped };
}

export function typed(name: string): Typed {
  return { name, path: resolve(name) };
}

/** In milliseconds. */
export function nowOf({ clock = parseClock() }: QueryFlags): number {
  return clock.unixSeconds * 1000;
}
