import {
  type Assertion,
  type Batch,
  type DriftPolicy,
  FaucetError,
  firstPresentRow,
  type LoadOptions,
  type Logger,
  presentColumns,
  quoted,
  rowError,
  type StreamWriter,
  takeRows,
} from '@faucet/core';

const ASSERTION = 'schema_drift';
const LONGEST_QUIET_WAIT_MS = 5000;
const SELF_WAIT_CURE = 'Change the table before the run, or load another table.';

/** Applies a drift policy to each batch on its way into a sink. */
export class DriftGuard {
  readonly #drifted = new Set<string>();
  #hasCompared = false;

  constructor(
    private readonly policy: DriftPolicy,
    private readonly log: Logger,
    private readonly rowId: string,
    /** The source is known to be the sink's table. A query or a view may read it too. */
    private readonly readsOwnTable: boolean,
    /** faucet adds these itself, so they are no drift of the source. */
    private readonly metadataColumns: ReadonlySet<string>,
  ) {}

  get loadOptions(): LoadOptions {
    if (this.policy.on_drift !== 'evolve') return {};
    const changed = (column: string, how: string): void => {
      const isDrift = !this.metadataColumns.has(column);
      if (isDrift) this.#drifted.add(column);
      this.log.info(`${isDrift ? 'schema drift' : 'metadata_columns'}: ${how} ${quoted(column)}`, {
        row: this.rowId,
      });
    };
    return { evolve: { ...this.policy, changed, afterReaders: (change) => this.#afterReaders(change) } };
  }

  get assertions(): Assertion[] {
    if (this.#drifted.size === 0) return this.#hasCompared ? [{ name: ASSERTION, success: true }] : [];
    return Array.from(this.#drifted, (column) => ({ name: ASSERTION, column, success: false }));
  }

  /** Whether this refusal must fail the run, although there is a dead-letter queue. */
  forbidsRejecting({ kind }: FaucetError): boolean {
    const { on_drift, on_incompatible } = this.policy;
    return (
      kind === 'type_mismatch' &&
      (on_drift === 'fail' || (on_drift === 'evolve' && on_incompatible === 'fail'))
    );
  }

  /** The batch without the fields that the destination lacks, and without the rows that it quarantines. */
  apply(batch: Batch, writer: StreamWriter, quarantine: (row: number, error: FaucetError) => void): Batch {
    this.#hasCompared = true;
    const present = presentColumns(batch);
    const unknown = new Set(writer.unknownFields?.(present.map(({ field }) => field.name)));
    if (unknown.size === 0) return batch;
    const drifting = present.filter(({ field }) => unknown.has(field.name));
    for (const name of unknown) this.#note(name);
    const errorAt = (row: number, column: string): FaucetError =>
      rowError('SCHEMA_DRIFT', {
        places: batch.places,
        row,
        column,
        problem: 'the destination has no such column',
        hint: 'Add the column, drop the field with a transform, or choose another pipeline.schema.on_drift.',
      });
    if (this.policy.on_drift === 'fail' && batch.rowCount > 0)
      throw errorAt(firstPresentRow(batch, drifting[0]!), drifting[0]!.field.name);

    const stripped = { ...batch, columns: batch.columns.filter(({ field }) => !unknown.has(field.name)) };
    if (this.policy.on_drift !== 'quarantine') return stripped;
    const kept: number[] = [];
    for (let row = 0; row < batch.rowCount; row++) {
      const culprit = drifting.find(({ cells }) => !cells.isAbsent(row));
      if (culprit === undefined) kept.push(row);
      else quarantine(row, errorAt(row, culprit.field.name));
    }
    return takeRows(stripped, kept);
  }

  /** The source waits for the sink, so no server sees a deadlock when the sink waits for the source. */
  async #afterReaders(change: Promise<unknown>): Promise<void> {
    let timer: NodeJS.Timeout | undefined;
    const stuck = new Promise((_, reject) => {
      timer = setTimeout(() => {
        if (this.readsOwnTable) {
          const problem = 'on_drift: evolve cannot change the table while the source is reading it';
          return reject(new FaucetError('SCHEMA_DRIFT', problem, { hint: SELF_WAIT_CURE }));
        }
        this.log.warn(
          `schema drift: still changing the table, which waits for its readers. If the source is one of them, that never ends. ${SELF_WAIT_CURE}`,
          { row: this.rowId },
        );
      }, LONGEST_QUIET_WAIT_MS);
    });
    await Promise.race([change, stuck]).finally(() => clearTimeout(timer));
  }

  #note(name: string): void {
    if (!this.#drifted.has(name) && this.policy.on_drift === 'warn') {
      this.log.warn(`schema drift: leaving out ${quoted(name)}, which the destination has no column for`, {
        row: this.rowId,
      });
    }
    this.#drifted.add(name);
  }
}
