// An event's digest is quick and inexact, so an event that has a stored one's digest is compared with it in full.

import { hash } from 'node:crypto';
import { isMap, Numeral, parseJson, type Value } from '@faucet/core';
import type { Database } from './database.ts';
import type { NewEvent } from './event-store.ts';

const EVENTS_PER_LOOKUP = 50;

/** The same for equal JSON values, and for no others: it has every digit of a number. */
function canonical(value: Value): string {
  if (value instanceof Numeral) {
    const { sign, digits, exponent } = value.toScientific();
    return Number.isSafeInteger(exponent) ? `${sign}.${digits}e${exponent}` : value.text;
  }
  if (Array.isArray(value)) return `[${value.map(canonical).join()}]`;
  if (!isMap(value)) return JSON.stringify(value);
  const entries = Array.from(value, ([key, item]) => `${JSON.stringify(key)}:${canonical(item)}`);
  return `{${entries.sort().join()}}`;
}

const exactDigest = (text: string): string => hash('sha256', canonical(parseJson(text)), 'base64url');

/** Of the events that were taken for repeats, those that are none, each with a digest of its own. */
export async function lookalikesAmong(database: Database, skipped: readonly NewEvent[]): Promise<NewEvent[]> {
  const lookalikes: NewEvent[] = [];
  for (let at = 0; at < skipped.length; at += EVENTS_PER_LOOKUP) {
    const events = skipped.slice(at, at + EVENTS_PER_LOOKUP);
    // A digest is base64url.
    const rows = await database.read<[string, string]>(
      `select digest, event from faucet_lineage_events
       where ${events.map(({ time, digest }) => `(event_time = ${time} and digest = '${digest}')`).join(' or ')}`,
    );
    const texts = new Map(rows);
    for (const event of events) {
      const stored = texts.get(event.digest);
      if (stored === event.text) continue;
      const digest = exactDigest(event.text);
      if (stored !== undefined && exactDigest(stored) === digest) continue;
      lookalikes.push({ ...event, digest, run: event.run === event.digest ? digest : event.run });
    }
  }
  return lookalikes;
}
