import { isObject, type JsonObject, type ValidEvent } from '@faucet/graph';
import type { Scope } from '../access/access.ts';
import type { Verdict } from './judge.ts';

/** OpenLineage names a database or a store by a URI, or by one of these words. */
const DATA_SOURCE = /:|^(bigquery|file|pubsub)$/;

const objectsIn = (list: unknown): JsonObject[] => (Array.isArray(list) ? list.filter(isObject) : []);
const facetOf = (holder: JsonObject | null | undefined, name: string): unknown =>
  isObject(holder?.facets) ? holder.facets[name] : undefined;

/** The graph also makes a job of each view in `faucet_views`, and of each input that states its own lineage. */
function impliedJobs({ run, inputs }: JsonObject, depth = 0): unknown[] {
  const views = isObject(run) && depth === 0 ? facetOf(run, 'faucet_views') : undefined;
  return [
    ...objectsIn(inputs).filter((input) => facetOf(input, 'lineage') !== undefined),
    ...objectsIn(isObject(views) && views.jobs).flatMap((view) => [view.job, ...impliedJobs(view, 1)]),
  ];
}

/** A namespace that the event writes to, and the scope lacks. Any writer may describe the views of a database. */
export function namespaceOutside(scope: Scope, { namespace, accepted }: Verdict): string | undefined {
  if (scope.isAll) return undefined;
  if (namespace !== undefined && !scope.has(namespace)) return namespace;
  return objectsIn(accepted && impliedJobs(accepted.event as ValidEvent))
    .map((job) => job.namespace)
    .find((each): each is string => typeof each === 'string' && !DATA_SOURCE.test(each) && !scope.has(each));
}
