import type { DatasetNotes } from './components/dataset-notes.ts';
import type { Configured } from './components/definition.ts';
import type { DeadLetterPolicy, Delivery, DriftPolicy, Resilience } from './components/policies.ts';
import type { Sink } from './components/sink.ts';
import type { Source } from './components/source.ts';
import type { StateStore } from './components/state.ts';
import type { Transform, TransformDefinition } from './components/transform.ts';
import type { Batch } from './data/batch.ts';
import type { Cell } from './data/value.ts';
import type { MetadataColumns } from './metadata-columns.ts';
import type { PartitionOptions } from './partition/block.ts';
import type { Partition } from './partition/grid.ts';
import type { TableSettings } from './per-table.ts';
import type { Quality } from './quality/block.ts';

/** A row's ends for one record of its parent. */
export interface BoundEnds {
  readonly source: Configured<Source>;
  readonly sink: Configured<Sink>;
  /** Set if a transform takes a value from the record. */
  readonly transforms?: readonly Configured<Transform, TransformDefinition>[];
  /** The message without the record's values, which a path or a name in it may hold. */
  conceal(message: string): string;
}

/** How a row runs once for each record that its parent stored. The row's own ends then only stand in for those. */
export interface FanOut {
  /** The parent, which is also in `dependsOn`. */
  readonly rowId: string;
  /** `parent_key`, if the config sets it. */
  readonly keyPath?: string;
  /** The dotted paths that its tokens take from a record. */
  readonly paths: readonly string[];
  /** Which ends have such a token. */
  readonly varies: { readonly source: boolean; readonly sink: boolean };
  /** Throws when a value is missing, or does not suit its place. With `only`, the rest keeps its tokens. */
  bind(values: (path: string) => Cell, only?: 'sink'): Promise<BoundEnds>;
}

/** How a row runs once for each chunk of a range. The row's own ends are then those of the first chunk. */
export interface Partitioning {
  readonly options: PartitionOptions;
  /** The names of the `${partition.*}` tokens in each end. */
  readonly tokens: { readonly source: readonly string[]; readonly sink: readonly string[] };
  bind(partition: Partition): Promise<Pick<BoundEnds, 'source' | 'sink'>>;
}

/** What a row's config says of the rows that it moves, in a form that is the same for every run. It holds no secret. */
export interface RowIdentity {
  /** The source's type and identifying options, and the filters, by name. */
  readonly source: Readonly<Record<string, string>>;
  readonly target: string;
  readonly transforms: string;
  /** The transforms under `per_table`, by its names. */
  readonly tableTransforms?: ReadonlyMap<string, string>;
  /** The profile, and the params that were given for those options. Empty if there are none. */
  readonly selection: string;
  /** The target is named after the clock, so each run may have another. */
  readonly isTargetDated: boolean;
}

/** Where and when a replayed row was first read. */
export interface RowHistory {
  readonly file?: string;
  readonly line?: number;
  readonly readAtMs: number;
}

/** One row of the matrix, with its templates merged and every token resolved. */
export interface PlannedRow {
  readonly id: string;
  readonly dependsOn: readonly string[];
  readonly parent?: FanOut;
  readonly partition?: Partitioning;
  readonly source: Configured<Source>;
  readonly transforms: readonly Configured<Transform, TransformDefinition>[];
  readonly sink: Configured<Sink>;
  /** For a source with `tables`. */
  readonly perTable?: ReadonlyMap<string, TableSettings>;
  /** Set if the sink has `${table}` or `${table_schema}`: the sink with these values for them. */
  sinkOfTable?(name: string, schema: string | undefined): Promise<Configured<Sink>>;
  /** Set on the row that stands for one table of a mirror: its stream's id. */
  readonly table?: string;
  readonly identity?: RowIdentity;
  readonly state?: Configured<StateStore>;
  readonly delivery?: Delivery;
  readonly deadLetters?: DeadLetterPolicy;
  readonly quality?: Quality;
  readonly drift?: DriftPolicy;
  readonly resilience?: Resilience;
  readonly metadataColumns?: MetadataColumns;
  /** Set on the row that replays dead letters: what its metadata columns say of their first reading. */
  readonly replays?: { readonly sourceType: string; historyOf(batch: Batch, row: number): RowHistory };
  /** The `dataset:` blocks. */
  readonly notes?: { readonly source?: DatasetNotes; readonly sink?: DatasetNotes };
}

/** Its source has `tables`. */
export function isMirror({ source, table }: PlannedRow): boolean {
  return table === undefined && (source.options as { tables?: unknown } | undefined)?.tables !== undefined;
}

/** All that the runtime needs to know of a config. */
export interface Plan {
  readonly name: string;
  readonly rows: readonly PlannedRow[];
  /** Child rows that this run leaves out, and that a later one owes their parents' records. */
  readonly deferred?: readonly PlannedRow[];
  readonly maxConcurrent: number;
  /** The most threads, with the main one. If unset, there is no other. */
  readonly threads?: number;
  /** After a failure: skip only the rows that depend on it, or cancel everything. */
  readonly onError: 'continue' | 'stop';
}
