import { type ComponentContext, filteredLogger, type PlannedRow, Secrets } from '@faucet/core';
import { SensitiveFields } from './sensitive-fields.ts';

/** What a child's invocation must not say of its parent's record, whose fields are masked or tagged. */
export interface ParentPrivacy {
  /** Stands for the parent key in logs and summaries. Set if that key is such a field. */
  readonly keyLabel?: string;
  /** Its tokens take such a value. */
  readonly takesValues: boolean;
  /** They take it into a transform, and so into its own records. */
  readonly storesValues?: boolean;
  conceal(text: string): string;
}

export const DEFAULT_KEY_PATH = 'id';

/** Whether the field that tells a child's invocations apart is masked or tagged, in the parent or in the child. */
export function hasSensitiveKey(child: PlannedRow, parent: PlannedRow): boolean {
  const path = child.parent!.keyPath ?? DEFAULT_KEY_PATH;
  return SensitiveFields.of(parent).mayHave(path) || SensitiveFields.of(child).has(path);
}

/** Masks these values in text, also where a URL has them. */
export function scrubberOf(values: readonly string[]): (text: string) => string {
  const secrets = new Secrets();
  for (const value of values) {
    secrets.add(value);
    secrets.add(encodeURI(value.toWellFormed()));
  }
  return (text) => secrets.scrub(text);
}

/** The context with a log that conceals each line. */
export function concealing<Context extends ComponentContext>(
  context: Context,
  conceal: (text: string) => string,
): Context {
  const log = filteredLogger((level, ...line) => context.log[level](...line), conceal, ['row', 'code']);
  return { ...context, log };
}
