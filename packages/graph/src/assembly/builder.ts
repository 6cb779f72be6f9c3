import { noteChecks } from '../history/check-log.ts';
import { DatasetRegistry } from '../history/dataset-registry.ts';
import { type HistoryListener, JobHistory } from '../history/job-history.ts';
import { type Basis, type ParsedEvent, phaseOf } from '../history/run-record.ts';
import { type BuilderState, emptyState, positionsIn } from '../history/state.ts';
import { noteRun, noteView, type Way } from '../history/write-log.ts';
import type { Graph, Name } from '../model/model.ts';
import { NameMap } from '../model/name-map.ts';
import type { KnownNames } from '../restriction/disguise.ts';
import type { Aliases, Declaration } from '../sources/declared-edges.ts';
import { detailsOf } from '../sources/details.ts';
import { datasetFault, runFault, withFaultsMarked } from '../sources/facet-schemas.ts';
import { patternsIn } from '../sources/facets.ts';
import { type JsonObject, numberOf, objectOf, objectsOf, textOf } from '../sources/json.ts';
import { JsonPool } from '../sources/json-pool.ts';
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
import { Assembler } from './assemble.ts';
import { EveryRun } from './every-run.ts';

/** Some producers put a whole log in the message. */
const MOST_ERROR_LENGTH = 2000;
const MOST_FAULTS_KEPT = 20;
const DAY_MS = 86_400_000;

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

/** When an event happened, and where it is. */
type Stamp = Pick<ParsedEvent, 'time' | 'origin'>;

