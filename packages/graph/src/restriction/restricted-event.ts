// An event is written anew from what the graph reads of it. Any other facet might name anything.

import { groupBy } from '../model/collections.ts';
import type { Name } from '../model/model.ts';
import { isRestricted, RESTRICTED } from '../model/names.ts';
import { hasBrokenLineage, withFaultsMarked } from '../sources/facet-schemas.ts';
import {
  type ColumnUse,
  checksIn,
  columnUsesIn,
  gapsIn,
  ownersIn,
  patternsIn,
  tracedColumnsIn,
} from '../sources/facets.ts';
import { type JsonObject, objectOf, objectsOf, textOf } from '../sources/json.ts';
import { changeOf } from '../sources/lifecycle.ts';
import { normalized, normalizedDataset, previousNameOf } from '../sources/normalize.ts';
import {
  type DatasetStatement,
  datasetStatementOf,
  eventFault,
  isFaucet,
  isName,
  type JobFacets,
  statementOf,
  type ValidEvent,
} from '../sources/statement.ts';
import { type Disguise, RESTRICTED_GAP } from './disguise.ts';

interface View {
  readonly disguise: Disguise;
  /** Whether the job's free text may be shown. */
  readonly isOpen: boolean;
}

function ownershipOf(ownership: JsonObject | undefined): JsonObject | undefined {
  return ownership && { owners: ownersIn(ownership).map(({ name, role }) => ({ name, type: role })) };
}

/** As a `lineage` facet. With no column of a restricted dataset in it, the edges of that dataset are unknown. */
function lineageOf(dataset: DatasetStatement, { disguise, isOpen }: View): JsonObject {
  const entry = (name: Name): JsonObject => ({ type: 'DATASET', ...disguise.dataset(name) });
  const isShown = (name: Name): boolean => !isRestricted(disguise.dataset(name));
  const isTraced = isShown(dataset) && !hasBrokenLineage(dataset);
  const all = columnUsesIn(dataset.columnLineage);
  const uses = groupBy(isTraced ? all.filter(({ from }) => isShown(from)) : [], ({ toColumn }) => toColumn);
  const inputsOf = (column: string | undefined): JsonObject[] =>
    (uses.get(column) ?? []).map(({ from, fromColumn, kind, subtypes, masked, description }: ColumnUse) => ({
      ...entry(from),
      field: fromColumn,
      transformations: (subtypes.length > 0 ? subtypes : [undefined]).map((subtype) => ({
        type: kind.toUpperCase(),
        subtype,
        masking: masked,
        description: disguise.text(description, isOpen),
      })),
    }));
  const untraced = all.filter(({ from }) => !isTraced || !isShown(from)).map(({ from }) => entry(from));
  // A job among the inputs stands for all that the job reads.
  const feeds =
    dataset.feeds !== undefined && !hasBrokenLineage(dataset) ? dataset.feeds.map(entry) : [{ type: 'JOB' }];
  const columns = isTraced ? tracedColumnsIn(dataset.columnLineage) : [];
  return {
    inputs: [...inputsOf(undefined), ...uniqueEntries([...feeds, ...untraced])],
    fields: Object.fromEntries(columns.map((column) => [column, { inputs: inputsOf(column) }])),
  };
}

function uniqueEntries(entries: readonly JsonObject[]): JsonObject[] {
  return [...new Map(entries.map((each) => [JSON.stringify(each), each])).values()];
}

function datasetOf(dataset: DatasetStatement, sent: JsonObject, hasLineage: boolean, view: View): JsonObject {
  const { disguise, isOpen } = view;
  const name = disguise.dataset(dataset);
  const [change, previous] = [changeOf(dataset), previousNameOf(dataset)];
  const [read, written] = [objectOf(sent.inputFacets), objectOf(sent.outputFacets)];
  const statistics = objectOf(written.outputStatistics ?? objectOf(sent.facets).outputStatistics);
  const facets = {
    ownership: ownershipOf(dataset.ownership),
    lineage: hasLineage ? lineageOf(dataset, view) : undefined,
    lifecycleStateChange: change && {
      lifecycleStateChange: change,
      previousIdentifier: previous && disguise.dataset(previous),
    },
    faucet_freshness: dataset.freshness && { maxAgeSecs: dataset.freshness.maxAgeSecs },
  };
  if (isRestricted(name)) {
    const outputFacets = {
      outputStatistics: statistics.rowCount === 0 ? { rowCount: 0 } : undefined,
      // To overwrite one file of a series leaves the others.
      subset: dataset.isSubset || (dataset.name.includes('*') && change === 'OVERWRITE') ? {} : undefined,
    };
    return { ...name, facets: { ...facets, schema: dataset.schema && {} }, outputFacets };
  }
  const assertions = checksIn(dataset.assertions).map((check) => ({
    ...check,
    ...disguise.check(check, isOpen),
  }));
  const identifiers = disguise.aliasesOf(dataset).map((alias) => ({ ...alias, type: 'TABLE' }));
  return {
    ...name,
    facets: {
      ...facets,
      schema: dataset.schema,
      documentation: dataset.documentation,
      tags: dataset.tags,
      symlinks: identifiers.length > 0 ? { identifiers } : undefined,
      dataQualityAssertions: dataset.assertions && { assertions },
    },
    inputFacets: {
      inputStatistics: read.inputStatistics,
      subset: read.subset,
      faucet_files: read.faucet_files,
    },
    outputFacets: { outputStatistics: statistics, subset: written.subset },
  };
}

