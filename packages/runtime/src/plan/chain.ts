import {
  type Batch,
  type ComponentContext,
  didYouMean,
  FaucetError,
  mayBeNested,
  type PlannedRow,
  presentFields,
  quoted,
  type RelationReading,
  type SourceDefinition,
  type Transform,
  type TransformDefinition,
  type TransformInput,
  type UnmatchedField,
} from '@faucet/core';
import { missingSaltFaults } from './rules.ts';

export interface ChainStep {
  readonly label: string;
  readonly transform: Transform;
  readonly definition: TransformDefinition;
}

interface Step extends ChainStep {
  /** The fields that came while one that its config names had not. */
  readonly seen: Set<string>;
  /** It has passed on rows of the source, or only the few of a replay. */
  passed?: 'rows' | 'letters';
  /** The source's declaration says which fields it gets. */
  knowsFields?: boolean;
}

type OnStep = (step: ChainStep, before: Batch, after: Batch) => void;

/** Rows that a step gives at the end of a run, and the steps that they have yet to pass. */
export interface KeptRows {
  readonly batch: Batch;
  rest(rows: Batch): Promise<Batch>;
  /** One of those steps needs the whole run too. */
  readonly feedsWholeRun: boolean;
}

/** A row's transforms, in order. */
export class Chain {
  #isFirstBatch = true;

  private constructor(
    private readonly steps: readonly Step[],
    private readonly sourceDeclaresFields: boolean,
  ) {}

  static async create(row: PlannedRow, context: ComponentContext, reading?: RelationReading): Promise<Chain> {
    const [fault] = missingSaltFaults(row);
    if (fault !== undefined) throw fault;
    const steps: Step[] = [];
    for (const [index, configured] of row.transforms.entries()) {
      const transform = await configured.create({
        ...context,
        relations: { resilience: row.resilience, ...reading },
      });
      const { definition } = configured;
      const label = `transform ${index + 1} (${definition.type})`;
      steps.push({
        label,
        transform,
        definition,
        seen: new Set(),
      });
    }
    const { capabilities } = row.source.definition as Partial<SourceDefinition>;
    return new Chain(steps, (capabilities?.declares ?? 'nothing') !== 'nothing');
  }

  get inputs(): TransformInput[] {
    return this.steps.flatMap(({ transform }) => transform.inputs ?? []);
  }

  get prefersLargeBatches(): boolean {
    return this.steps.some(({ transform }) => transform.prefersLargeBatches);
  }

  /** A step holds an engine or a relation until the run ends. */
  get holdsMuch(): boolean {
    return this.steps.some(({ transform }) => transform.close !== undefined || transform.inputs?.length);
  }

  get isVolatile(): boolean {
    return this.steps.some(({ transform }) => transform.isVolatile);
  }

  get needsWholeRun(): boolean {
    return this.steps.some(({ transform }) => transform.finish !== undefined);
  }

  apply(input: Batch, onStep?: OnStep): Promise<Batch> {
    return this.#applyFrom(0, input, onStep);
  }

  /** The results of the steps that kept their rows. Each batch must pass its `rest` before the next is asked for. */
  async *finish(): AsyncGenerator<KeptRows> {
    const last = this.steps.findLastIndex(({ transform }) => transform.finish !== undefined);
    for (const [index, { transform }] of this.steps.entries())
      for await (const batch of transform.finish?.() ?? [])
        yield { batch, rest: (rows) => this.#applyFrom(index + 1, rows), feedsWholeRun: index < last };
  }

  rewind(): void {
    for (const { transform } of this.steps) transform.rewind?.();
  }

  async close(): Promise<void> {
    for (const { transform } of this.steps) await transform.close?.();
  }

  async #applyFrom(first: number, input: Batch, onStep?: OnStep): Promise<Batch> {
    if (input.replay?.isTransformed) return input;
    // Skip a batch with no rows and no columns: the fields that a step adds to it would look like the whole schema.
    const isBlank = input.rowCount === 0 && input.columns.length === 0;
    let knowsFields = this.#isFirstBatch && this.sourceDeclaresFields && input.rowCount === 0 && !isBlank;
    this.#isFirstBatch = false;
    let batch = input;
    for (const step of this.steps.slice(first)) {
      const { transform, definition, seen } = step;
      const before = batch;
      // A query learns only from the records, perhaps from the last, which of its names are fields.
      if (!isBlank && (transform.slipLoses === 'values' || awaitedBy(step).length > 0))
        for (const { field } of presentFields(before)) seen.add(field.name);
      batch = await transform.apply(before, { knowsFields });
      onStep?.(step, before, batch);
      if (before.rowCount > 0) step.passed = input.replay === undefined ? 'rows' : 'letters';
      step.knowsFields ||= knowsFields;
      knowsFields &&= batch.untracedBy === undefined && !(definition.restructures && hasNestedValues(before));
      if (transform.finish !== undefined && before.rowCount > 0) break;
    }
    return isBlank ? { ...batch, columns: [] } : batch;
  }

