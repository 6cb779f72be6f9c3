import { type PlannedRow, quoted } from '@faucet/core';
import { hasTargetForEach, type Invocation } from '../plan/invocation.ts';
import type { RunSettings } from '../plan/settings.ts';
import { hasLoadedRows, keepsItsRows, stale } from '../state/stale-bookmark.ts';
import type { SavedState } from '../state/state-format.ts';
import { digest } from '../state/subject.ts';

type Saved = Record<string, NonNullable<SavedState['children']>[string]>;

function descendantsOf(id: string, rows: readonly PlannedRow[]): PlannedRow[] {
  return rows
    .filter(({ parent }) => parent?.rowId === id)
    .flatMap((row) => [row, ...descendantsOf(row.id, rows)]);
}

function digestOf({ identity }: PlannedRow): string {
  return digest(JSON.stringify([identity?.source, identity?.target]));
}

/** The rows below a parent, as its bookmark knows them. A child has no other record of what it has loaded. */
export class ChildRows {
  saved: Saved | undefined;

  constructor(
    private readonly parent: Invocation,
    private readonly templates: readonly Invocation[],
    private readonly deferred: readonly PlannedRow[],
  ) {}

  /** Throws if a child is new, has changed or has lost its rows, since the records that it needs will not come again. */
  async resume(state: SavedState | undefined, { keepBookmark, signal }: RunSettings): Promise<void> {
    const { parent, templates, deferred } = this;
    // A state in format 1 does not say which children there were.
    const isBinding = state?.of !== undefined && hasLoadedRows(state) && !keepBookmark;
    const saved: Saved = {};
    for (const row of descendantsOf(parent.row.id, [...templates.map((each) => each.row), ...deferred])) {
      const before = state?.children?.[row.id];
      const child = templates.find((each) => each.row === row);
      const canBeAsked = child !== undefined && keepsItsRows(child) && !hasTargetForEach(row);
      const hasLost = Boolean(before?.has_rows) && canBeAsked && !(await child.sink.hasRows!(signal));
      const problem =
        before === undefined
          ? 'is new'
          : before.of !== digestOf(row)
            ? 'has another source or target now'
            : hasLost && 'has a target that is gone or empty';
      if (isBinding && problem)
        throw stale(
          parent,
          `row ${quoted(row.id)} ${problem}, and the bookmark of its parent is past records that it needs`,
        );
      saved[row.id] = { of: digestOf(row), has_rows: Boolean(before?.has_rows) && !hasLost };
    }
    this.saved = saved;
  }

  noteRowsOf(rowId: string): void {
    const before = this.saved?.[rowId];
    if (before !== undefined) this.saved![rowId] = { ...before, has_rows: true };
  }
}
