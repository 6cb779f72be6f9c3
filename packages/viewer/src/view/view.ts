// What the page asks for, and what it draws. Both are plain data, so a server can stand between them.

import type { Check } from '@faucet/graph';
import type { Address } from '../model/address.ts';
import type { Caption } from '../model/atlas.ts';
import type { Chip, Mark } from '../model/marks.ts';
import type { Side, Subject } from '../model/subject.ts';
import type { Wire } from '../model/wires.ts';

/** How many columns a dataset opens with. */
export const FIRST_ROWS = 40;
/** In characters. */
export const LONGEST_SEARCH = 1000;

/** An address, and what the reader chose to see beyond what a link keeps. */
export interface ViewRequest extends Address {
  /** What the reader has just done. After `focus`, a selection that is no longer drawn is dropped. */
  readonly move?: 'select' | 'focus';
  /** The sides of boxes on which they asked for more neighbours, in order. */
  readonly more: readonly { readonly subject: Subject; readonly side: Side }[];
  /** How many columns of each dataset that they opened or closed. */
  readonly rows: readonly (readonly [dataset: string, count: number])[];
  /** How many entries of each list that they lengthened. */
  readonly lengths: readonly (readonly [list: string, count: number])[];
}

/** One neighbourhood and one panel. Its counts, marks and lists are judged over the whole graph. */
export interface View {
  /** The request as it was met: asking this again gives the same view. */
  readonly request: ViewRequest;
  /** The request named something that is not in the graph. */
  readonly namesUnknown: boolean;
  readonly totals: Counts;
  readonly scene: Scene;
  readonly details: Details;
}

export interface Counts {
  readonly datasets: number;
  readonly jobs: number;
}

export interface Box {
  readonly id: string;
  readonly title: string;
  readonly context: string;
  readonly icon: Caption['icon'];
  /** Its whole name. */
  readonly label: string;
  readonly isRestricted: boolean;
  readonly marks: readonly Mark[];
  /** How many neighbours on each side are not drawn. */
  readonly hidden: Readonly<Record<Side, number>>;
}

export interface JobBox extends Box {
  readonly isManual: boolean;
}

export interface DatasetBox extends Box {
  readonly tags: readonly string[];
  readonly states: readonly Chip[];
  /** Why it is stale, if it is. */
  readonly stale?: string;
  readonly columnCount: number;
  /** The columns that are drawn: none when it is closed. */
  readonly rows: readonly Row[];
}

export interface Row {
  readonly name: string;
  readonly shortName: string;
  readonly type?: string;
  readonly tags: readonly string[];
  readonly isMasked: boolean;
  readonly doubt?: Mark;
}

/** What a focus leaves out. */
export interface FocusNote {
  readonly title: string;
  readonly hidden: Counts;
  /** How many datasets on the path are not drawn. */
  readonly pathHidden: number;
  /** One more step would draw more. */
  readonly canGrow: boolean;
  readonly canShowAll: boolean;
}

/** All that the canvas draws, before it is laid out. */
export interface Scene extends Address {
  readonly datasets: readonly DatasetBox[];
  readonly jobs: readonly JobBox[];
  /** One for each job and dataset that are joined, whatever is selected. */
  readonly routes: readonly Wire[];
  readonly litWires: readonly Wire[];
  readonly unlitWires: readonly Wire[];
  /** The keys of the boxes and columns on the path. */
  readonly lit: readonly string[];
  /** Only when the whole graph is drawn. */
  readonly newestFailure?: Subject;
  readonly note?: FocusNote;
}

/** A line that selects its subject. */
export interface Link {
  readonly subject: Subject;
  readonly caption: Caption;
  readonly chips?: readonly Chip[];
  readonly mark?: Mark;
}

export type Entry =
  | {
      readonly kind: 'note';
      readonly link?: Link;
      readonly lines?: readonly string[];
      /** A producer's own words, which may have several lines. */
      readonly quotes?: readonly string[];
      readonly error?: string;
    }
  | {
      readonly kind: 'column';
      readonly subject: Subject;
      readonly chips: readonly Chip[];
      readonly type?: string;
      readonly description?: string;
    }
  | ({ readonly kind: 'check' } & Pick<Check, 'assertion' | 'column' | 'success'>)
  | {
      readonly kind: 'run';
      readonly id: string;
      readonly mark: Mark;
      readonly at: string;
      readonly line: string;
      readonly error?: string;
    }
  | { readonly kind: 'sql'; readonly job?: string; readonly sql: string };

/** The start of a list. */
export interface List {
  readonly title: string;
  readonly total: number;
  readonly entries: readonly Entry[];
}

export interface Overview extends Counts {
  readonly columns: number;
  readonly judgedAt?: string;
  readonly withoutLimit: number;
  readonly skipped: number;
  readonly lists: readonly List[];
}

export interface Selected {
  readonly subject: Subject;
  readonly caption: Caption;
  /** The whole name of the job or dataset. */
  readonly label: string;
  readonly stale?: { readonly text: string; readonly cause?: Subject };
  readonly description?: string;
  /** Names with their values. The page leaves out those with none. */
  readonly facts: Readonly<Record<string, string | undefined | readonly (string | Chip)[]>>;
  readonly lists: readonly List[];
}

/** What the panel shows. */
export type Details = Overview | Selected;

/** The closest results of a search. */
export interface Found {
  readonly total: number;
  readonly links: readonly Link[];
}
