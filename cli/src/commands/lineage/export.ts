import { parseClock } from '@faucet/config';
import { FaucetError } from '@faucet/core';
import {
  type DatasetEvent,
  type JobEvent,
  type RowForecast,
  type StaticJob,
  staticEvents,
  type Transport,
} from '@faucet/lineage';
import { watchForCancellation } from '../../cancellation.ts';
import { EXIT, UsageError } from '../../exit-codes.ts';
import { timeOf } from '../../lineage.ts';
import { reportError } from '../../output/report-error.ts';
import { print } from '../../output/style.ts';
import { type LoadFlags, load, type Session } from '../../session.ts';
import { checkEnabled, Delivery, noTransport } from './events/delivery.ts';
import { EVENT_KINDS } from './events/event-kinds.ts';
import { forecastPipeline } from './events/forecast.ts';

/** Datasets come last: a job's event lists only the columns that it stores, and a catalog keeps the latest list. */
export interface ExportFlags extends LoadFlags {
  readonly kind: readonly string[];
  readonly send?: boolean;
  readonly offline?: boolean;
}

export async function exportLineage(
  session: Session,
  paths: readonly string[],
  given: ExportFlags,
): Promise<number> {
  const flags = { ...given, clock: given.clock ?? parseClock() };
  const reach = { offline: flags.offline ?? false, signal: watchForCancellation().signal };
  const forecasts: RowForecast[] = [];
  let failures = 0;
  const leaveOut = (thrown: unknown): undefined => {
    if (reach.signal.aborted || thrown instanceof UsageError || !(thrown instanceof FaucetError))
      throw thrown;
    reportError(session.log, thrown);
    failures++;
  };
  for (const path of paths.length === 0 ? [undefined] : paths) {
    const pipeline = await load(path, flags, session).catch(leaveOut);
    if (pipeline === undefined) continue;
    if (flags.send) checkEnabled(pipeline.env);
    if (flags.send && pipeline.lineageByRow.size === 0) throw noTransport(pipeline.path);
    for (const forecast of await forecastPipeline(pipeline, session, reach, leaveOut)) {
      for (const unknown of forecast.unknowns) session.log.warn(`${forecast.place}: ${unknown}`);
      forecasts.push(forecast);
    }
  }

  const eventTime = given.clock === undefined ? new Date().toISOString() : timeOf(given.clock);
  const eventsOf = (jobs: readonly StaticJob[]): (JobEvent | DatasetEvent)[] => {
    const events = staticEvents(jobs, eventTime);
    return EVENT_KINDS.flatMap((kind): readonly (JobEvent | DatasetEvent)[] =>
      flags.kind.includes(kind) ? events[kind] : [],
    );
  };
  if (!flags.send) {
    for (const event of eventsOf(forecasts.flatMap(({ jobs }) => jobs))) print(JSON.stringify(event));
    return failures === 0 ? EXIT.ok : EXIT.failed;
  }
  const delivery = new Delivery(session.log);
  for (const { transports, jobs } of await byDestination(forecasts, session)) {
    for (const event of eventsOf(jobs)) {
      reach.signal.throwIfAborted();
      const place = 'job' in event ? `job ${event.job.name}` : `dataset ${event.dataset.name}`;
      await delivery.send(JSON.stringify(event), place, transports);
    }
  }
  const code = await delivery.finish();
  return failures === 0 ? code : EXIT.failed;
}

interface Destination {
  readonly transports: readonly Transport[];
  readonly jobs: StaticJob[];
}

async function byDestination(forecasts: readonly RowForecast[], session: Session): Promise<Destination[]> {
  const destinations = new Map<string, Destination>();
  for (const { settings, jobs } of forecasts) {
    const transports = await settings.transport.create(session);
    const key = JSON.stringify(transports.map(({ identity }) => identity));
    if (!destinations.has(key)) destinations.set(key, { transports, jobs: [] });
    destinations.get(key)!.jobs.push(...jobs);
  }
  return [...destinations.values()];
}
