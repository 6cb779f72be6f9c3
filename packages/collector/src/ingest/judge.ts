import { isUtf8 } from 'node:buffer';
import { counted, countJsonValues, LIMITS } from '@faucet/core';
import { isAbsent, isObject, slipIn, type ValidEvent } from '@faucet/graph';
import { Refusal } from '../access/access.ts';
import type { NewDeadLetter, NewEvent } from '../store/event-store.ts';
import { coreFault } from './core-schema.ts';
import { identified } from './identity.ts';

export const MOST_BATCH_EVENTS = 10_000;

export type Verdict =
  | { readonly namespace: string; readonly accepted: NewEvent }
  | { readonly namespace?: string; readonly accepted?: undefined; readonly letter: NewDeadLetter };

export interface Judged {
  readonly isBatch: boolean;
  readonly verdicts: readonly Verdict[];
}

export function rejected(fault: string, body: Buffer, namespace?: string): Verdict {
  return { namespace, letter: { fault, namespace, body } };
}

function namespaceOf(event: unknown): string | undefined {
  const subject = isObject(event) ? (isAbsent(event.job) ? event.dataset : event.job) : undefined;
  return isObject(subject) && typeof subject.namespace === 'string' ? subject.namespace : undefined;
}

/** Valid JSON has line breaks only between its tokens. */
const onOneLine = (text: string): string =>
  text.includes('\n') || text.includes('\r') ? text.replace(/[\r\n]\s*/g, '') : text;

function verdictOn(event: unknown, text: string): Verdict {
  const namespace = namespaceOf(event);
  const fault = coreFault(event);
  const accepted = fault === undefined ? identified(event as ValidEvent, onOneLine(text)) : undefined;
  if (accepted !== undefined) return { namespace: namespace!, accepted };
  return rejected(fault ?? `it nests deeper than ${LIMITS.jsonDepth} levels`, Buffer.from(text), namespace);
}

/** The text of each item of a valid JSON array, which keeps every digit of its numbers. */
function itemsOf(array: string): string[] {
  const items: string[] = [];
  let depth = 0;
  let start = 1;
  for (let at = 0; at < array.length; at++) {
    const char = array[at];
    if (char === '"') {
      while (array[++at] !== '"') if (array[at] === '\\') at++;
    } else if (char === '{' || char === '[') depth++;
    else if (char === ',' ? depth === 1 : (char === '}' || char === ']') && --depth === 0) {
      items.push(array.slice(start, at).trim());
      start = at + 1;
    }
  }
  return items;
}

function parsed(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

function syntaxFault(text: string): string {
  const slip = slipIn(text);
  return slip === undefined ? 'it is not valid JSON' : `it is not valid JSON. ${slip}`;
}

function checkCount(events: number): void {
  if (events > MOST_BATCH_EVENTS)
    throw new Refusal(413, `the batch is over the limit of ${counted(MOST_BATCH_EVENTS, 'event')}`);
}

/** A body is one event, a JSON array of them, or one on each line. */
export function judge(body: Buffer): Judged {
  const whole = (fault: string): Judged => ({ isBatch: false, verdicts: [rejected(fault, body)] });
  if (!isUtf8(body)) return whole('it is not UTF-8');
  // `trim` takes a byte-order mark too.
  const text = body.toString().trim();
  if (text.length > LIMITS.eventValues && countJsonValues(text) > LIMITS.eventValues)
    throw new Refusal(413, `the body is over the limit of ${counted(LIMITS.eventValues, 'value')}`);
  const value = parsed(text);
  if (Array.isArray(value)) {
    checkCount(value.length);
    const texts = itemsOf(text);
    return { isBatch: true, verdicts: value.map((event, at) => verdictOn(event, texts[at]!)) };
  }
  if (value !== undefined) return { isBatch: false, verdicts: [verdictOn(value, text)] };
  const lines = text.split(/[\r\n]\s*/, MOST_BATCH_EVENTS + 1).map((line) => line.trim());
  if (!isObject(parsed(lines[0]!))) return whole(text === '' ? 'it is empty' : syntaxFault(text));
  checkCount(lines.length);
  const verdicts = lines.map((line) => {
    const event = parsed(line);
    return event === undefined ? rejected(syntaxFault(line), Buffer.from(line)) : verdictOn(event, line);
  });
  return { isBatch: true, verdicts };
}
