// Where the values of some columns are now, by today's edges and by those of every earlier run.

import { addTo, byId, groupBy } from '../model/collections.ts';
import type { Dataset, EarlierEdge, Graph, Owner, Transfer } from '../model/model.ts';
import { isRestricted, isRestrictedId } from '../model/names.ts';
import { mayRead, namespacesIn, transfersAt, unseenTransfers } from '../model/transfers.ts';
import { ownersOf, writersIn } from './staleness.ts';
import { type Place, placeKey } from './steps.ts';
import { type UnreportedRoute, unreportedRoutes } from './unreported.ts';

/** The most exposed first. `unknown`: it may be in the clear. */
const EXPOSURES = ['clear', 'unknown', 'masked'] as const;
const [CLEAR, UNKNOWN, MASKED] = [0, 1, 2];

/**
 * Why a place may be in the clear. `no-lineage`: a job reports no column lineage, or not all of it.
 * `unknown-inputs`: a job may read datasets that it does not name. `earlier-run`: its rows may still be there.
 * `same-files`: two names, one of them a pattern or a folder, may stand for the same file. `same-table`: two
 * names may be one dataset, as on two hosts. `side-effect`: a trigger, a rule or a foreign table may move it.
 * `restricted`: the way goes through a dataset that the reader may not see.
 */
export type Doubt = 'no-lineage' | 'restricted' | 'unknown-inputs' | 'earlier-run' | UnreportedRoute['doubt'];

export interface ExposedPlace extends Place {
  /** That of the most exposed path. */
  readonly exposure: (typeof EXPOSURES)[number];
  /** The first doubt on that path, if the exposure is `unknown`. */
  readonly doubt?: Doubt;
  /** The path has a step that only earlier runs took, and no overwrite has followed. */
  readonly earlier?: true;
  /** The last step of that path; absent where the value starts. It has no job between two names of a file. */
  readonly via?: { readonly job?: string; readonly from: Place };
  /** For a column where the value starts: the view's column that was asked about, and is plainly this one. */
  readonly behind?: Place;
  /** The dataset's own, and those of the jobs that write it. */
  readonly owners: readonly Owner[];
}

export interface Exposure {
  readonly places: readonly ExposedPlace[];
  /** Jobs that may read it in the clear, and report no output. */
  readonly readers: readonly {
    readonly job: string;
    readonly from: Place;
    readonly owners: readonly Owner[];
  }[];
  /** Datasets that had it, and have since been dropped, truncated, renamed or overwritten without it. */
  readonly removed: readonly { readonly dataset: string; readonly by: string; readonly at: string }[];
  /** How many datasets the reader may not see, if any. Values may also go between them in ways that do not show. */
  readonly restricted?: number;
}

type Route = Omit<Transfer, 'job'> &
  Partial<Pick<EarlierEdge, 'job' | 'firstAt' | 'lastAt' | 'emptiedAt'>> & { readonly doubt?: Doubt };

interface Arrival extends Pick<ExposedPlace, 'doubt' | 'earlier' | 'via' | 'behind'> {
  readonly place: Place;
  readonly level: number;
  /** When the values left the place again. Infinite while they are there. */
  readonly until: number;
}

const timeOr = (time: string | undefined, otherwise: number): number => (time ? Date.parse(time) : otherwise);

class Routes {
  readonly datasets: ReadonlyMap<string, Dataset>;
  readonly #today = new Map<string, Route[]>();
  /** Those along no edge of today. */
  readonly #from: ReadonlyMap<string | undefined, Route[]>;
  readonly #unreported: (from: string) => Route[];
  readonly #views: ReadonlySet<string | undefined>;

