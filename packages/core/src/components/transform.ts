import type { Batch } from '../data/batch.ts';
import type { Field, FieldType } from '../data/field.ts';
import type { DatasetNotes } from './dataset-notes.ts';
import type { Definition } from './definition.ts';
import type { Source } from './source.ts';

/** A lookup file, or another source that a transform reads. */
export interface TransformInput {
  /** The `dataset` of the origins that start in it: a file's path as configured, or an id of the source. */
  readonly path: string;
  readonly fields: readonly Field[];
  /** Of its content, so that a mirror can tell when it has changed. */
  readonly digest?: string;
  readonly relation?: {
    readonly source: Pick<Source, 'uri' | 'dataset'>;
    readonly notes: DatasetNotes | undefined;
    /** Why its fields could not be read, where no rows were wanted. */
    readonly unknown: string | undefined;
  };
}

/** A field that a masking step names, and that has matched nothing so far. */
export interface UnmatchedField {
  readonly name: string;
  /** Whether some column could hold it, so that only rows can tell. */
  readonly mayBeInside: boolean;
  /** The question for a name that is close to one that came. */
  readonly slip: string | undefined;
}

export interface InputFacts {
  /** The batch has no rows, and declares every field that the step will get. */
  readonly knowsFields: boolean;
}

export interface Transform {
  /** Makes each output column and its origins together. It takes batches with no rows too. */
  apply(batch: Batch, input?: InputFacts): Batch | Promise<Batch>;
  /**
   * Set by a step that needs the whole run. Its `apply` keeps the rows and gives only fields, and this gives
   * the result: first a batch with no rows. No checkpoint is committed before it.
   */
  finish?(): AsyncIterable<Batch>;
  /** Forgets the rows that it keeps, which another attempt will read again. */
  rewind?(): void;
  /** Stops its work, and removes its temporary files. */
  close?(): Promise<void>;
  /** Each batch costs it much, however few rows that has. */
  readonly prefersLargeBatches?: boolean;
  /** It reads the clock or makes random values, so another run gives other results. */
  readonly isVolatile?: boolean;
  /** As in a definition, for a step whose options decide it. */
  readonly multiplies?: boolean;
  /** The fields that its config expects in its input, as far as it knows yet. The run warns about one that never comes. */
  readonly expectedFields: readonly string[];
  /** What a slip in one of those names would lose. Where it is plainly a slip, the run then fails. */
  readonly slipLoses?: 'rows' | 'fields' | 'values';
  /** Set by a masking step. While it gives any, the rows that the step has passed may not be stored. */
  unmatchedFields?(): readonly UnmatchedField[];
  /** The files and sources that it takes values from, beside its input. */
  readonly inputs?: readonly TransformInput[];
}

export interface TransformDefinition<Options = unknown> extends Definition<Transform, Options> {
  /** Its output fields depend on the data, not on its config alone. Basic lineage gives no edges then. */
  readonly restructures?: boolean;
  /** Each row's result depends on that row and the options alone, so a worker thread can make it. */
  readonly isStateless?: boolean;
  /** It may make several rows of one, so that a table's key no longer tells them apart. */
  readonly multiplies?: boolean;
  /** Why its result depends on all of a run's rows, as in "has a group by". Undefined if it works row by row. */
  needsWholeRun?(options: NoInfer<Options>): Promise<string | undefined>;
  /** Whether values that differ still do after it has rewritten them from one type to the other, so that a key stays one. */
  keepsApart?(from: FieldType, to: FieldType): boolean;
}

export function defineTransform<Options>(
  declared: Omit<TransformDefinition<Options>, 'kind'>,
): TransformDefinition<Options> {
  return { kind: 'transform', ...declared };
}
