import { Refusal } from './acceptance.ts';
import { columnGraph, lineageGraph } from './graphs.ts';
import { keyOf } from './store.ts';
import { datasetView, jobView, namespaceView, runView } from './views.ts';

function count(query, name, fallback) {
  const given = query.get(name) ?? String(fallback);
  if (!/^\d+$/.test(given)) throw new Refusal(400, `query param ${name} must be a number, 0 or more`);
  return Number(given);
}

function choice(query, name, choices, fallback) {
  const given = query.get(name)?.toLowerCase() ?? fallback;
  if (!choices.includes(given)) throw new Refusal(400, `query param ${name} must be one of ${choices}`);
  return given;
}

function page(items, query) {
  const offset = count(query, 'offset', 0);
  return items.slice(offset, offset + count(query, 'limit', 100));
}

/** Jobs have no stable order: pages repeat some and miss others. */
const unstable = (items, query) => (count(query, 'offset', 0) > 0 ? items.toReversed() : items);

const counted = (key, items, query) => ({ [key]: page(items, query), totalCount: items.length });
const byName = (a, b) => (a.name < b.name ? -1 : 1);

function find(map, key) {
  if (!map.has(key)) throw new Refusal(404, `${key} not found.`);
  return map.get(key);
}

/** A symlinked dataset is listed under each of its names. */
function within(store, map, namespace) {
  find(store.namespaces, namespace);
  return Array.from(map, ([key, stored]) => [...JSON.parse(key), stored])
    .filter(([keyNamespace]) => keyNamespace === namespace)
    .map(([, name, stored]) => ({ name, stored }))
    .sort(byName);
}

function datasetNamed(store, namespace, name) {
  const view = datasetView(find(store.datasets, keyOf(namespace, name)), store.columnEdges);
  return { ...view, id: { namespace, name }, namespace, name };
}

function events(store, query) {
  const timeOf = (event) => Date.parse(event.eventTime);
  const [after, before] = [query.get('after') ?? '1970-01-01', query.get('before') ?? '2030-01-01'].map(
    Date.parse,
  );
  if (Number.isNaN(after + before)) throw new Refusal(400, 'query params before and after must be times');
  const sign = choice(query, 'sortDirection', ['asc', 'desc'], 'desc') === 'asc' ? 1 : -1;
  const chosen = store.events.filter((event) => timeOf(event) >= after && timeOf(event) < before);
  // Static events are counted, and not listed.
  const listed = chosen.filter(({ run }) => run).sort((a, b) => sign * (timeOf(a) - timeOf(b)));
  return { events: page(listed, query), totalCount: chosen.length };
}

function search(store, query) {
  const text = query.get('q')?.trim().toLowerCase();
  if (!text) throw new Refusal(400, 'query param q must not be blank');
  const matches = (type, map) =>
    [...new Set(map.values())]
      .filter(({ name }) => name.toLowerCase().includes(text))
      .map(({ name, namespace, updatedAt }) => ({
        type,
        name,
        updatedAt,
        namespace,
        nodeId: `${type.toLowerCase()}:${namespace}:${name}`,
      }));
  const all = [...matches('DATASET', store.datasets), ...matches('JOB', store.jobs)].sort(byName);
  const results = all.slice(0, count(query, 'limit', 10));
  return { totalCount: results.length, results };
}

/** By path under /api/v1. Each `*` is one URL-encoded part, given to the handler after the query. */
const ROUTES = {
  lineage: (store, query) => lineageGraph(store, query.get('nodeId'), count(query, 'depth', 20)),
  'column-lineage': (store, query) =>
    columnGraph(
      store,
      query.get('nodeId'),
      count(query, 'depth', 20),
      query.get('withDownstream') === 'true',
    ),
  'events/lineage': events,
  search,
  namespaces: (store, query) => ({
    namespaces: page([...store.namespaces.values()].sort(byName), query).map(namespaceView),
  }),
  'namespaces/*': (store, _, namespace) => namespaceView(find(store.namespaces, namespace)),
  'namespaces/*/jobs': (store, query, namespace) =>
    counted(
      'jobs',
      unstable(within(store, store.jobs, namespace), query).map(({ stored }) => jobView(stored)),
      query,
    ),
  'namespaces/*/jobs/*': (store, _, namespace, name) => jobView(find(store.jobs, keyOf(namespace, name))),
  'namespaces/*/jobs/*/runs'(store, query, namespace, name) {
    const job = find(store.jobs, keyOf(namespace, name));
    const runs = [...store.runs.values()].filter((run) => run.job === job).reverse();
    return counted('runs', runs.map(runView), query);
  },
  'namespaces/*/datasets'(store, query, namespace) {
    const names = within(store, store.datasets, namespace);
    return counted(
      'datasets',
      names.map(({ name }) => datasetNamed(store, namespace, name)),
      query,
    );
  },
  'namespaces/*/datasets/*': (store, _, namespace, name) => datasetNamed(store, namespace, name),
  'jobs/runs/*': (store, _, id) => runView(find(store.runs, id)),
  'jobs/runs/*/facets'(store, query, runId) {
    const run = find(store.runs, runId);
    return { runId, facets: choice(query, 'type', ['run', 'job']) === 'run' ? run.facets : run.jobFacets };
  },
};

export function answerGet(store, { pathname, searchParams }) {
  for (const [pattern, handle] of Object.entries(ROUTES)) {
    const match = new RegExp(`^/api/v1/${pattern.replaceAll('*', '([^/]+)')}/?$`).exec(pathname);
    if (match) return handle(store, searchParams, ...match.slice(1).map(decodeURIComponent));
  }
  throw new Refusal(404, 'HTTP 404 Not Found');
}
