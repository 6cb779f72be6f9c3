import {
  type Batch,
  type ComponentContext,
  didYouMean,
  type PlannedRow,
  presentColumns,
  quoted,
  type Transform,
  type TransformInput,
} from '@faucet/core';

interface Step {
  readonly label: string;
  readonly transform: Transform;
  /** The fields that its config names, and that have not come yet. */
  readonly awaited: Set<string>;
  readonly seen: Set<string>;
}

/** A row's transforms, in order. */
export class Chain {
  private constructor(private readonly steps: readonly Step[]) {}

  static async create(row: PlannedRow, context: ComponentContext): Promise<Chain> {
    const steps: Step[] = [];
    for (const [index, configured] of row.transforms.entries()) {
      const transform = await configured.create(context);
      const label = `transform ${index + 1} (${configured.definition.type})`;
      steps.push({ label, transform, awaited: new Set(transform.expectedFields), seen: new Set() });
    }
    return new Chain(steps);
  }

  get inputs(): TransformInput[] {
    return this.steps.flatMap(({ transform }) => transform.inputs ?? []);
  }

  async apply(input: Batch): Promise<Batch> {
    if (input.replay?.isTransformed) return input;
    // With no field of the source known, those that a step adds would pass for all there are.
    const isBlank = input.rowCount === 0 && input.columns.length === 0;
    let batch = input;
    for (const { transform, awaited, seen } of this.steps) {
      for (const { field } of awaited.size > 0 && !isBlank ? presentColumns(batch) : []) {
        awaited.delete(field.name);
        seen.add(field.name);
      }
      batch = await transform.apply(batch);
    }
    return isBlank ? { ...batch, columns: [] } : batch;
  }

  /** A warning for each field that a step names and never saw, which is usually a slip. */
  missedFields(): string[] {
    return this.steps
      .filter(({ seen }) => seen.size > 0)
      .flatMap(({ label, awaited, seen }) =>
        Array.from(awaited, (name) =>
          `${label} names ${quoted(name)}, which no record had. ${didYouMean(name, seen) ?? ''}`.trim(),
        ),
      );
  }
}
