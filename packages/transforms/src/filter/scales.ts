import {
  epochSeconds,
  isDated,
  isEndOfTime,
  isList,
  isMap,
  isNonFinite,
  isNumeric,
  Numeral,
  parseMoment,
  type TypeKind,
  type Value,
  valuesEqual,
} from '@faucet/core';

/** One way of comparing values. */
export interface Scale<Point = unknown> {
  /** Undefined for a value that has no place on this scale. */
  read(value: Value): Point | undefined;
  /** Negative, zero or positive; NaN for points that differ but have no order. */
  compare(a: Point, b: Point): number;
  /** A Map key that equal points share, so that a long list need not be searched. */
  bucket(point: Point): unknown;
}

interface Instant {
  readonly seconds: number;
  readonly fraction: string;
}

const itself = <Point>(point: Point): Point => point;

const TEXTS: Scale<string> = {
  read: (value) => (typeof value === 'string' ? value : undefined),
  compare: compareCodePoints,
  bucket: itself,
};

const BOOLEANS: Scale<boolean> = {
  read: (value) => (typeof value === 'boolean' ? value : undefined),
  compare: (a, b) => Number(a) - Number(b),
  bucket: itself,
};

const NESTED: Scale<Value> = {
  read: (value) => (isList(value) || isMap(value) ? value : undefined),
  compare: (a, b) => (valuesEqual(a, b) ? 0 : Number.NaN),
  bucket: isList,
};

const NUMERALS: Scale<Numeral> = {
  read: (value) => (value instanceof Numeral ? value : undefined),
  compare: (a, b) => a.compare(b),
  bucket: (point) => Number(point.text),
};

/** For a field declared numeric, where a string can only mean a number. NaN and infinities are JS numbers. */
const NUMBERS: Scale<Numeral | number> = {
  read(value) {
    if (typeof value !== 'string') return NUMERALS.read(value);
    return isNonFinite(value) ? Number(value) : Numeral.parse(value);
  },
  compare(a, b) {
    if (a instanceof Numeral) return b instanceof Numeral ? a.compare(b) : -b;
    if (b instanceof Numeral) return a;
    return Object.is(a, b) ? 0 : a - b;
  },
  bucket: (point) => (point instanceof Numeral ? Number(point.text) : point),
};

const INSTANTS: Scale<Instant> = {
  read(value) {
    if (isEndOfTime(value)) return { seconds: value === 'infinity' ? Infinity : -Infinity, fraction: '' };
    const moment = typeof value === 'string' ? parseMoment(value) : undefined;
    return moment && { seconds: epochSeconds(moment), fraction: moment.fraction };
  },
  compare: (a, b) =>
    a.seconds === b.seconds ? compareCodePoints(a.fraction, b.fraction) : a.seconds - b.seconds,
  bucket: (point) => point.seconds,
};

const TIMES: Scale<Instant> = {
  ...INSTANTS,
  read(value) {
    if (typeof value !== 'string') return undefined;
    return INSTANTS.read(value.startsWith('24:') ? `1970-01-02T00${value.slice(2)}` : `1970-01-01T${value}`);
  },
};

/** The scale on which a field of this kind meets the operand. Undefined if they can never meet. */
export function scaleFor(kind: TypeKind, operand: Value, isOrdering: boolean): Scale | undefined {
  return scalesOf(kind, isOrdering && !isEndOfTime(operand)).find(
    (scale) => scale.read(operand) !== undefined,
  );
}

function scalesOf(kind: TypeKind, textMayBeTime: boolean): Scale[] {
  if (isNumeric(kind)) return [NUMBERS];
  if (isDated(kind)) return [INSTANTS];
  if (kind === 'time') return [TIMES];
  if (kind === 'boolean') return [BOOLEANS];
  if (kind === 'array') return [NESTED];
  const strings = textMayBeTime ? [INSTANTS, TEXTS] : [TEXTS];
  return kind === 'json' || kind === 'any' ? [...strings, NUMERALS, BOOLEANS, NESTED] : strings;
}

/** JavaScript's own `<` compares UTF-16 units, which puts emoji before U+E000 to U+FFFF. */
function compareCodePoints(a: string, b: string): number {
  if (a === b) return 0;
  let at = 0;
  while (a.charCodeAt(at) === b.charCodeAt(at)) at++;
  return (a.codePointAt(at) ?? -1) - (b.codePointAt(at) ?? -1);
}
