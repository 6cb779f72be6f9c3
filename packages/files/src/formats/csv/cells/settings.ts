import type { ReadLimits } from '@faucet/core/components/connector-options.ts';
import type { UntypedEncoding } from '../../../bytes/untyped-cells.ts';
import { csvEncoding } from './encoding.ts';
import { type EscapeDialect, EscapeSplitter, escapeEncoding } from './escapes.ts';
import { RecordSplitter } from './record-splitter.ts';

export interface CsvSettings extends ReadLimits {
  readonly delimiter: number | undefined;
  readonly quote: number;
  readonly escape?: number;
  readonly escape_sequences?: boolean;
  readonly has_headers: boolean;
  readonly flexible: boolean;
  readonly trim: boolean;
  /** Set, it says where the header is. */
  readonly skip_rows: number | undefined;
  /** Set, it says where the table ends. */
  readonly skip_footer?: number;
  readonly repeated_header?: 'error' | 'skip' | 'keep';
  readonly null_values: readonly string[];
}

export function splitterFor(file: string, settings: CsvSettings, delimiter: number): RecordSplitter {
  const dialect = escapeDialectOf(settings);
  return dialect === undefined
    ? new RecordSplitter(file, delimiter, settings.quote, settings.trim)
    : new EscapeSplitter(file, delimiter, dialect);
}

export function encodingFor(settings: CsvSettings, nulls: readonly string[]): UntypedEncoding {
  const dialect = escapeDialectOf(settings);
  return dialect === undefined ? csvEncoding(settings.quote, nulls) : escapeEncoding(dialect, nulls);
}

function escapeDialectOf(settings: CsvSettings): EscapeDialect | undefined {
  return settings.escape === undefined
    ? undefined
    : { ...settings, escape: settings.escape, escape_sequences: settings.escape_sequences ?? false };
}
