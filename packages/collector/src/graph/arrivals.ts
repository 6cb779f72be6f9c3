import { type Intake, timeOf, type ValidEvent } from '@faucet/graph';
import type { Scope } from '../access/access.ts';

const DAY_MS = 86_400_000;
const DAYS_KEPT = 7;

interface Delays {
  events: number;
  sumMs: number;
  mostMs: number;
}

/** How long events took to arrive, by the day on which they did, and by the namespace of their job or dataset. */
export type Arrivals = Map<number, Map<string, Delays>>;

const dayOf = (time: number): number => Math.floor(time / DAY_MS);

export function noteArrival(
  arrivals: Arrivals,
  { eventTime, job, dataset }: ValidEvent,
  receivedAt: number,
): void {
  const day = dayOf(receivedAt);
  let ofDay = arrivals.get(day);
  if (ofDay === undefined) {
    ofDay = new Map();
    arrivals.set(day, ofDay);
    for (const each of arrivals.keys()) if (each <= day - DAYS_KEPT) arrivals.delete(each);
  }
  const { namespace } = job ?? dataset!;
  const delays =
    ofDay.get(namespace) ?? ofDay.set(namespace, { events: 0, sumMs: 0, mostMs: 0 }).get(namespace)!;
  // A producer's clock may be ahead.
  const delay = Math.max(0, receivedAt - timeOf(eventTime));
  delays.events++;
  delays.sumMs += delay;
  delays.mostMs = Math.max(delays.mostMs, delay);
}

export function delayIn(arrivals: Arrivals, scope: Scope, now: number): Intake['delay'] {
  const all = [...arrivals]
    .filter(([day]) => day > dayOf(now) - DAYS_KEPT)
    .flatMap(([, ofDay]) => [...ofDay].filter(([namespace]) => scope.has(namespace)))
    .map(([, delays]) => delays);
  const events = all.reduce((sum, each) => sum + each.events, 0);
  if (events === 0) return undefined;
  return {
    days: DAYS_KEPT,
    events,
    meanSecs: Math.round(all.reduce((sum, { sumMs }) => sum + sumMs, 0) / events) / 1000,
    maxSecs: all.reduce((most, { mostMs }) => Math.max(most, mostMs), 0) / 1000,
  };
}
