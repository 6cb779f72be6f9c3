import { LIMITS, option } from '@faucet/core';
import { hasRow } from '../../connector/source.ts';
import type { ReadFormat, WriteFormat } from '../../format.ts';
import { hasText, type TextReadSettings, textReader } from '../text-reader.ts';
import { encodedBy, type TextWriteSettings } from '../text-writer.ts';
import { JsonDocumentScanner } from './document-scanner.ts';
import { EitherScanner } from './either-scanner.ts';
import { JSON_ARRAY, JSON_LINES, PRETTY_JSON } from './encoder.ts';
import { JsonLinesScanner } from './lines-scanner.ts';
import { parseRecordsPath } from './records-path.ts';

export const prettyOption = option
  .boolean('Spread each record over several lines. The file is then no longer JSON Lines.')
  .default(false);

export function jsonLinesReader(settings: TextReadSettings): ReadFormat {
  return textReader(settings, (name, reject) => new JsonLinesScanner(name, settings, reject));
}

export function jsonArrayReader(settings: TextReadSettings & { readonly records_path?: string }): ReadFormat {
  const path = settings.records_path === undefined ? undefined : parseRecordsPath(settings.records_path);
  return textReader(settings, (name) => new JsonDocumentScanner(name, path, settings));
}

export function jsonLinesWriter(settings: TextWriteSettings & { readonly pretty?: boolean }): WriteFormat {
  return {
    extension: '.jsonl',
    contentType: 'application/x-ndjson',
    hasRecord: (file, signal) => hasText(file, settings.compression, signal),
    ...encodedBy(async () => (settings.pretty ? PRETTY_JSON : JSON_LINES), settings),
  };
}

export function jsonArrayWriter(settings: TextWriteSettings): WriteFormat {
  const { compression } = settings;
  const { read } = jsonArrayReader({
    compression,
    encoding: 'utf-8',
    batch_size: 1,
    max_record_bytes: LIMITS.recordBytes,
  });
  return {
    extension: '.json',
    contentType: 'application/json',
    // A second commit to a pipe would start a second array.
    commitsOnce: true,
    hasRecord: (file, signal) => hasRow(read(file, signal)),
    ...encodedBy(async () => JSON_ARRAY, settings),
  };
}

/** Spark and BigQuery call their JSON Lines `.json`. A file is one if a whole object is all of its first line, and another follows. */
export function jsonReader(settings: TextReadSettings & { readonly records_path?: string }): ReadFormat {
  if (settings.records_path !== undefined) return jsonArrayReader(settings);
  return textReader(settings, (name, reject) => new EitherScanner(name, settings, reject));
}
