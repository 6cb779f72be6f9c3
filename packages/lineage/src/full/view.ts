import { resolve } from 'node:path';
import type {
  Batch,
  FaucetError,
  FilesRead,
  Run,
  RunOutcome,
  Secrets,
  SinkDescription,
  SqlReading,
  StoredField,
} from '@faucet/core';
import { MASK } from '@faucet/core';
import { ownFacet, standardFacet } from '../events/facets.ts';
import { RunFields } from '../fields/run-fields.ts';
import type { Facet } from '../model/events.ts';
import { masked } from '../model/masked.ts';
import type { Report, RunView } from '../model/run-view.ts';
import type { LineageSettings } from '../settings/settings.ts';
import { BackgroundQuery } from './background-query.ts';
import type { CatalogQueue } from './catalog-queue.ts';
import { extractionErrors, fullDatasets, publicSql, sqlFacet } from './datasets.ts';
import { messageWithoutLiterals } from './discretion.ts';
import type { Evidence } from './evidence.ts';
import { deadLetterDataset } from './neighbours.ts';
import { type LoadTracer, queryOf, type SqlTracer, type Survey, survey } from './survey.ts';
import { viewJobsOf } from './views.ts';

/** How long the last event may wait for a catalog, by how the run ended. */
const GRACE_MS = { committed: 5000, failed: 5000, cancelled: 2000 } as const;

export interface FullServices {
  readonly secrets: Secrets;
  readonly loadTracer: LoadTracer;
  readonly queue: CatalogQueue;
  readonly codeLocation: Promise<Facet | undefined>;
  /** A run of each row so far, one that committed if any did, for the rows that have it as their parent. */
  readonly viewByRow: Map<string, FullView>;
}

/** Follows a run in full mode, and asks its systems what the batches cannot tell. */
export class FullView implements RunView {
  readonly #fields: RunFields;
  readonly #survey: BackgroundQuery<Survey> | undefined;
  readonly #relationSurveys = new Map<string, BackgroundQuery<Survey>>();
  readonly #target: BackgroundQuery<SinkDescription> | undefined;
  readonly #deadLetters: BackgroundQuery<SinkDescription> | undefined;
  readonly #parent: FullView | undefined;
  private concluding: Promise<void> | undefined;
  readonly #preparing: Promise<unknown>;
  #tracer: SqlTracer | undefined;
  #codeLocation: Facet | undefined;
  /** The last batch with no rows, and what was said to be stored of it. */
  #declaration: readonly [Batch, readonly StoredField[]] | undefined;
  #outcome: RunOutcome | undefined;
  #isQueued = false;

  constructor(
    private readonly run: Run,
    private readonly settings: LineageSettings,
    private readonly services: FullServices,
  ) {
    const [{ sql }, { describe }] = [run.source.dataset, run.sink.dataset];
    const { viewByRow } = services;
    const { row, deadLetterSink } = run;
    const { name: certainName, describe: describeDeadLetters } = deadLetterSink?.dataset ?? {};
    this.#deadLetters =
      certainName === undefined ? describeDeadLetters && new BackgroundQuery(describeDeadLetters) : undefined;
    this.#parent = row.parent && viewByRow.get(row.parent.rowId);
    if (!viewByRow.has(row.id)) viewByRow.set(row.id, this);
    this.#fields = new RunFields(settings.sample_records);
    this.#survey = sql && this.#surveyOf(sql);
    this.#target = describe && new BackgroundQuery(describe);
    this.#preparing = Promise.allSettled([
      services.codeLocation.then((facet) => (this.#codeLocation = facet)),
      queryOf(sql) && this.#loadTracer(),
    ]);
  }

