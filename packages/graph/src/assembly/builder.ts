import type { Graph, Name, Problem } from '../model/model.ts';
import { NameMap } from '../model/name-map.ts';
import type { Aliases, Declaration } from '../sources/declared-edges.ts';
import { detailsOf } from '../sources/details.ts';
import { datasetFault, runFault } from '../sources/facet-schemas.ts';
import { type JsonObject, numberOf, objectOf, objectsOf, textOf } from '../sources/json.ts';
import { changeOf } from '../sources/lifecycle.ts';
import { normalizedDataset, previousNameOf } from '../sources/normalize.ts';
import type { OnProblem, SourcedEvent } from '../sources/sourced-event.ts';
import {
  datasetStatementOf,
  eventFault,
  rowCountsOf,
  statementOf,
  timeOf,
  type ValidEvent,
} from '../sources/statement.ts';
import { assemble } from './assemble.ts';
import { CheckLog } from './check-log.ts';
import { DatasetRegistry } from './dataset-registry.ts';
import { type HistoryListener, JobHistory } from './job-history.ts';
import { type ParsedEvent, phaseOf } from './run-record.ts';
import { WriteLog } from './write-log.ts';

/** Some producers put a whole log in the message. */
const MOST_ERROR_LENGTH = 2000;
const MOST_FAULTS_KEPT = 20;

function errorIn(errorMessage: unknown): string | undefined {
  const message = textOf(objectOf(errorMessage).message);
  if (message === undefined || message.length <= MOST_ERROR_LENGTH) return message;
  // A slice alone would keep all of the text in memory.
  return Buffer.from(`${message.slice(0, MOST_ERROR_LENGTH)}...`).toString();
}

export interface BuildOptions {
  /** Every run is kept, with its own edges. Memory then follows the events, and not the graph. */
  readonly keepsEveryRun?: boolean;
  /** Later events are left out. In milliseconds since the epoch. */
  readonly until?: number;
}

