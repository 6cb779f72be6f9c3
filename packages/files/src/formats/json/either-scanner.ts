import { Ascii, type Chunk, type FaucetError, type ReadOptions } from '@faucet/core';
import type { ReadLimits } from '@faucet/core/components/connector-options.ts';
import { type RangeScanning, recordTooLarge, type Scanned, type Scanner } from '../../bytes/scan-batches.ts';
import { JsonDocumentScanner } from './document-scanner.ts';
import { JsonLinesScanner } from './lines-scanner.ts';

/** Scans a document or JSON Lines, as the first two lines show. */
export class EitherScanner implements Scanner {
  #chosen: Scanner | undefined;

  constructor(
    private readonly file: string,
    private readonly limits: ReadLimits,
    private readonly reject: ReadOptions['reject'],
  ) {}

  get ranges(): RangeScanning | undefined {
    return this.#chosen?.ranges;
  }

  inspect(bytes: Buffer, isLast: boolean): void {
    this.#chosen ??= this.#choose(bytes, isLast);
    this.#chosen?.inspect?.(bytes, isLast);
  }

  scan(chunk: Chunk, start: number, isLast: boolean): Scanned {
    return this.#chosen?.scan(chunk, start, isLast) ?? { end: start };
  }

  tooLarge(): FaucetError {
    return (
      this.#chosen?.tooLarge() ??
      recordTooLarge(this.file, this.limits, 'Set records_path to where the array is.')
    );
  }

  #choose(bytes: Buffer, isLast: boolean): Scanner | undefined {
    const visibleFrom = (start: number): number =>
      bytes.findIndex((byte, at) => at >= start && byte > Ascii.Space);
    const first = visibleFrom(0);
    const lineEnd = bytes.indexOf(Ascii.LineFeed, Math.max(first, 0));
    const next = first < 0 || lineEnd < 0 ? -1 : visibleFrom(lineEnd);
    const isObject = bytes[first] === Ascii.OpenBrace;
    if (!isLast && (first < 0 || (isObject && next < 0))) return undefined;
    const lastOfLine = bytes.subarray(0, lineEnd).findLast((byte) => byte > Ascii.Space);
    return isObject && lastOfLine === Ascii.CloseBrace && bytes[next] === Ascii.OpenBrace
      ? new JsonLinesScanner(this.file, this.limits, this.reject)
      : new JsonDocumentScanner(this.file, undefined, this.limits);
  }
}
