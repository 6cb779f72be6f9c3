import type { FaultKind } from '@faucet/core';

/** A value that a column cannot hold, or that it would change on the way in. */
export class Unfit {
  constructor(
    readonly problem: string,
    readonly hint = 'Convert it with the cast transform, or set on_invalid_value to null.',
    readonly kind?: FaultKind,
  ) {}
}

/** For a value of another type than its column, as against one that is too large or too fine for it. */
export function wrongType(problem: string, hint?: string): never {
  throw new Unfit(problem, hint, 'type_mismatch');
}

/** Whether storing a value goes through, or throws Unfit. */
export function succeeds(store: () => unknown): boolean {
  try {
    store();
    return true;
  } catch (thrown) {
    if (thrown instanceof Unfit) return false;
    throw thrown;
  }
}