function jobOf(sent: JsonObject & Name, job: JobFacets, { disguise, isOpen }: View): JsonObject {
  const name = disguise.job(sent);
  const isShown = !isRestricted(name);
  const { pipeline, formerNames, mayExchangeWith, storesNothing, maxStalenessSecs } = objectOf(job.faucet);
  const patterns = patternsIn(mayExchangeWith);
  const jobType = {
    processingType: job.jobType?.processingType === 'STREAMING' ? 'STREAMING' : 'BATCH',
    jobType: job.jobType?.jobType === 'VIEW' ? 'VIEW' : undefined,
    integration: isShown || isFaucet(job) ? job.engine : RESTRICTED,
  };
  const facets = {
    ownership: ownershipOf(job.ownership),
    tags: isShown ? job.tags : undefined,
    jobType: job.jobType && { ...jobType, integration: jobType.integration ?? RESTRICTED },
    sourceCodeLocation: isShown ? objectOf(sent.facets).sourceCodeLocation : undefined,
    sql: disguise.text(job.sql, isOpen) ? { query: job.sql } : undefined,
    documentation: disguise.text(job.description, isOpen) ? { description: job.description } : undefined,
    faucet_job: job.faucet && {
      pipeline: isShown ? pipeline : undefined,
      formerNames: Array.isArray(formerNames)
        ? formerNames.map(
            (each) => disguise.job({ namespace: sent.namespace, name: textOf(each) ?? '' }).name,
          )
        : undefined,
      mayExchangeWith: patterns && disguise.patterns(patterns),
      storesNothing,
      maxStalenessSecs,
    },
    faucet_extractionError: job.extraction && {
      failedTasks: 0,
      errors: gapsIn(job.extraction).map(({ reason, hidesInputs }) => ({
        errorMessage: disguise.text(reason, isOpen) ?? RESTRICTED_GAP,
        task: hidesInputs ? undefined : 'transforms',
      })),
    },
  };
  return { ...name, facets };
}

function runOf({ run, job }: ValidEvent, engine: string | undefined, { disguise, isOpen }: View): JsonObject {
  const isShown = disguise.has(job!.namespace);
  const facets = objectOf(run!.facets);
  const parent = objectOf(facets.parent ?? facets.parentRun);
  const parentId = textOf(objectOf(parent.run).runId);
  const message = textOf(objectOf(facets.errorMessage).message);
  const { rowsCommitted } = objectOf(facets.faucet_run);
  const { id, shard } = objectOf(facets.faucet_execution);
  return {
    runId: isShown ? run!.runId : disguise.run(run!.runId),
    facets: {
      processing_engine: { name: isShown || isFaucet({ engine }) ? engine : RESTRICTED },
      errorMessage: message && {
        message: disguise.text(message, isOpen) ?? RESTRICTED,
        programmingLanguage: '',
      },
      nominalTime: isShown ? facets.nominalTime : undefined,
      parent:
        isShown && isName(parent.job) && parentId !== undefined
          ? {
              job: disguise.job(parent.job),
              run: { runId: disguise.has(parent.job.namespace) ? parentId : disguise.run(parentId) },
            }
          : undefined,
      faucet_run: { rowsCommitted: isShown || !rowsCommitted ? rowsCommitted : 1 },
      faucet_execution: typeof id === 'string' ? { id: disguise.run(id), shard } : undefined,
      faucet_views: facets.faucet_views && {
        jobs: objectsOf(objectOf(facets.faucet_views).jobs)
          .filter(({ job }) => job)
          .map(({ job, inputs, outputs }) => restrictedEvent({ job, inputs, outputs }, disguise)),
      },
    },
  };
}

/** An event as a reader of some namespaces sees it. One that is not valid stays so, and says nothing. */
export function restrictedEvent(given: JsonObject, disguise: Disguise): JsonObject {
  if (eventFault(given) !== undefined) return {};
  const event = given as ValidEvent;
  const { eventType, eventTime, job, run } = event;
  const producer = disguise.has((job ?? event.dataset!).namespace) ? event.producer : RESTRICTED;
  if (!job) {
    const sent = withFaultsMarked(datasetStatementOf(event.dataset!));
    const view = { disguise, isOpen: disguise.isOpen(sent) };
    return {
      eventTime,
      producer,
      dataset: datasetOf(normalizedDataset(sent), event.dataset!, sent.lineage !== undefined, view),
    };
  }
  const view = { disguise, isOpen: disguise.isOpen(job) };
  const sent = statementOf(event);
  const statement = normalized({
    job: sent.job,
    inputs: sent.inputs.map(withFaultsMarked),
    outputs: sent.outputs.map(withFaultsMarked),
  });
  // A source that only column lineage names would be lost with its columns.
  const sources = statement.outputs.flatMap((output) =>
    columnUsesIn(output.columnLineage)
      .map(({ from }) => disguise.dataset(from))
      .filter(
        (from) => isRestricted(from) || isRestricted(disguise.dataset(output)) || hasBrokenLineage(output),
      ),
  );
  const inputs = statement.inputs.map((input, at) =>
    datasetOf(input, objectOf(event.inputs?.[at]), sent.inputs[at]?.lineage !== undefined, view),
  );
  return {
    eventType,
    eventTime,
    producer,
    run: run ? runOf(event, sent.job.engine, view) : undefined,
    job: jobOf(job, statement.job, view),
    inputs: [...inputs, ...uniqueEntries(sources as unknown as JsonObject[])],
    outputs: statement.outputs.map((output, at) =>
      datasetOf(output, objectOf(event.outputs?.[at]), output.columnLineage !== undefined, view),
    ),
  };
}
