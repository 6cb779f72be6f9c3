import { hash } from 'node:crypto';
import { LIMITS } from '@faucet/core';
import { type Name, timeOf, type ValidEvent } from '@faucet/graph';
import type { JsonObject, NewEvent } from '../store/event-store.ts';

/** The facets that make the graph, and do not change from run to run. */
const LASTING = new Set([
  'schema',
  'columnLineage',
  'lineage',
  'tags',
  'ownership',
  'documentation',
  'symlinks',
  'lifecycleStateChange',
  'faucet_views',
]);
/** How deep a dataset's facets are. Those of a job or a run are less deep. */
const FACET_DEPTH = 3;

function mixed(bits: number): number {
  const once = Math.imul(bits ^ (bits >>> 16), 0x85ebca6b);
  const twice = Math.imul(once ^ (once >>> 13), 0xc2b2ae35);
  return twice ^ (twice >>> 16);
}

const joined = (first: number, second: number): number => mixed(Math.imul(first, 31) ^ second);

/**
 * 64 bits of a JSON value, whatever its spacing and the order of its keys. Writing it out in a canonical form and hashing
 * that would take several times as long as parsing it did.
 */
class Fingerprint {
  high = 0;
  low = 0;
  /** 32 bits that leave out each `_producer` and `_schemaURL`, which an upgrade changes. */
  content = 0;
  /** The `content` of the lasting facets. */
  lasting = 0;
  isTooDeep = false;

  /** Leaves the value's bits in `high`, `low` and `content`. */
  take(value: unknown, depth: number): void {
    if (typeof value === 'string') this.#takeText(value, 1, 1);
    else if (typeof value !== 'object' || value === null) this.#takeText(String(value), 2, 2);
    else if (depth >= LIMITS.jsonDepth) this.isTooDeep = true;
    else if (Array.isArray(value)) this.#takeList(value, depth);
    else this.#takeObject(value as JsonObject, depth);
  }

  #takeText(text: string, high: number, low: number): void {
    const { length } = text;
    for (let at = 0; at < length; at += 2) {
      const pair = text.charCodeAt(at) | (at + 1 < length ? text.charCodeAt(at + 1) << 16 : 0);
      high = Math.imul(high ^ pair, 0x9e3779b1);
      high ^= high >>> 15;
      low = (Math.imul(low, 0x01000193) + high) | 0;
    }
    this.high = mixed(high ^ length);
    this.low = mixed(low ^ high);
    this.content = this.low;
  }

  #takeList(list: readonly unknown[], depth: number): void {
    let high = 3;
    let low = 3;
    let content = 3;
    for (const item of list) {
      this.take(item, depth + 1);
      high = joined(high, this.high);
      low = joined(low, this.low);
      content = joined(content, this.content);
    }
    this.high = high;
    this.low = low;
    this.content = content;
  }

  #takeObject(object: JsonObject, depth: number): void {
    let high = 4;
    let low = 4;
    let content = 4;
    for (const key in object) {
      this.#takeText(key, 5, 5);
      const { high: keyHigh, low: keyLow } = this;
      this.take(object[key], depth + 1);
      high = (high + joined(keyHigh, this.high)) | 0;
      low = (low + joined(keyLow, this.low)) | 0;
      if (key === '_producer' || key === '_schemaURL') continue;
      const entry = joined(keyLow, this.content);
      content = (content + entry) | 0;
      if (depth <= FACET_DEPTH && LASTING.has(key)) this.lasting = (this.lasting + entry) | 0;
    }
    this.high = high;
    this.low = low;
    this.content = content;
  }
}

/** 96 bits, in 16 characters. */
const shortHash = (text: string): string => hash('sha256', text, 'base64url').slice(0, 16);

export function subjectOf(kind: 'job' | 'dataset', { namespace, name }: Name): string {
  return shortHash(JSON.stringify([kind, namespace, name]));
}

function outline(datasets: ValidEvent['inputs']): unknown[] | undefined {
  return datasets?.map(({ namespace, name, outputFacets }) => {
    const facets = outputFacets as
      | { outputStatistics?: { rowCount?: unknown }; subset?: unknown }
      | undefined;
    return [namespace, name, facets?.outputStatistics?.rowCount === 0, facets?.subset === undefined];
  });
}

/** Undefined if the event nests too deep. */
export function identified(event: ValidEvent, text: string): NewEvent | undefined {
  const print = new Fingerprint();
  print.take(event, 0);
  if (print.isTooDeep) return undefined;
  const { job, dataset, run, eventType, inputs, outputs } = event;
  const subject = subjectOf(job ? 'job' : 'dataset', job ?? dataset!);
  // The subject is hashed soundly, so that no writer can make an event pass for a repeat of another job's.
  const digest = shortHash(`${subject} ${run?.runId} ${print.high} ${print.low}`);
  const { lasting } = print;
  print.take([Boolean(run), run ? eventType : null, outline(inputs), outline(outputs), lasting], 0);
  const shape = (print.high >>> 0) * 256 + (print.low & 0xff);
  return { text, event, time: timeOf(event.eventTime), digest, run: run?.runId ?? digest, subject, shape };
}
