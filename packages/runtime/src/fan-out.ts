import {
  asFaucetError,
  type Cell,
  FaucetError,
  isList,
  isMap,
  type PlannedRow,
  quoted,
  textOf,
} from '@faucet/core';
import { type Invocation, prepareInvocation, runsAfter } from './invocations.ts';
import { DEFAULT_KEY_PATH, type ParentRecords } from './parent-records.ts';
import type { RunSettings } from './settings.ts';

/** An invocation that waits for its turn. */
export interface Task {
  readonly invocation: Invocation;
  /** Why it fails without reading or writing. */
  readonly refusal?: FaucetError;
  /** It is a partition that an earlier run finished, so it does not run. */
  readonly isFinished?: boolean;
  /** Takes the parent record's values out of a message. */
  conceal?(message: string): string;
}

/** A task for each of the parent's records. `template` is the row with its tokens as they were written. */
export async function fanOut(
  template: Invocation,
  records: ParentRecords,
  { context, signal }: RunSettings,
): Promise<Task[]> {
  if (records.error !== undefined) return [{ invocation: template, refusal: records.error }];
  const { row } = template;
  const { keyPath = DEFAULT_KEY_PATH, bind } = row.parent!;
  const keys = new Set<string | undefined>();
  const tasks: Task[] = [];
  for (const values of records) {
    // The row is then skipped as a whole.
    if (signal.aborted) return [{ invocation: template }];
    const parentKey = keyText(values(keyPath));
    try {
      checkKey(row, parentKey, keys);
      const { source, sink, conceal } = await bind(values);
      tasks.push({
        invocation: { ...(await prepareInvocation({ ...row, source, sink }, context)), parentKey },
        conceal,
      });
    } catch (thrown) {
      tasks.push({ invocation: { ...template, parentKey }, refusal: asFaucetError(thrown) });
    }
    keys.add(parentKey);
  }
  return tasks;
}

function keyText(cell: Cell): string | undefined {
  return cell === undefined || cell === null || isList(cell) || isMap(cell) ? undefined : textOf(cell);
}

/** Two invocations with one key would share a bookmark, and one of them would miss rows. */
function checkKey(
  { parent, state }: PlannedRow,
  key: string | undefined,
  earlier: ReadonlySet<string | undefined>,
): void {
  const name = quoted(parent!.keyPath ?? DEFAULT_KEY_PATH);
  const hint = `Set "parent_key" to a field that tells the records of row ${quoted(parent!.rowId)} apart.`;
  if (key === undefined && (state !== undefined || parent!.keyPath !== undefined))
    throw new FaucetError('UNKNOWN_FIELD', `the parent record has no text or number in its key ${name}`, {
      hint,
    });
  if (state !== undefined && earlier.has(key))
    throw new FaucetError(
      'BAD_INPUT',
      `two parent records have the same ${name}, and would share one state`,
      { hint },
    );
}

/** Who writes to each destination. A parent's records and partitions can make destinations that no check before the run saw. */
export class Claims {
  readonly #byDestination = new Map<
    string,
    { replacing: Invocation[]; appending: Map<string, PlannedRow> }
  >();

  constructor(private readonly templates: readonly Invocation[]) {}

  add(invocation: Invocation): void {
    const { destination } = invocation.sink;
    if (destination === undefined) return;
    const claims = this.#byDestination.get(destination.id) ?? {
      replacing: [] as Invocation[],
      appending: new Map(),
    };
    if (destination.replaces) claims.replacing.push(invocation);
    else claims.appending.set(invocation.row.id, invocation.row);
    this.#byDestination.set(destination.id, claims);
  }

  /** How running this one, which has been added, would lose data. The destination may hold a record's value. */
  async conflictOf(invocation: Invocation): Promise<FaucetError | undefined> {
    const { row, source, sink } = invocation;
    if (sink.destination === undefined) return undefined;
    const { id, replaces } = sink.destination;
    const conflict = (message: string, hint: string): FaucetError =>
      new FaucetError('DESTINATION_CONFLICT', message, { hint, detail: `It is ${id}.` });
    if (replaces && (await source.reads?.())?.includes(id))
      return conflict(
        'the output is also an input',
        'Write somewhere else, where no glob of the source reaches.',
      );

    const { replacing, appending } = this.#byDestination.get(id)!;
    const rival =
      replacing.find(
        (other) => other !== invocation && (replaces || !runsAfter(row, other.row, this.templates)),
      )?.row ?? [...appending.values()].find((other) => replaces && !runsAfter(other, row, this.templates));
    if (rival === undefined) return undefined;
    const differing = row.parent
      ? `a field that differs from record to record, as in \${${row.parent.rowId}.id}`
      : '${row_id} and ${partition.id}';
    return conflict(
      rival.id === row.id && row.parent
        ? `two records of row ${quoted(row.parent.rowId)} would replace the same destination`
        : `this row and row ${quoted(rival.id)} have the same destination, and one would replace it`,
      `Name it after ${differing}, or append to it.`,
    );
  }
}
