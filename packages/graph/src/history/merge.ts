import type { Name } from '../model/model.ts';
import { NameMap } from '../model/name-map.ts';
import {
  type DatasetStatement,
  type JobFacets,
  overlay,
  type Side,
  type Statement,
} from '../sources/statement.ts';
import type { ParsedEvent } from './run-record.ts';

/** What the events of one run, or the static events of one time, say together. */
export interface Merged extends Statement {
  readonly time: number;
}

const FEW = 8;

/** Whether a list has no repeats, and names the datasets of the other in the same order. */
function hasSameNames(a: readonly Name[], b: readonly Name[]): boolean {
  const isAt = ({ namespace, name }: Name, at: number): boolean =>
    b.findIndex((each) => each.name === name && each.namespace === namespace) === at;
  return a.length === b.length && a.every(isAt);
}

export function mergedDatasets(events: readonly ParsedEvent[], side: Side): DatasetStatement[] {
  const latest = events.at(-1)?.statement[side] ?? [];
  if (latest.length <= FEW && events.every(({ statement }) => hasSameNames(statement[side], latest)))
    return latest.map(
      (_, at) =>
        events.reduce<DatasetStatement | undefined>(
          (known, { statement }) => overlay(known, statement[side][at]!),
          undefined,
        )!,
    );
  const merged = new NameMap<DatasetStatement>();
  const order: Name[] = [];
  for (const { statement } of events) {
    for (const dataset of statement[side]) {
      const known = merged.get(dataset);
      if (known === undefined) order.push(dataset);
      merged.set(dataset, overlay(known, dataset));
    }
  }
  return order.map((name) => merged.get(name)!);
}

export function jobFacetsOf(events: readonly ParsedEvent[]): JobFacets {
  return events.reduce<JobFacets>((facets, { statement }) => overlay(facets, statement.job), {});
}

export function merged(events: readonly ParsedEvent[]): Merged {
  return {
    time: events.at(-1)?.time ?? 0,
    job: jobFacetsOf(events),
    inputs: mergedDatasets(events, 'inputs'),
    outputs: mergedDatasets(events, 'outputs'),
  };
}

export function areSame(a: readonly Statement[], b: readonly ParsedEvent[]): boolean {
  return a.length === b.length && a.every((statement, at) => statement === b[at]!.statement);
}