/** Takes events in any order, and gives the same graph. It may be asked for one again after more events. */
export class GraphBuilder {
  readonly #datasets = new DatasetRegistry();
  readonly #writes = new WriteLog();
  readonly #checks = new CheckLog();
  readonly #jobs = new NameMap<JobHistory>();
  readonly #declarations: Declaration[] = [];
  readonly #aliases: Aliases[] = [];
  readonly #facetFaults = { count: 0, examples: [] as Problem[] };
  readonly #listener: HistoryListener = {
    onStatement: ({ inputs, outputs }) => {
      for (const dataset of [...inputs, ...outputs]) this.#datasets.register(dataset);
    },
    onForgotten: (run, job, isLate) => {
      this.#datasets.noteRuns([run], job);
      if (!isLate) this.#writes.note(job, run);
    },
  };

  constructor(
    private readonly onProblem: OnProblem,
    private readonly options: BuildOptions = {},
  ) {}

  add({ event, location }: SourcedEvent): void {
    const time = timeOf(event.eventTime);
    const fault = eventFault(event) ?? (Number.isNaN(time) ? 'its eventTime is no RFC 3339 time' : undefined);
    if (fault !== undefined) {
      this.onProblem({ location, message: `not an OpenLineage event: ${fault}` });
      return;
    }
    if (time > (this.options.until ?? time)) return;
    const facetFault = event.job ? this.#addJobEvent(event, time) : this.#addDatasetEvent(event, time);
    if (facetFault !== undefined && this.#facetFaults.count++ < MOST_FAULTS_KEPT)
      this.#facetFaults.examples.push({ location, message: `a facet breaks its schema: ${facetFault}` });
  }

  declare(entry: Declaration | Aliases): void {
    if ('aliases' in entry) this.#aliases.push(entry);
    else this.#declarations.push(entry);
  }

  build(): Graph {
    const gathered = {
      histories: this.#jobs.values(),
      registry: this.#datasets,
      declarations: this.#declarations,
      aliases: this.#aliases,
      writes: this.#writes,
      checks: this.#checks,
      keepsEveryRun: this.options.keepsEveryRun ?? false,
    };
    const { count, examples } = this.#facetFaults;
    return {
      ...assemble(gathered, this.onProblem),
      ...(count > 0 && { facetFaults: { count, examples: [...examples] } }),
    };
  }

  /** Gives the fault of a facet, if one has any. */
  #addDatasetEvent({ dataset, producer }: ValidEvent, time: number): string | undefined {
    const sent = datasetStatementOf(dataset!);
    const fault = datasetFault(sent);
    const statement = normalizedDataset(sent);
    const record = this.#datasets.register(statement);
    const by = changeOf(statement);
    if (by === 'DROP' || by === 'TRUNCATE') {
      if (time > (record.removal?.time ?? Number.NEGATIVE_INFINITY)) record.removal = { time, by };
      // Its tags must stay known: they tell what its copies hold.
      if (statement.tags === undefined) return fault;
    }
    if (time >= (record.declaration?.time ?? time)) record.declaration = { time, statement };
    if (previousNameOf(statement) !== undefined) {
      const run = { runId: `renamed-${time}` };
      const job = { namespace: statement.namespace, name: `${statement.name} (rename)` };
      this.#addJobEvent({ eventType: 'COMPLETE', producer, job, run, outputs: [dataset!] }, time);
    } else if (sent.lineage !== undefined) this.#addOwnLineage(dataset!, producer, time);
    return fault;
  }

  /** An edge needs a job, so a dataset that states its own sources, as a view can, gets one of its name. */
  #addOwnLineage(dataset: JsonObject & Name, producer: unknown, time: number): void {
    const { namespace, name } = dataset;
    this.#addJobEvent({ producer, job: { namespace, name }, outputs: [dataset] }, time);
  }

  /** A faucet run carries a JobEvent's body for each view and partitioned table behind its source. */
  #addViews({ jobs }: JsonObject, producer: unknown, time: number): void {
    for (const { job, inputs, outputs } of objectsOf(jobs)) {
      const event = { producer, job, inputs, outputs };
      if (job && eventFault(event) === undefined) this.#addJobEvent(event as ValidEvent, time);
    }
  }

  #addJobEvent(event: ValidEvent, time: number): string | undefined {
    const { run, inputs, producer } = event;
    const job = event.job!;
    const history =
      this.#jobs.get(job) ??
      this.#jobs.set(
        job,
        new JobHistory(job.namespace, job.name, this.#listener, this.options.keepsEveryRun ?? false),
      );
    const runFacets = objectOf(run?.facets);
    const { statement, fault } = history.share(statementOf(event));
    const parsed: ParsedEvent = {
      time,
      phase: phaseOf(event.eventType),
      statement,
      rowCounts: rowCountsOf(event),
      rowsCommitted: numberOf(objectOf(runFacets.faucet_run).rowsCommitted),
      error: errorIn(runFacets.errorMessage),
      details: detailsOf(event),
    };
    const names = statement.job.faucet?.formerNames;
    if (Array.isArray(names) && time > (history.formerNames?.time ?? Number.NEGATIVE_INFINITY))
      history.formerNames = { time, names };
    for (let at = 0; at < (inputs?.length ?? 0); at++)
      if (statement.inputs[at]!.lineage !== undefined) this.#addOwnLineage(inputs![at]!, producer, time);
    if (runFacets.faucet_views !== undefined)
      this.#addViews(objectOf(runFacets.faucet_views), producer, time);
    if (run) {
      this.#checks.note(history, parsed, event.eventType === 'COMPLETE');
      history.record(run.runId, parsed);
    } else {
      history.declare(parsed);
      if (statement.job.jobType?.jobType === 'VIEW') this.#writes.noteView(history, parsed);
    }
    return fault ?? runFault(event);
  }
}