  constructor(private readonly graph: Graph) {
    this.#views = new Set(graph.jobs.filter(({ storesNothing }) => storesNothing).map(({ id }) => id));
    this.datasets = byId(graph.datasets);
    this.#unreported = unreportedRoutes(graph);
    this.#from = groupBy<Route, string | undefined>(
      [...unseenTransfers(graph), ...(graph.earlierEdges ?? [])],
      ({ from }) => from,
    );
  }

  /** A nested field also goes wherever the column around it does, and that wherever its fields do. */
  from({ dataset: id, column }: Place): Route[] {
    const dataset = this.datasets.get(id)!;
    const isAround = (outer: string, inner: string): boolean =>
      inner.startsWith(`${outer}.`) && dataset.columns.some(({ name, parent }) => name === inner && parent);
    const carries = ({ fromColumn }: Route): boolean =>
      column === undefined ||
      fromColumn === undefined ||
      fromColumn === column ||
      isAround(column, fromColumn) ||
      isAround(fromColumn, column);
    const unseen = this.#from
      .get(undefined)
      ?.filter((each) => each.to !== id && mayRead(each, namespacesIn(dataset)));
    const today = this.#today.get(id) ?? this.#today.set(id, transfersAt(this.graph, 'from', id)).get(id)!;
    const reported = [...today, ...(this.#from.get(id) ?? [])].filter(carries);
    return [...reported, ...this.#unreported(id), ...(unseen ?? [])];
  }

  /** Undefined if the values had left before the route was first taken. */
  after({ place, level, until, doubt, earlier }: Arrival, route: Route): Arrival | undefined {
    const target = this.datasets.get(route.to)!;
    if (timeOr(route.firstAt ?? target.firstSeenAt, Number.NEGATIVE_INFINITY) > until) return undefined;
    const lastCarried = Math.min(until, timeOr(route.lastAt, Infinity));
    const emptied = [route.emptiedAt, target.emptiedAt].map((time) => timeOr(time, Infinity));
    const shownUntil = this.#views.has(route.job) ? until : Infinity;
    const own = doubtOf(route);
    return {
      place: { dataset: route.to, column: route.kind === 'renamed' ? place.column : route.toColumn },
      level: Math.max(level, route.kind === 'masked' ? MASKED : own === undefined ? CLEAR : UNKNOWN),
      until: Math.min(shownUntil, this.removedAt(route.to), ...emptied.filter((time) => time > lastCarried)),
      doubt: doubt ?? own,
      earlier: earlier || route.lastAt !== undefined || undefined,
      via: { job: route.job, from: place },
    };
  }

  removedAt(dataset: string): number {
    return timeOr(this.datasets.get(dataset)!.removed?.at, Infinity);
  }
}

function doubtOf({ doubt, from, to, kind, lastAt }: Route): Doubt | undefined {
  if (doubt !== undefined) return doubt;
  if (from === undefined) return 'unknown-inputs';
  if (isRestrictedId(from) || isRestrictedId(to)) return 'restricted';
  if (kind === 'unknown') return 'no-lineage';
  return lastAt === undefined || kind === 'renamed' ? undefined : 'earlier-run';
}

/** Each place's arrivals, but for those that another outdoes both in exposure and in how long it lasts. */
function spreadFrom(starts: readonly Arrival[], routes: Routes): Map<string, Arrival[]> {
  const arrivals = new Map<string, Arrival[]>();
  const queues = groupBy(starts, ({ level }) => level);
  for (const level of [CLEAR, UNKNOWN, MASKED]) {
    for (const arrival of queues.get(level) ?? []) {
      const key = placeKey(arrival.place);
      const known = arrivals.get(key)?.find(({ until }) => until >= arrival.until);
      if (known !== undefined) {
        // Tags travel along edges, so many a start is itself reached from another.
        const isOrigin =
          known.via === undefined &&
          known.behind === undefined &&
          known.level === level &&
          arrival.via?.job !== undefined;
        if (isOrigin && placeKey(arrival.via!.from) !== key) Object.assign(known, { via: arrival.via });
        continue;
      }
      addTo(arrivals, key, arrival);
      for (const route of routes.from(arrival.place)) {
        // Two files of one series are not each other.
        if (route.job === undefined && arrival.via !== undefined && arrival.via.job === undefined) continue;
        const next = routes.after(arrival, route);
        if (next !== undefined) addTo(queues, next.level, next);
      }
    }
  }
  return arrivals;
}

function byExposure(a: ExposedPlace, b: ExposedPlace): number {
  const order = ({ exposure, via }: ExposedPlace): number => EXPOSURES.indexOf(exposure) * 2 + (via ? 1 : 0);
  return order(a) - order(b);
}

interface Start extends Place, Pick<ExposedPlace, 'behind'> {
  readonly isMasked?: boolean;
}

/** These places, and the columns that views show unchanged as one of them. The values are really there. */
export function withColumnsBehind({ jobs, columnEdges }: Graph, places: readonly Place[]): Start[] {
  const views = new Set(jobs.filter(({ isView }) => isView).map(({ id }) => id));
  const shown = groupBy(
    columnEdges.filter(
      ({ job, kind, subtypes }) => views.has(job) && kind === 'direct' && subtypes.includes('IDENTITY'),
    ),
    ({ to }) => to,
  );
  const starts = new Map(places.map((place): [string, Start] => [placeKey(place), place]));
  for (const { behind, ...view } of starts.values()) {
    for (const { from, fromColumn, toColumn } of shown.get(view.dataset) ?? []) {
      const place = { dataset: from, column: fromColumn };
      if (toColumn === (view.column ?? toColumn) && !starts.has(placeKey(place)))
        starts.set(placeKey(place), { ...place, behind: behind ?? view });
    }
  }
  return [...starts.values()];
}

/** Every place that holds, or may hold, the values of these places. */
export function exposure(graph: Graph, starts: readonly Start[]): Exposure {
  const routes = new Routes(graph);
  const unmaskedInto = groupBy(
    graph.earlierEdges?.filter(({ kind }) => kind !== 'masked') ?? [],
    ({ to }) => to,
  );
  const firstArrivals = starts.flatMap(({ isMasked, behind, ...place }): Arrival[] => {
    const until = routes.removedAt(place.dataset);
    if (isRestrictedId(place.dataset)) return [{ place, level: UNKNOWN, until, doubt: 'restricted' }];
    if (!isMasked) return [{ place, level: CLEAR, until, behind }];
    const before = (unmaskedInto.get(place.dataset) ?? [])
      .filter(({ toColumn = place.column }) => toColumn === place.column)
      .map(
        ({ job, from, fromColumn, emptiedAt }): Arrival => ({
          place,
          level: UNKNOWN,
          until: timeOr(emptiedAt, until),
          doubt: 'earlier-run',
          earlier: true,
          via: from === undefined ? undefined : { job, from: { dataset: from, column: fromColumn } },
        }),
      );
    return [{ place, level: MASKED, until, behind }, ...before];
  });
  const arrivals = spreadFrom(firstArrivals, routes);
  const writersOf = writersIn(graph);
  const all = [...arrivals.values()];
  const places = all
    .flatMap((ofPlace) => ofPlace.find(({ until }) => until === Infinity) ?? [])
    .map(
      ({ place, level, doubt, earlier, via, behind }): ExposedPlace => ({
        ...place,
        exposure: EXPOSURES[level]!,
        doubt: level === UNKNOWN ? doubt : undefined,
        earlier,
        via,
        behind,
        owners: ownersOf(routes.datasets.get(place.dataset)!, writersOf(place.dataset)),
      }),
    );
  const holding = new Set(places.map(({ dataset }) => dataset));
  const gone = groupBy(all.flat(), ({ place }) => place.dataset);
  const readersOf = groupBy(
    graph.jobs
      .filter(({ outputs }) => outputs.length === 0)
      .flatMap((job) => job.inputs.map((id) => ({ id, job }))),
    ({ id }) => id,
  );
  return {
    places: places.sort(byExposure),
    readers: places
      .filter((place) => place.exposure !== 'masked')
      .flatMap(({ dataset, column, via }) =>
        (readersOf.get(dataset) ?? [])
          .filter(({ job }) => job.id !== via?.job)
          .map(({ job }) => ({
            job: job.id,
            from: { dataset, column },
            owners: job.owners,
          })),
      ),
    restricted: graph.datasets.filter(isRestricted).length || undefined,
    removed: [...gone]
      .filter(([dataset]) => !holding.has(dataset))
      .map(([dataset, left]) => ({
        dataset,
        by: routes.datasets.get(dataset)!.removed?.by ?? 'OVERWRITE',
        at: new Date(left.reduce((last, { until }) => Math.max(last, until), -Infinity)).toISOString(),
      })),
  };
}
