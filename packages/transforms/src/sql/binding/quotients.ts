// DuckDB divides and averages in doubles, and gives Infinity or null for a division by zero.
// Here a quotient of exact numbers is a decimal, and a division by zero fails.
import { Ascii, type Batch, type RawCells } from '@faucet/core';
import { MOST_DECIMAL_DIGITS } from '@faucet/duckdb/types/type.ts';
import { call, constant, decimal, literal, operation, withNamesakes, wrap } from '../analysis/edits.ts';
import { castTo, functionOf, type Node, nodesIn } from '../analysis/syntax.ts';
import { TALLY_BASE } from '../tables/macros.ts';
import { type Bound, scaleOf, typeOf } from './plan.ts';

export const QUOTIENT_PLACES = 16;
/** The last places come from the remainder, so that a long dividend still fits 128 bits. */
const LAST_PLACES = 8;

const DIVISIONS = ['/', '//', 'divide'];
const AVERAGES = ['avg', 'mean'];
const REMAINDERS = ['%', 'mod', 'fmod', 'fdiv'];

const isFloat = (node: Bound): boolean => /^(DOUBLE|FLOAT)$/.test(typeOf(node)?.id ?? '');

/** The places of an argument before DuckDB made a float of it. Infinity if it is not exact. */
function placesOf(argument: Bound): number {
  const given = argument.expression_class === 'BOUND_CAST' && isFloat(argument) ? argument.child! : argument;
  return /NULL/.test(typeOf(given)?.id ?? '') ? 0 : (scaleOf(given) ?? Infinity);
}

const isWritten = ({ query_location }: Node): boolean => (query_location as number) < 2 ** 32;

function divisionsIn(root: Node): Node[] {
  return [...nodesIn(root)].filter((node) => DIVISIONS.includes(functionOf(node)));
}

/** Those in a pivot are left out. */
export function averagesIn(root: Node): Node[] {
  const nodes = [...nodesIn(root)];
  const pivoted = new Set(
    nodes.flatMap(({ aggregates = [] }) => aggregates.flatMap((each) => [...nodesIn(each)])),
  );
  return nodes.filter((node) => AVERAGES.includes(functionOf(node)) && !pivoted.has(node));
}

/** Makes a division of an average, with the same filter and window. */
export function splitAverage(average: Node): void {
  wrap(average, (inner) => {
    const [sum, count] = ['sum', 'count'].map((name) => ({ ...inner, function_name: name }));
    return operation('/', sum!, call('nullif', count!, constant('INTEGER', 0)));
  });
}

/** Changes the divisions whose arguments the plan shows to be exact. Tells whether there were any. */
export function divideExactly(root: Node, plan: Node): boolean {
  const places = new Map<unknown, number[]>();
  for (const node of nodesIn(plan) as Iterable<Bound>) {
    const { expression_class: kind, name = '', children = [], query_location: location } = node;
    if (!isFloat(node) || !isWritten(node)) continue;
    // DuckDB puts a constant in the place of a call on a column that has only nulls.
    if (kind === 'BOUND_CONSTANT' && !places.has(location)) places.set(location, []);
    if (!DIVISIONS.includes(name)) continue;
    const known = places.get(location);
    places.set(
      location,
      children.map((child, at) => Math.max(placesOf(child), known?.[at] ?? 0)),
    );
  }
  const exact = withNamesakes(divisionsIn(root), (node) => places.get(node.query_location)).filter(
    ([{ children }, scales]) =>
      scales.every(Number.isFinite) &&
      !children!.some(({ cast_type }) => /DOUBLE|FLOAT/.test(cast_type?.id ?? '')),
  );
  for (const [node, [above, below = 0]] of exact)
    wrap(node, (inner) => {
      if (above === undefined) return literal(decimal(MOST_DECIMAL_DIGITS, QUOTIENT_PLACES), null);
      const [dividend, divisor] = inner.children!;
      return quotient(dividend!, above, divisor!, below);
    });
  return exact.length > 0;
}

export function pivotedAveragesIn(root: Node): Node[] {
  const others = new Set(averagesIn(root));
  return [...nodesIn(root)].filter((node) => AVERAGES.includes(functionOf(node)) && !others.has(node));
}

/** A pivot takes only one aggregate in an expression, so there an exact average is one sum that also counts its terms. */
export function tallyAverage(average: Node, places: number): void {
  wrap(average, (inner) => {
    const base = literal({ id: 'HUGEINT' }, String(TALLY_BASE));
    const term = operation(
      '+',
      operation('*', digitsOf(inner.children![0]!, places), base),
      constant('INTEGER', 1),
    );
    return call('faucet_mean', { ...inner, function_name: 'sum', children: [term] }, ...scaling(places, 0));
  });
}

function quotient(dividend: Node, above: number, divisor: Node, below: number): Node {
  return call(
    'faucet_quotient',
    digitsOf(dividend, above),
    digitsOf(divisor, below),
    ...scaling(above, below),
  );
}

function digitsOf(number: Node, places: number): Node {
  return places === 0
    ? castTo({ id: 'HUGEINT' }, number)
    : call('faucet_digits', castTo(decimal(MOST_DECIMAL_DIGITS, places), number));
}

/** The last arguments of `faucet_quotient`, for a dividend and a divisor with these places. */
function scaling(above: number, below: number): Node[] {
  const scale = Math.max(QUOTIENT_PLACES, above);
  const shift = scale + below - above;
  const last = Math.min(shift, LAST_PLACES);
  const power = (digits: number): Node => literal({ id: 'HUGEINT' }, `1${'0'.repeat(digits)}`);
  const unit = literal(decimal(MOST_DECIMAL_DIGITS, scale), `0.${'1'.padStart(scale, '0')}`);
  return [power(shift - last), power(last), unit];
}

/** For the divisions that DuckDB still does itself. Tells whether there were any. */
export function refuseZeros(root: Node): boolean {
  const divisors = [...nodesIn(root)]
    .flatMap((node) => ([...DIVISIONS, ...REMAINDERS].includes(functionOf(node)) && node.children![1]) || [])
    .filter(({ value }) => !Number(value?.value));
  for (const divisor of divisors) wrap(divisor, (inner) => call('faucet_divisor', inner));
  return divisors.length > 0;
}

/** A quotient has no more places than it needs: 0.1, and not 0.1000000000000000. */
export function trimQuotients(batch: Batch, indexes: readonly number[]): Batch {
  for (const index of indexes) {
    const { chunk, bounds } = batch.columns[index]!.cells as RawCells;
    for (let at = 0; at < bounds.length; at += 2) {
      if (bounds[at]! < 0) continue;
      let end = bounds[at + 1]!;
      while (chunk.bytes[end - 1] === Ascii.Zero) end--;
      bounds[at + 1] = chunk.bytes[end - 1] === Ascii.Dot ? end - 1 : end;
    }
  }
  return batch;
}
