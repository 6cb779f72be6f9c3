import type { CatalogFunction } from '@faucet/core';
import { Unresolved } from '../unresolved.ts';
import { NO_EDGES, union } from './edges.ts';
import { addNotes, callAround, newNotes, type Scope } from './scope.ts';
import { traceSelect } from './select.ts';
import { anyOf, type Column, computed, named, rowOf, type Value } from './values.ts';

export interface Arguments {
  readonly values: readonly Value[];
  /** Whether some are given by name, so that their order tells nothing. */
  readonly hasNames: boolean;
}

/** The value of each parameter. Where it is not plain which argument is which, it may be any of them. */
function bound(
  { parameters = [], maxArguments }: CatalogFunction,
  { values, hasNames }: Arguments,
): readonly Value[] {
  return hasNames || maxArguments === undefined ? parameters.map(() => anyOf(values)) : values;
}

/** What a function in SQL returns, traced through its body. Undefined if it has none that can be traced. */
export function traceBody(
  name: string,
  overload: CatalogFunction,
  given: Arguments,
  caller: Scope,
): Value | undefined {
  const { trace } = caller;
  const body = trace.lookups.body(overload);
  const outer = callAround(caller)?.stack ?? [];
  if (body === undefined || outer.includes(overload)) return undefined;
  const args = bound(overload, given);
  const parameters = (overload.parameters ?? []).map((each, index) =>
    named(each, args[index] ?? computed([])),
  );
  const scope: Scope = {
    trace,
    notes: newNotes(),
    items: [{ columns: parameters, influences: NO_EDGES, ranges: [{ name, columns: parameters }] }],
    call: { args, stack: [...outer, overload] },
  };
  try {
    const { columns, influences } = traceSelect(body, scope);
    addNotes(caller.notes, scope.notes);
    const result = (from: readonly Column[]): Value => {
      const value = anyOf(from);
      return { ...value, edges: union([value.edges, influences]) };
    };
    const { fields } = overload;
    // One column may be the whole of a composite result.
    return fields?.length === columns.length && columns.length > 1
      ? rowOf(columns.map((column, index) => named(fields[index]!, result([column]))))
      : { ...result(columns), shape: 'unknown' };
  } catch (thrown) {
    if (thrown instanceof Unresolved && thrown.code === 'NOT_SUPPORTED') return undefined;
    throw thrown;
  }
}
