import type {
  Batch,
  ComponentContext,
  RowCounts,
  Run,
  RunListener,
  RunOutcome,
  StoredField,
} from '@faucet/core';
import { customFacets } from './events/curated.ts';
import {
  assertionsFacet,
  errorMessageFacet,
  faucetRunFacet,
  nominalTimeFacet,
  outputStatisticsFacet,
  PRODUCER,
  schemaUrlOf,
} from './events/facets.ts';
import type { Dataset, EventType, Facet, Facets, Job, RunEvent } from './model/events.ts';
import type { Report, RunView } from './model/run-view.ts';
import type { LineageSettings } from './settings/settings.ts';

const LAST_EVENT = { committed: 'COMPLETE', failed: 'FAIL', cancelled: 'ABORT' } as const;

/** What the runs of one matrix row share. */
export interface RowLineage {
  readonly settings: LineageSettings;
  readonly job: Job;
  readonly runFacets: Facets;
  /** For the runs that are one of several: partitions and children. */
  readonly execution: Facet;
  /** Starts building the event now, and sends it in its turn. False if its type is turned off. */
  emit(type: EventType, build: () => RunEvent | Promise<RunEvent>): boolean;
}

/** A transition of a run. */
interface Moment {
  readonly eventType: EventType;
  readonly eventTime: string;
  readonly counts: RowCounts | undefined;
}

/** Turns one run's lifecycle into events, beginning with START. */
export class RunReporter implements RunListener {
  readonly #heartbeat: NodeJS.Timeout;

  constructor(
    private readonly run: Run,
    private readonly row: RowLineage,
    private readonly view: RunView,
    private readonly context: ComponentContext,
  ) {
    this.#emit('START');
    this.#heartbeat = setInterval(
      () => this.#emit('RUNNING'),
      row.settings.heartbeat_interval * 1000,
    ).unref();
  }

  read(batch: Batch): void {
    this.view.read(batch.replay?.letters ?? batch);
  }

  transformed(batch: Batch): void {
    this.view.transformed?.(batch);
  }

  written(batch: Batch, stored: readonly StoredField[]): void {
    this.view.written(batch, stored);
  }

  needsEveryBatch(): boolean {
    return this.run.counts.written < this.row.settings.sample_records;
  }

  committed(): void {
    this.view.committed?.();
  }

  ended(outcome: RunOutcome): void {
    clearInterval(this.#heartbeat);
    const { view, context } = this;
    const moment = this.#now(LAST_EVENT[outcome.status]);
    const build = (): RunEvent => {
      const report = view.report(moment.counts?.read);
      for (const warning of report.warnings) context.log.warn(warning);
      if (outcome.status === 'committed') return this.#event(moment, report);
      const errorMessage = errorMessageFacet(context.secrets.scrub(view.messageOf(outcome.error)));
      const isUnmatched = outcome.error.code === 'UNKNOWN_FIELD';
      return this.#event(moment, isUnmatched ? withoutFields(report) : report, { errorMessage });
    };
    if (!this.row.emit(moment.eventType, () => view.conclude?.(outcome).then(build) ?? build()))
      view.abandon?.();
  }

  #emit(type: EventType): void {
    const moment = this.#now(type);
    this.row.emit(type, () => this.#event(moment, this.view.report(moment.counts?.read)));
  }

  #now(eventType: EventType): Moment {
    const counts = eventType === 'START' ? undefined : { ...this.run.counts };
    return { eventType, eventTime: new Date().toISOString(), counts };
  }

  #event({ eventType, eventTime, counts }: Moment, report: Report, extraRunFacets: Facets = {}): RunEvent {
    const { job, runFacets, settings } = this.row;
    const statistics = (count: keyof RowCounts): Facets | undefined =>
      counts && { outputStatistics: outputStatisticsFacet(counts[count]) };
    const dataQualityAssertions = assertionsFacet(this.run.assertions);
    const custom = customFacets(settings.facets?.output, this.context.secrets);
    const faucet_run = counts && faucetRunFacet(counts);
    const faucet_execution = (this.run.partition ?? this.run.row.parent) && this.row.execution;
    const period = this.run.partition?.period;
    const nominal = period && { nominalTime: nominalTimeFacet(period.start, period.end) };
    return {
      eventType,
      eventTime,
      producer: PRODUCER,
      schemaURL: schemaUrlOf('RunEvent'),
      run: {
        runId: this.run.id,
        facets: {
          ...runFacets,
          ...nominal,
          faucet_run,
          faucet_execution,
          ...report.runFacets,
          ...extraRunFacets,
        },
      },
      job: { ...job, facets: { ...job.facets, ...report.jobFacets } },
      inputs: report.inputs,
      outputs: [
        ...report.outputs.map((output) => ({
          ...output,
          facets: { ...output.facets, dataQualityAssertions, ...custom },
          outputFacets: statistics('written'),
        })),
        ...(report.deadLetters ? [{ ...report.deadLetters, outputFacets: statistics('rejected') }] : []),
      ],
    };
  }
}

/** Where a step finds none of its fields, the names may be data, as in a CSV file with no header. */
function withoutFields(report: Report): Report {
  const bare = (dataset: Dataset): Dataset => ({
    ...dataset,
    facets: { ...dataset.facets, schema: undefined, columnLineage: undefined },
  });
  return {
    inputs: report.inputs.map(bare),
    outputs: report.outputs.map(bare),
    deadLetters: report.deadLetters && bare(report.deadLetters),
    jobFacets: report.jobFacets,
    warnings: report.warnings,
  };
}
