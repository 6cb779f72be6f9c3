import type { Batch, ReadOptions, Sink, SourceMessage, StateChange } from '@faucet/core';
import type { Recipe } from './expected-rows.ts';

/** Tells which rows have a change on its way. It is opened before the two sides are read, and asked after. */
export interface Backlog {
  /** Rows after the transforms, with at least their keys. It throws if any row may have one. */
  rows(): AsyncIterable<Batch>;
  close?(): Promise<void>;
}

/** One target table, and what should be in it. */
export interface Subject extends Recipe {
  readonly sink: Sink;
  /** All of the source, from its first row. */
  read(options: ReadOptions): AsyncIterable<SourceMessage>;
  /** Stands in for the first `read`, and may come from a snapshot that other tables share. */
  readFirst?(options: ReadOptions): AsyncIterable<SourceMessage>;
  /** A mirror's, under the names after the transforms. */
  readonly key?: readonly string[];
  /** Unset, or giving undefined, where nothing records what has changed since the last run. */
  backlog?(): Promise<Backlog | undefined>;
  /** The bookmark as the sink has it now, for a commit that must fail if it moves. */
  unmovedState(): Promise<StateChange | undefined>;
  /** A row that is turned away leaves its earlier version in the target. */
  readonly keepsOldVersions: boolean;
  /** Names another flow into the table. Rows that the source lacks may then be its. */
  otherFlow(): Promise<string | undefined>;
  /** Each run takes away all rows that the source lacks, whoever wrote them. */
  readonly replacesRows: boolean;
  /** Why rows that the source lacks may be there by design, so that no repair deletes them. */
  readonly keepsRows?: string;
}

export interface Example {
  readonly kind: 'missing' | 'extra' | 'different';
  /** Empty for a table with no key. */
  readonly key: Readonly<Record<string, string | null>>;
  /** Those that differ. */
  readonly columns?: readonly string[];
  readonly isDeadLetter?: true;
}

/** What was found in one table. It holds no value of a masked or tagged column. */
export class Findings {
  sourceRows = 0;
  targetRows = 0;
  missing = 0;
  extra = 0;
  different = 0;
  pending = 0;
  /** By checks, or as dead letters. */
  keptOut = 0;
  /** Of the missing and different rows, those that the target refused as they are now. */
  deadLetters = 0;
  written = 0;
  deleted = 0;
  key: readonly string[] = [];
  readonly examples: Example[] = [];
  readonly leftOut = new Set<string>();
  /** Why some or all of it could not be compared. */
  readonly unverified = new Set<string>();
  /** Why a repair left some rows as they were. */
  readonly unrepaired = new Set<string>();
  /** How many of the missing, extra and different rows were mended. */
  repaired = 0;

  get status(): 'equal' | 'repaired' | 'different' | 'unverified' {
    if (this.missing + this.extra + this.different > this.repaired) return 'different';
    if (this.unverified.size > 0) return 'unverified';
    return this.repaired > 0 ? 'repaired' : 'equal';
  }
}
