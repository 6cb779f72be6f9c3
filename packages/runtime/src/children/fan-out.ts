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
import { storesBookmark } from '../plan/guarantee.ts';
import { hasTargetForEach, type Invocation, prepareInvocation } from '../plan/invocation.ts';
import { retrying } from '../plan/retry.ts';
import type { RunSettings } from '../plan/settings.ts';
import { concealing, DEFAULT_KEY_PATH, type ParentPrivacy, scrubberOf } from '../privacy/parent-privacy.ts';
import { SensitiveFields } from '../privacy/sensitive-fields.ts';
import { hideKeys, withoutClearKeys } from '../state/hidden-keys.ts';
import { keepsState, type StatefulInvocation } from '../state/keeper-for.ts';
import { needsReceipts } from '../state/receipts.ts';
import { RowState } from '../state/row-state.ts';
import { refusalOfStates } from '../state/sink-rights.ts';
import type { LinkedTask, ParentRecord, ParentRecords } from './parent-records.ts';

/** Makes a task when its turn comes. A parent may have millions of records, and a task takes kilobytes. */
export interface ChildTasks {
  readonly count: number;
  /** With `only`, the task is good for its destination alone, and cannot run. */
  at(index: number, only?: 'sink'): Promise<LinkedTask>;
}

/** A task for each record of the parent's invocations. `template` is the row with its tokens as they were written. */
export async function fanOut(
  pipeline: string,
  template: Invocation,
  parents: readonly ParentRecords[],
  settings: RunSettings,
): Promise<ChildTasks> {
  const { row, replacesTarget } = template;
  const { keyPath = DEFAULT_KEY_PATH, paths, bind } = row.parent!;
  const keyOf = ({ values }: ParentRecord): string | undefined => keyText(values.get(keyPath));
  const records = recordsLeftFor(row, parents, keyOf);
  const ownFields = SensitiveFields.of(row);
  const isSensitive = (path: string): boolean =>
    ownFields.has(path) || parents.some((each) => each.isSensitive(path));
  const hidesKey = isSensitive(keyPath);
  const sensitivePaths = paths.filter(isSensitive);
  const withoutKeys = (text: string): string => (hidesKey ? withoutClearKeys(text, pipeline, row.id) : text);

  /** `concealTokens` is known once the tokens are filled in. */
  function privacyOf(
    { values }: ParentRecord,
    index: number,
    concealTokens?: (text: string) => string,
  ): ParentPrivacy | undefined {
    const takesValues = sensitivePaths.length > 0;
    if (!hidesKey && !takesValues) return undefined;
    const scrub = scrubberOf(sensitivePaths.flatMap((path) => keyText(values.get(path)) ?? []));
    return {
      keyLabel: hidesKey ? `#${index + 1}` : undefined,
      takesValues,
      conceal: (text) => scrub(withoutKeys(takesValues && concealTokens ? concealTokens(text) : text)),
    };
  }

  let rowState: RowState | undefined;
  try {
    const error = parents.find((each) => each.error !== undefined)?.error;
    if (error !== undefined) throw error;
    rowState = await retrying(
      row,
      { ...settings, context: concealing(settings.context, withoutKeys) },
      async () => {
        if (hidesKey && keepsState(template)) await hideKeys(pipeline, template, settings);
        return readyStates(pipeline, template, records, settings);
      },
    );
  } catch (thrown) {
    const invocation: StatefulInvocation = {
      ...template,
      parentPrivacy: hidesKey ? { takesValues: false, conceal: withoutKeys } : undefined,
    };
    return {
      count: 1,
      at: async () => ({ invocation, refusal: asFaucetError(thrown), conceal: withoutKeys }),
    };
  }
  // The row is then skipped as a whole.
  if (settings.signal.aborted && records.length > 0)
    return { count: 1, at: async () => ({ invocation: template }) };
  const firstWithKey = new Map<string | undefined, number>();
  for (let index = records.length - 1; index >= 0; index--) firstWithKey.set(keyOf(records[index]!), index);

  async function at(index: number, only?: 'sink'): Promise<LinkedTask> {
    const record = records[index]!;
    const { id, isCarriedOver, values } = record;
    const parentKey = keyOf(record);
    try {
      settings.signal.throwIfAborted();
      checkKey(template, parentKey, firstWithKey.get(parentKey) !== index);
      const { source, sink, transforms, conceal } = await bind((path) => values.get(path), only);
      const privacy = privacyOf(record, index, conceal);
      const context = privacy ? concealing(settings.context, privacy.conceal) : settings.context;
      const invocation: StatefulInvocation = {
        parentKey,
        parentPrivacy: privacy && {
          ...privacy,
          storesValues: privacy.takesValues && transforms !== undefined,
        },
        rowState,
        pending: id === undefined ? undefined : { id, isCarriedOver },
        replacesTarget,
        ...(await prepareInvocation(
          { ...row, source, sink, transforms: transforms ?? row.transforms },
          context,
        )),
      };
      return { invocation, record, conceal: (message) => conceal(withoutKeys(message)) };
    } catch (thrown) {
      const parentPrivacy = privacyOf(record, index);
      const invocation: StatefulInvocation = { ...template, parentKey, parentPrivacy };
      return { invocation, refusal: asFaucetError(thrown), conceal: parentPrivacy?.conceal };
    }
  }
  return { count: records.length, at };
}

/** A record that an earlier run left gives way to a newer one with its key. */
function recordsLeftFor(
  { id }: PlannedRow,
  parents: readonly ParentRecords[],
  keyOf: (record: ParentRecord) => string | undefined,
): ParentRecord[] {
  const all = parents.flatMap(({ records }) => records).filter(({ rowsLeft }) => rowsLeft.has(id));
  const newKeys = new Set(all.filter(({ isCarriedOver }) => !isCarriedOver).map(keyOf));
  newKeys.delete(undefined);
  for (const record of all)
    if (record.isCarriedOver && newKeys.has(keyOf(record))) record.rowsLeft.delete(id);
  return all.filter(({ rowsLeft }) => rowsLeft.has(id));
}

/** Checks once what every invocation of the row needs of its states. */
async function readyStates(
  pipeline: string,
  template: Invocation,
  records: readonly ParentRecord[],
  settings: RunSettings,
): Promise<RowState | undefined> {
  if (keepsState(template)) return RowState.verified(pipeline, template, settings);
  const hasReceipts = needsReceipts(template) && records.some(({ id }) => id !== undefined);
  const refusal =
    hasReceipts && !hasTargetForEach(template.row) && (await refusalOfStates(template, settings.signal));
  if (refusal) throw refusal;
  return undefined;
}

function keyText(cell: Cell): string | undefined {
  return cell === undefined || cell === null || isList(cell) || isMap(cell) ? undefined : textOf(cell);
}

/** Two invocations with one key would share a bookmark, and one of them would miss rows. */
function checkKey(template: Invocation, key: string | undefined, isRepeated: boolean): void {
  const { parent, state } = template.row;
  const hasState = state !== undefined || storesBookmark(template);
  const name = quoted(parent!.keyPath ?? DEFAULT_KEY_PATH);
  const hint = `Set "parent_key" to a field that tells the records of row ${quoted(parent!.rowId)} apart.`;
  if (key === undefined && (hasState || parent!.keyPath !== undefined))
    throw new FaucetError('UNKNOWN_FIELD', `the parent record has no text or number in its key ${name}`, {
      hint,
    });
  if (hasState && isRepeated)
    throw new FaucetError(
      'BAD_INPUT',
      `two parent records have the same ${name}, and would share one state`,
      { hint },
    );
}
