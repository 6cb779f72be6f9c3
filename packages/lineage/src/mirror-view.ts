import { messageWithoutLiterals } from './full/discretion.ts';
import type { RunView } from './model/run-view.ts';

/** A mirror's own run has no datasets: those are in the runs of its tables. It reports a failure that comes before any. */
export const MIRROR_VIEW: RunView = {
  read: () => {},
  written: () => {},
  report: () => ({ inputs: [], outputs: [], warnings: [] }),
  messageOf: (error) => messageWithoutLiterals(error, ''),
};
