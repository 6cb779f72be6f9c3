import {
  type Batch,
  didYouMean,
  findColumn,
  type Logger,
  presentColumns,
  type Quality,
  quoted,
} from '@faucet/core';
import { type Check, labelOf, pathsOf } from './check.ts';
import { takesNoText } from './record-checks.ts';

export const CAST_HINT = 'Checks convert nothing, and a CSV cell is text: add a `cast` step for the field.';

/** Warns of the slips that make a check fail every row, or pass them all. */
export class Advice {
  /** The fields that checks name, and that have not come yet. */
  readonly #awaited = new Map<string, Check>();
  readonly #seen = new Set<string>();
  readonly #warned = new Set<Check>();
  readonly #typed: readonly Check[];

  constructor(
    { record, batch }: Quality,
    private readonly log: Logger,
    private readonly rowId: string,
  ) {
    for (const check of [...record, ...batch])
      for (const { field } of pathsOf(check)) this.#awaited.set(field, check);
    this.#typed = record.filter(takesNoText);
  }

  see(batch: Batch): void {
    for (const { field } of this.#awaited.size > 0 ? presentColumns(batch) : []) {
      this.#awaited.delete(field.name);
      this.#seen.add(field.name);
    }
    for (const check of this.#typed)
      if (findColumn(batch, pathsOf(check)[0]!.field)?.field.type.kind === 'text') this.suggestCast(check);
  }

  suggestCast(check: Check): void {
    if (this.#warned.has(check)) return;
    this.#warned.add(check);
    this.log.warn(`the check ${labelOf(check)} meets text. ${CAST_HINT}`, { row: this.rowId });
  }

  warnOfMissedFields(): void {
    for (const [name, check] of this.#seen.size > 0 ? this.#awaited : []) {
      const warning = `the check ${labelOf(check)} names ${quoted(name)}, which no record had.`;
      this.log.warn(`${warning} ${didYouMean(name, this.#seen) ?? ''}`.trim(), { row: this.rowId });
    }
  }
}