  async #loadTracer(): Promise<SqlTracer> {
    this.#tracer = await this.services.loadTracer();
    return this.#tracer;
  }

  #surveyOf(sql: SqlReading): BackgroundQuery<Survey> {
    const loadTracer = (): Promise<SqlTracer> => this.#loadTracer();
    return new BackgroundQuery((signal) =>
      sql.withCatalog(signal, (catalog) => survey(sql, catalog, loadTracer)),
    );
  }

  /** The sources that the transforms read are known only once those are created. */
  #surveysOfRelations(isAfterRun: boolean): BackgroundQuery<Survey>[] {
    for (const { path, relation } of this.run.inputs) {
      const { sql, connects } = relation?.source.dataset ?? {};
      if (sql && (isAfterRun || connects !== 'afterRun') && !this.#relationSurveys.has(path))
        this.#relationSurveys.set(path, this.#surveyOf(sql));
    }
    return [...this.#relationSurveys.values()];
  }

  read(batch: Batch): void {
    this.#fields.read(batch);
  }

  transformed(batch: Batch): void {
    this.#fields.transformed(batch);
  }

  written(batch: Batch, stored: readonly StoredField[]): void {
    if (batch.rowCount === 0) {
      this.#declaration = [batch, stored];
      return;
    }
    // Both ends are open now, so asking cannot take a connection that the run needs.
    if (this.run.mirrorId === undefined) void this.#beginAsking();
    this.#fields.written(batch, stored);
  }

  /** A mirror's table is asked about only now, when no lock of the load is in the way. */
  committed(): void {
    if (this.#isQueued || this.run.mirrorId === undefined) return;
    this.#isQueued = true;
    void this.services.queue.add(() => this.#beginAsking());
  }

  #beginAsking(): Promise<unknown> {
    const { source, sink } = this.run;
    return Promise.all([
      source.dataset.connects !== 'afterRun' && this.#survey?.begin(),
      sink.dataset.connects !== 'afterRun' && this.#target?.begin(),
      ...this.#surveysOfRelations(false).map((each) => each.begin()),
    ]);
  }

  conclude(outcome: RunOutcome): Promise<void> {
    if (outcome.status === 'committed') this.services.viewByRow.set(this.run.row.id, this);
    const { queue } = this.services;
    const inTurn = async (): Promise<void> => {
      const began = performance.now();
      await this.#learnTheRest(outcome, queue.hasTimedOut ? 0 : graceMs);
      queue.hasTimedOut ||= performance.now() - began >= graceMs - 1;
    };
    const graceMs = GRACE_MS[outcome.status];
    this.concluding =
      this.run.mirrorId === undefined
        ? this.#learnTheRest(outcome, graceMs)
        : queue.add(inTurn).then(() => {});
    return this.concluding;
  }

  async #learnTheRest(outcome: RunOutcome, graceMs: number): Promise<void> {
    const isReshaped =
      outcome.status === 'committed' && Boolean(outcome.created || this.run.sink.destination?.replaces);
    const wasUnreachable =
      this.#fields.declared === undefined &&
      (outcome.status === 'cancelled' ||
        (outcome.status === 'failed' && outcome.error.code === 'CONNECTION_FAILED'));
    await Promise.all([
      wasUnreachable ? undefined : this.#survey?.conclude(graceMs),
      this.#target?.conclude(graceMs, isReshaped && this.run.sink.dataset.connects !== undefined),
      this.#deadLetters?.conclude(graceMs),
      ...this.#surveysOfRelations(true).map((each) => each.conclude(graceMs)),
      this.#parent?.concluding,
      this.#preparing,
    ]);
    this.#outcome = outcome;
  }

  abandon(): void {
    this.#survey?.abandon();
    this.#target?.abandon();
    for (const each of this.#relationSurveys.values()) each.abandon();
  }

  private evidence(): Evidence {
    const { run, settings } = this;
    const { secrets } = this.services;
    this.#applyDeclaration();
    const parent = this.#parent;
    return {
      flow: run,
      fields: this.#fields,
      survey: this.#survey?.answer,
      relationSurveys: new Map(Array.from(this.#relationSurveys, ([path, { answer }]) => [path, answer])),
      target: this.#target?.answer,
      parent: parent && fullDatasets(parent.evidence(), parent.settings).stored,
      tracer: this.#tracer,
      isFinal: this.#outcome !== undefined,
      aliases: masked(settings.namespace_aliases, secrets),
      secrets,
    };
  }

  report(rowsRead: number | undefined): Report {
    const { run } = this;
    const { secrets } = this.services;
    const evidence = this.evidence();
    const { inputs, counted, output, stored, gaps, warnings } = fullDatasets(evidence, this.settings);
    const { jobs, unknowns } = viewJobsOf(evidence, stored, this.settings);
    const errors = extractionErrors(gaps);
    const change = this.#outcome?.status === 'committed' ? this.#stateChange(this.#outcome) : undefined;
    const lifecycleStateChange =
      change && standardFacet('LifecycleStateChangeDatasetFacet', '1-0-1', { lifecycleStateChange: change });
    const { filesRead } = run.source.dataset;
    // A child's paths may hold values of its parent's record.
    const files = run.row.parent ? [] : listedFiles(filesRead, run.source.dataset.name, secrets);
    // The dataset may be that one file.
    const isWhole =
      files.length === 0 || (filesRead!.count === 1 && files[0]!.name === run.source.dataset.name);
    const subset = isWhole
      ? undefined
      : standardFacet('BaseSubsetDatasetFacet', '1-0-0', {
          inputCondition: { type: 'location', locations: files.map(({ name }) => name) },
        });
    const faucet_files = files.length === 0 ? undefined : ownFacet('faucet_files', { files });
    const inputStatistics = standardFacet('InputStatisticsInputDatasetFacet', '1-0-0', {
      rowCount: rowsRead,
      size: filesRead?.count ? filesRead.bytes : undefined,
      fileCount: subset && filesRead!.count,
    });
    return {
      deadLetters: deadLetterDataset(evidence, this.#deadLetters?.answer?.found, this.settings),
      inputs: inputs.map((input) =>
        input === counted && rowsRead !== undefined
          ? { ...input, inputFacets: { inputStatistics, subset, faucet_files } }
          : input,
      ),
      outputs:
        output === undefined ? [] : [{ ...output, facets: { ...output.facets, lifecycleStateChange } }],
      jobFacets: {
        sql: sqlFacet(queryOf(run.source.dataset.sql), this.#tracer, secrets),
        sourceCodeLocation: this.#codeLocation,
      },
      runFacets: {
        extractionError: errors && standardFacet('ExtractionErrorRunFacet', '1-1-2', errors),
        faucet_views: jobs.length > 0 ? ownFacet('faucet_views', { jobs }) : undefined,
      },
      // A failure has a message of its own, and explains what is missing.
      warnings: this.#outcome?.status === 'committed' ? [...warnings, ...unknowns] : [],
    };
  }

  messageOf(error: FaucetError): string {
    const { source, sink } = this.run;
    const query = queryOf(source.dataset.sql);
    const sql = query && this.#tracer && publicSql(query, this.#tracer, this.services.secrets);
    const tables = [query === undefined ? source.uri : undefined, sink.uri].map((uri) =>
      uri?.split('?').at(-1),
    );
    return messageWithoutLiterals(error, [sql, ...tables].join(' '));
  }

  /** With no row written, only a commit shows that the sink took the declared fields. Else it must be asked. */
  #applyDeclaration(): void {
    if (this.#declaration === undefined) return;
    const [batch, stored] = this.#declaration;
    const plan = this.#target?.answer?.found?.plan ?? this.run.sink.dataset.plan;
    if (this.#outcome?.status === 'committed') this.#fields.written(batch, stored);
    else if (plan !== undefined) this.#fields.written(batch, plan(batch.columns.map(({ field }) => field)));
  }

  #stateChange({
    created,
    copied,
  }: Extract<RunOutcome, { status: 'committed' }>): 'CREATE' | 'OVERWRITE' | undefined {
    if (created) return 'CREATE';
    // A mirror that only applies changes leaves the other rows as they were.
    const isWhole = this.run.mirrorId === undefined || copied;
    return isWhole && this.run.sink.destination?.replaces ? 'OVERWRITE' : undefined;
  }
}

/** The first files that a run read. Where a secret is part of their path, none. */
function listedFiles(
  files: FilesRead | undefined,
  dataset: string | undefined,
  secrets: Secrets,
): FilesRead['first'] {
  if (files === undefined || dataset?.includes(MASK)) return [];
  return files.first.map(({ name, ...rest }) => ({
    name: secrets.scrub(name.includes('://') ? name : resolve(name)),
    ...rest,
  }));
}
