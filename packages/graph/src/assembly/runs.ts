import type { IdOf } from '../history/dataset-registry.ts';
import { areSame, merged } from '../history/merge.ts';
import { type RunRecord, START } from '../history/run-record.ts';
import type { RunSource } from '../model/lazy-runs.ts';
import type { Run, RunDataset, RunLineage } from '../model/model.ts';
import { timeText } from '../model/time.ts';
import type { EventDetails } from '../sources/details.ts';
import { checksIn, gapsIn } from '../sources/facets.ts';
import { changeOf, empties } from '../sources/lifecycle.ts';
import { overlay, type Side, type Statement, slotOf } from '../sources/statement.ts';
import { edgesOf } from './edges.ts';

export function detailsOfRun({ events }: RunRecord): EventDetails {
  return events.reduce<EventDetails>((all, { details }) => (details ? overlay(all, details) : all), {});
}

function runDatasets({ events }: RunRecord, side: Side, idOf: IdOf): RunDataset[] {
  const datasets = new Map<string, RunDataset>();
  for (const { statement, rowCounts, details } of events) {
    for (const [at, each] of statement[side].entries()) {
      const [dataset, slot] = [idOf(each), slotOf(statement, side, at)];
      const told: RunDataset = {
        dataset,
        rows: rowCounts?.[slot],
        ...details?.extents?.[slot],
        change: side === 'outputs' ? changeOf(each) : undefined,
        emptied: (side === 'outputs' && empties(each)) || undefined,
        checks: each.assertions && checksIn(each.assertions),
      };
      datasets.set(dataset, overlay(datasets.get(dataset), told));
    }
  }
  return [...datasets.values()];
}

export function runOf(record: RunRecord, idOf: IdOf): Run {
  const { id, state, outcome, events } = record;
  const { parent, nominalTime, code } = detailsOfRun(record);
  const gaps = gapsIn(events.findLast(({ statement }) => statement.job.extraction)?.statement.job.extraction);
  return {
    id,
    state,
    startedAt: timeText(events.find(({ phase }) => phase === START)?.time),
    at: timeText(outcome.time)!,
    error: events.findLast(({ error }) => error !== undefined)?.error,
    rowsCommitted: outcome.rowsCommitted,
    parent,
    nominalTime,
    code,
    gaps: gaps.length === 0 ? undefined : gaps.map(({ reason }) => reason),
    inputs: runDatasets(record, 'inputs', idOf),
    outputs: runDatasets(record, 'outputs', idOf),
  };
}

/** The runs of one job, from records with the latest first. */
export class RecordedRuns implements RunSource {
  constructor(
    private readonly job: string,
    private readonly records: readonly RunRecord[],
    private readonly idOf: IdOf,
    private readonly hasLineage: boolean,
  ) {}

  lastRun(): Run | undefined {
    return this.records[0] && runOf(this.records[0], this.idOf);
  }

  runs(): Run[] {
    const { job, records, idOf } = this;
    return this.hasLineage ? runsWithLineage(job, records, idOf) : records.map((each) => runOf(each, idOf));
  }

  outputs(): string[] {
    const statements = new Set<Statement>();
    for (const { events } of this.records) for (const { statement } of events) statements.add(statement);
    const ids = new Set<string>();
    for (const { outputs } of statements) for (const each of outputs) ids.add(this.idOf(each));
    return [...ids];
  }
}

/** Each run with its own edges. Neighbours that said the same share them. */
export function runsWithLineage(job: string, records: readonly RunRecord[], idOf: IdOf): Run[] {
  let statements: Statement[] = [];
  let lineage: RunLineage | undefined;
  return records.map((record) => {
    if (!areSame(statements, record.events)) {
      const all = merged(record.events);
      const { datasetEdges, columnEdges } = edgesOf(job, all, idOf);
      statements = record.events.map(({ statement }) => statement);
      lineage = { sql: all.job.sql, datasetEdges, columnEdges };
    }
    return { ...runOf(record, idOf), lineage };
  });
}
