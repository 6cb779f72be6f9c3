import type { Side, Subject } from '../../src/model/subject.ts';

/** What the parts of the page can ask of it. */
export interface Actions {
  select(subject: Subject | undefined): void;
  /** With none, the whole graph is drawn. */
  focusOn(subject: Subject | undefined): void;
  setDepth(depth: number): void;
  /** Draws this many of a dataset's columns. 0 closes it. */
  setRows(dataset: string, count: number): void;
  /** Draws more of the neighbours on one side of a dataset or job. */
  drawMore(subject: Subject, side: Side): void;
  /** Shows this many entries of one of the panel's lists. */
  setLength(list: string, count: number): void;
}