/** Takes events in any order, and gives the same graph. It may be asked for one again after more events. */
export class GraphBuilder {
  readonly pool: JsonPool = new JsonPool();
  readonly #datasets: DatasetRegistry;
  readonly #jobs = new NameMap<JobHistory>();
  readonly #declarations: Declaration[] = [];
  readonly #aliases: Aliases[] = [];
  #assembler: Assembler;
  readonly #listener: HistoryListener = {
    pool: this.pool,
    onStatement: ({ job, inputs, outputs }, { namespaces }) => {
      const note = ({ namespace = '' }: { readonly namespace?: string }): void => {
        if (!namespaces.includes(namespace)) namespaces.push(namespace);
      };
      for (const dataset of [...inputs, ...outputs]) this.#datasets.register(dataset).forEach(note);
      patternsIn(job.faucet?.mayExchangeWith)?.forEach(note);
    },
    onForgotten: (run, job, isLate) => {
      this.#datasets.noteForgotten(run, job);
      if (!isLate) noteRun(job.writes, job, run);
    },
  };

  constructor(
    private readonly onProblem: OnProblem,
    private readonly options: BuildOptions = {},
    /** All that it keeps of the events. Another builder can go on from it. */
    readonly state: BuilderState = emptyState(),
  ) {
    this.#assembler = new Assembler(onProblem);
    this.#datasets = new DatasetRegistry(state.records);
    for (const history of state.histories) this.#jobs.set(history, history);
  }

  add({ event, location, position }: SourcedEvent): void {
    const time = timeOf(event.eventTime);
    const fault = eventFault(event) ?? (Number.isNaN(time) ? 'its eventTime is no RFC 3339 time' : undefined);
    if (fault !== undefined) {
      this.onProblem({ location, message: `not an OpenLineage event: ${fault}` });
      return;
    }
    if (time > (this.options.until ?? time)) return;
    const stamp = { time, origin: position };
    const facetFault = event.job ? this.#addJobEvent(event, stamp) : this.#addDatasetEvent(event, stamp);
    if (facetFault === undefined) return;
    const { byDay, examples } = this.state.facetFaults;
    const day = Math.floor(time / DAY_MS);
    byDay.set(day, (byDay.get(day) ?? 0) + 1);
    if (examples.length < MOST_FAULTS_KEPT)
      examples.push({ day, problem: { location, message: `a facet breaks its schema: ${facetFault}` } });
  }

  declare(entry: Declaration | Aliases): void {
    if ('aliases' in entry) this.#aliases.push(entry);
    else this.#declarations.push(entry);
  }

  build(): Graph {
    // What a declaration means depends on all the names in the graph.
    if (this.#declarations.length + this.#aliases.length > 0) this.#assembler = new Assembler(this.onProblem);
    const { histories, facetFaults } = this.state;
    const graph = this.#assembler.assemble({
      histories,
      registry: this.#datasets,
      declarations: this.#declarations,
      aliases: this.#aliases,
      keepsEveryRun: this.options.keepsEveryRun ?? false,
    });
    const count = [...facetFaults.byDay.values()].reduce((sum, each) => sum + each, 0);
    const examples = facetFaults.examples.map(({ problem }) => problem);
    return { ...graph, ...(count > 0 && { facetFaults: { count, examples } }) };
  }

  /** For the last graph that it built. */
  everyRun(graph: Graph): EveryRun {
    const waysOf = (job: Name): readonly Way[] => {
      const history = this.#jobs.get(job);
      return history === undefined ? [] : this.#assembler.heldBy(history, this.#datasets).ways;
    };
    return new EveryRun(graph, waysOf, this.#datasets.idOf);
  }

  get names(): KnownNames {
    return {
      namesOf: (dataset) => this.#datasets.namesOf(dataset),
      historyOf: (job) => this.#jobs.get(job),
      records: this.state.records,
      jobs: this.state.histories,
    };
  }

  /** Goes up with each graph in which a dataset has another id or other names than before. */
  get renamings(): number {
    return this.#datasets.renamings;
  }

  /** The positions of the events that the graph would rest on, once its runs from before a time had expired. */
  basis(before: number): Set<number> {
    this.build();
    return positionsIn(this.state, before, (history) => this.#assembler.heldBy(history, this.#datasets));
  }

  /** Lets go of the runs and faults from before a time. */
  expire(before: number): void {
    const { histories, facetFaults } = this.state;
    for (const history of histories) history.expire(before, this.#listener);
    for (const day of facetFaults.byDay.keys())
      if ((day + 1) * DAY_MS <= before) facetFaults.byDay.delete(day);
    facetFaults.examples = facetFaults.examples.filter(({ day }) => facetFaults.byDay.has(day));
  }

  /** Gives the fault of a facet, if one has any. */
  #addDatasetEvent({ dataset, producer }: ValidEvent, stamp: Stamp): string | undefined {
    const { time } = stamp;
    const basis = { events: [stamp] };
    const sent = this.#listener.pool.copy(datasetStatementOf(dataset!));
    const fault = datasetFault(sent);
    const statement = normalizedDataset(fault === undefined ? sent : withFaultsMarked(sent));
    const names = this.#datasets.version;
    const record = this.#datasets.register(statement)[0]!;
    if (this.#datasets.version > names) this.#noteNaming(stamp, basis);
    this.#datasets.touched.add(record);
    const by = changeOf(statement);
    if (by === 'DROP' || by === 'TRUNCATE') {
      if (time > (record.removal?.time ?? Number.NEGATIVE_INFINITY)) record.removal = { time, by, basis };
      // Its tags must stay known: they tell what its copies hold.
      if (statement.tags === undefined) return fault;
    }
    if (time >= (record.declaration?.time ?? time)) record.declaration = { time, statement, basis };
    if (previousNameOf(statement) !== undefined) {
      const run = { runId: `renamed-${time}` };
      const job = { namespace: statement.namespace, name: `${statement.name} (rename)` };
      this.#addJobEvent({ eventType: 'COMPLETE', producer, job, run, outputs: [dataset!] }, stamp);
    } else if (sent.lineage !== undefined) this.#addOwnLineage(dataset!, producer, stamp);
    return fault;
  }

  #noteNaming({ origin }: Stamp, basis: Basis): void {
    if (origin !== undefined) this.state.namings.push(basis);
  }

  /** An edge needs a job, so a dataset that states its own sources, as a view can, gets one of its name. */
  #addOwnLineage(dataset: JsonObject & Name, producer: unknown, stamp: Stamp): void {
    const { namespace, name } = dataset;
    this.#addJobEvent({ producer, job: { namespace, name }, outputs: [dataset] }, stamp);
  }

  /** A faucet run carries a JobEvent's body for each view and partitioned table behind its source. */
  #addViews({ jobs }: JsonObject, producer: unknown, stamp: Stamp): void {
    for (const { job, inputs, outputs } of objectsOf(jobs)) {
      const event = { producer, job, inputs, outputs };
      if (job && eventFault(event) === undefined) this.#addJobEvent(event as ValidEvent, stamp);
    }
  }

  #newJob({ namespace, name }: Name): JobHistory {
    const { histories } = this.state;
    const history = new JobHistory(namespace, name, this.options.keepsEveryRun ?? false);
    histories.push(history);
    return this.#jobs.set(history, history);
  }

  #addJobEvent(event: ValidEvent, stamp: Stamp): string | undefined {
    const { run, inputs, producer } = event;
    const { time, origin } = stamp;
    const known = this.#jobs.get(event.job!);
    const history = known ?? this.#newJob(event.job!);
    const runFacets = objectOf(run?.facets);
    const datasetNames = this.#datasets.version;
    const { statement, fault } = history.share(statementOf(event), this.#listener);
    const parsed: ParsedEvent = {
      time,
      phase: phaseOf(event.eventType),
      statement,
      rowCounts: rowCountsOf(event),
      rowsCommitted: numberOf(objectOf(runFacets.faucet_run).rowsCommitted),
      error: errorIn(runFacets.errorMessage),
      details: detailsOf(event),
      origin,
    };
    const basis: Basis = run ? history.record(run.runId, parsed, this.#listener) : { events: [parsed] };
    if (run) noteChecks(history, parsed, event.eventType === 'COMPLETE', basis);
    else {
      history.declare(parsed);
      if (statement.job.jobType?.jobType === 'VIEW') noteView(history, parsed);
    }
    if (known === undefined || this.#datasets.version > datasetNames) this.#noteNaming(stamp, basis);
    const names = statement.job.faucet?.formerNames;
    if (Array.isArray(names) && time > (history.formerNames?.time ?? Number.NEGATIVE_INFINITY))
      history.formerNames = { time, names, basis };
    for (let at = 0; at < (inputs?.length ?? 0); at++)
      if (statement.inputs[at]!.lineage !== undefined)
        this.#addOwnLineage(inputs![at]!, producer, { time, origin: basis });
    if (runFacets.faucet_views !== undefined)
      this.#addViews(objectOf(runFacets.faucet_views), producer, { time, origin: basis });
    return fault ?? runFault(event);
  }
}