  /** A warning for each field that a step names and never saw, which is usually a slip. */
  missedFields(): string[] {
    return this.steps
      .filter(({ seen }) => seen.size > 0)
      .flatMap((step) =>
        awaitedBy(step).map((name) =>
          `${step.label} names ${quoted(name)}, which no record had. ${didYouMean(name, step.seen) ?? ''}`.trim(),
        ),
      );
  }

  /** The fault of a masking field that the source's declaration rules out. No row can mend it. */
  undeclaredMask(): FaucetError | undefined {
    return this.#maskFault('which its input does not have', (step, field) =>
      Boolean(step.knowsFields && !field.mayBeInside),
    );
  }

  /**
   * The fault of a masking field that no row has had so far. The few rows of a replay may well lack one, so
   * they have the fault only if they have a name that is close to it.
   */
  unmatchedField(): FaucetError | undefined {
    return (
      this.#maskFault(
        'which no record had',
        ({ passed }, { slip }) => passed === 'rows' || (passed === 'letters' && slip !== undefined),
      ) ?? this.#lossBySlip()
    );
  }

  /** A `filter` or `select` whose field never came. In sparse records that is normal, unless another spelling did come. */
  #lossBySlip(): FaucetError | undefined {
    const folded = (name: string): string => name.toLowerCase().replace(/[\s_-]/g, '');
    for (const step of this.steps) {
      const { label, transform, seen, passed, knowsFields } = step;
      if (transform.slipLoses === undefined || passed !== 'rows') continue;
      for (const name of awaitedBy(step)) {
        const others = [...seen].filter((each) => !transform.expectedFields.includes(each));
        const slip = didYouMean(
          name,
          knowsFields || transform.slipLoses === 'values'
            ? others
            : others.filter((each) => folded(each) === folded(name)),
        );
        if (slip === undefined && !(knowsFields && transform.slipLoses === 'rows')) continue;
        const hint = slip ?? 'Name it as the steps before leave it.';
        return new FaucetError('UNKNOWN_FIELD', `${label} names ${quoted(name)}, which no record had`, {
          hint,
        });
      }
    }
    return undefined;
  }

  #maskFault(why: string, counts: (step: Step, field: UnmatchedField) => boolean): FaucetError | undefined {
    for (const step of this.steps) {
      const field = step.transform.unmatchedFields?.().find((each) => counts(step, each));
      if (field === undefined) continue;
      const cure =
        'Name it as the steps before leave it. If it may be missing, give it a step with `optional: true`.';
      return new FaucetError('UNKNOWN_FIELD', `${step.label} names ${quoted(field.name)}, ${why}`, {
        hint: `${field.slip ?? ''} ${cure}`.trim(),
      });
    }
    return undefined;
  }
}

/** The fields that its config names, and that have not come yet. */
function awaitedBy({ transform, seen }: Step): string[] {
  return [...new Set(transform.expectedFields)].filter((name) => !seen.has(name));
}

function hasNestedValues({ columns }: Batch): boolean {
  return columns.some(({ field }) => mayBeNested(field.type));
}
