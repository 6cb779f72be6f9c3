import {
  type ComponentContext,
  type Metrics,
  messageOf,
  type RunListener,
  type RunObserver,
} from '@faucet/core';
import { v7 as uuidV7 } from 'uuid';
import { BasicView } from './basic-view.ts';
import { Dispatcher, type LineageReport } from './delivery/dispatcher.ts';
import { registerMetrics } from './delivery/metrics.ts';
import { Sequence } from './delivery/sequence.ts';
import { ownFacet } from './events/facets.ts';
import { describeJob, describeRuns, type JobConfig, jobOfTable } from './events/job.ts';
import { mirrorAsParent } from './events/parent.ts';
import { reportFailedStart } from './failed-start.ts';
import { CatalogQueue } from './full/catalog-queue.ts';

import { codeLocationFacet } from './full/code-location.ts';
import type { LoadTracer } from './full/survey.ts';
import { FullView } from './full/view.ts';
import { MIRROR_VIEW } from './mirror-view.ts';
import type { EventType, Facet, RunEvent } from './model/events.ts';
import { type RowLineage, RunReporter } from './run-reporter.ts';
import type { Environment } from './settings/environment.ts';
import type { LineageSettings } from './settings/settings.ts';
import { warningOnce } from './warning-once.ts';

/** What lineage needs to know of a loaded config. */
export interface PipelineLineage extends JobConfig {
  /** By row id. A row with no settings emits nothing. */
  readonly settingsByRow: ReadonlyMap<string, LineageSettings>;
  readonly configPath: string;
  readonly loadTracer: LoadTracer;
  readonly context: ComponentContext;
}

export interface LineageSetup extends PipelineLineage {
  readonly env: Environment;
  /** The time that the run stands for, in RFC 3339, if it was given one. */
  readonly nominalTime?: string;
  readonly shard?: { readonly index: number; readonly count: number };
  /** The runs may never end, so RUNNING events are all that shows they are alive. */
  readonly follows?: boolean;
  readonly metrics: Metrics;
}

export interface Lineage {
  readonly observer: RunObserver;
  /** Reports each row as a run that failed before it began. */
  failToStart(message: string): void;
  /** Call it once every run has ended. Its waits, for catalogs and for transports, are bounded. It never throws. */
  close(): Promise<LineageReport>;
}

const UNREPORTED: RunListener = { ended: () => {} };

export async function startLineage(setup: LineageSetup): Promise<Lineage> {
  const context = warningOnce(setup.context);
  const metrics = registerMetrics(setup.metrics);
  const dispatcher = new Dispatcher(metrics, context.log);
  const sequence = new Sequence<RunEvent>((thrown) =>
    context.log.warn(`reporting on the run failed: ${messageOf(thrown)}`),
  );
  const rows = new Map<string, RowLineage>();
  const viewByRow = new Map<string, FullView>();
  const queue = new CatalogQueue();
  const shard = setup.shard && `${setup.shard.index}/${setup.shard.count}`;
  const execution = ownFacet('faucet_execution', { id: uuidV7(), shard });
  let codeLocation: Promise<Facet | undefined> | undefined;

  for (const [rowId, settings] of setup.settingsByRow) {
    const route = dispatcher.route(await settings.transport.create(context), settings.spool_path);
    rows.set(rowId, {
      settings,
      execution,
      job: describeJob(settings, rowId, setup, context),
      runFacets: describeRuns(settings, setup, context),
      emit(type, build): boolean {
        const isOn = settings.emit_on[type.toLowerCase() as Lowercase<EventType>] ?? setup.follows ?? false;
        if (isOn) sequence.add(build(), (event) => dispatcher.dispatch(event, route));
        else metrics.skipped(type);
        return isOn;
      },
    });
  }

  return {
    observer(run): RunListener {
      const ofRow = rows.get(run.row.id);
      if (ofRow === undefined) return UNREPORTED;
      if (run.source.hasTables) return new RunReporter(run, ofRow, MIRROR_VIEW, context);
      const row =
        run.mirrorId === undefined
          ? ofRow
          : {
              ...ofRow,
              job: jobOfTable(ofRow.job, run.row.table),
              runFacets: {
                ...ofRow.runFacets,
                parent: mirrorAsParent(ofRow.job, run.mirrorId, ofRow.runFacets.parent),
              },
            };
      const { settings, job } = row;
      if (settings.mode === 'basic')
        return new RunReporter(run, row, new BasicView(run, settings, job.namespace), context);
      codeLocation ??= codeLocationFacet(setup.configPath);
      const services = {
        secrets: context.secrets,
        loadTracer: setup.loadTracer,
        codeLocation,
        viewByRow,
        queue,
      };
      return new RunReporter(run, row, new FullView(run, settings, services), context);
    },
    failToStart(message): void {
      for (const row of rows.values()) reportFailedStart(row, context.secrets.scrub(message));
    },
    close: () => sequence.drained().then(() => dispatcher.close()),
  };
}
