import { readdir, stat } from 'node:fs/promises';
import { join } from 'node:path';
import {
  counted,
  countJsonValues,
  JsonReader,
  JsonSyntaxError,
  jsonSlipHint,
  LIMITS,
  systemCodeOf,
} from '@faucet/core';
import { compareText } from '../model/collections.ts';
import { textChunks, unreadable } from './file-text.ts';
import { isObject } from './json.ts';
import type { OnProblem, StoredEvent } from './sourced-event.ts';
import { type OnPiece, type Splitter, splitterFor } from './splitters.ts';

const EVENT_FILE = /\.(json|jsonl|ndjson)(\.gz)?$/i;
const TOO_LONG = `the event is over the limit of ${LIMITS.eventBytes / 1024 / 1024} MiB`;
const TOO_MANY = `the event is over the limit of ${counted(LIMITS.eventValues, 'value')}`;
const UNMARKED_UTF16 = 'It holds NUL bytes, as UTF-16 does. Save it as UTF-8.';
const GZIP_FAULTS: Record<string, string> = {
  Z_BUF_ERROR: 'the gzip data is cut short',
  Z_DATA_ERROR: 'the gzip data is not valid',
};

type ParseJson = (text: string) => unknown;

/**
 * The events in files and folders, in the order stored. What is no JSON object goes to `onProblem`
 * and is skipped. A location that cannot be read at all is an error.
 */
export async function* readEventSources(
  locations: readonly string[],
  onProblem: OnProblem,
): AsyncIterable<StoredEvent> {
  for await (const chunk of readEventChunks(locations, onProblem)) yield* chunk;
}

/** As `readEventSources`, with one wait for many events. */
export async function* readEventChunks(
  locations: readonly string[],
  onProblem: OnProblem,
  parseJson: ParseJson = JSON.parse,
): AsyncIterable<readonly StoredEvent[]> {
  // Listed first, so that a mistyped location fails before anything is done with the others.
  const files = await Promise.all(locations.map((location) => filesAt(location, onProblem)));
  for (const file of files.flat()) yield* readFile(file, onProblem, parseJson);
}

async function filesAt(location: string, onProblem: OnProblem): Promise<string[]> {
  try {
    if (!(await stat(location)).isDirectory()) return [location];
    const files = await filesUnder(location);
    if (files.length === 0)
      onProblem({ location, message: 'the folder has no .json, .jsonl or .ndjson file' });
    return files;
  } catch (thrown) {
    throw unreadable(location, thrown);
  }
}

async function filesUnder(folder: string): Promise<string[]> {
  const entries = await readdir(folder, { withFileTypes: true });
  const found: string[][] = [];
  for (const entry of entries.sort((a, b) => compareText(a.name, b.name))) {
    if (entry.name.startsWith('.') || entry.name === 'node_modules') continue;
    if (entry.isDirectory()) found.push(await filesUnder(join(folder, entry.name)));
    else if (EVENT_FILE.test(entry.name)) found.push([join(folder, entry.name)]);
  }
  return found.flat();
}

async function* readFile(
  file: string,
  onProblem: OnProblem,
  parseJson: ParseJson,
): AsyncGenerator<StoredEvent[]> {
  const ready: StoredEvent[] = [];
  const onPiece: OnPiece = (text, line) => {
    const location = `${file} line ${line}`;
    if (text === undefined) return onProblem({ location, message: TOO_LONG });
    if (text.trim() === '') return;
    const event = parse(text, parseJson);
    if (typeof event !== 'string') ready.push({ event, location, text });
    else onProblem({ location, message: event });
  };
  let splitter: Splitter | undefined;
  try {
    for await (const chunk of textChunks(file)) {
      splitter ??= splitterFor(chunk, onPiece);
      splitter.write(chunk);
      if (ready.length > 0) yield ready.splice(0);
    }
  } catch (thrown) {
    const message = GZIP_FAULTS[systemCodeOf(thrown) ?? ''];
    if (message === undefined) throw unreadable(file, thrown);
    onProblem({ location: file, message });
  }
  splitter?.end();
  if (ready.length > 0) yield ready;
}

/** The object, or why there is none. The parser's own message is left out: it quotes the text. */
function parse(text: string, parseJson: ParseJson): Record<string, unknown> | string {
  if (text.length > LIMITS.eventValues && countJsonValues(text) > LIMITS.eventValues) return TOO_MANY;
  try {
    const value: unknown = parseJson(text);
    return isObject(value) ? value : 'not a JSON object';
  } catch {
    const slip = slipIn(text);
    if (slip !== undefined) return `not valid JSON. ${slip}`;
    return text.startsWith('{') ? 'not valid JSON; it may have been cut off' : 'not valid JSON';
  }
}

/** `JSON.parse` does not always say where it stopped, so the text is parsed again. */
export function slipIn(text: string): string | undefined {
  const bytes = Buffer.from(`${text}\n`);
  try {
    const reader = new JsonReader(bytes, 0, bytes.length - 1);
    reader.skipValue();
    reader.expectEnd();
    return undefined;
  } catch (thrown) {
    if (!(thrown instanceof JsonSyntaxError)) throw thrown;
    return bytes[thrown.offset] === 0 ? UNMARKED_UTF16 : jsonSlipHint(bytes, thrown.offset);
  }
}
