const JSON_NUMBER = /^-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][+-]?\d+)?$/;
const NUMBER_PARTS = /^(-?)(\d+)(?:\.(\d+))?(?:[eE]([+-]?\d+))?$/;

/** A number as sign x 0.digits x 10^exponent, with no zero at either end of the digits. */
export interface Scientific {
  readonly sign: -1 | 0 | 1;
  readonly digits: string;
  readonly exponent: number;
}

/** A number kept as its digits, so that none is ever rounded. The text is a valid JSON number. */
export class Numeral {
  constructor(readonly text: string) {}

  static parse(text: string): Numeral | undefined {
    return JSON_NUMBER.test(text) ? new Numeral(text) : undefined;
  }

  /** Whether it is written with neither a fraction nor an exponent. */
  get isInteger(): boolean {
    return !/[.eE]/.test(this.text);
  }

  toScientific(): Scientific {
    const [, minus, whole = '', fraction = '', exponent = '0'] = NUMBER_PARTS.exec(this.text)!;
    const all = whole + fraction;
    const first = all.search(/[1-9]/);
    if (first < 0) return { sign: 0, digits: '', exponent: 0 };
    let end = all.length;
    while (all[end - 1] === '0') end--;
    return {
      sign: minus ? -1 : 1,
      digits: all.slice(first, end),
      exponent: whole.length - first + Number(exponent),
    };
  }

  /** Orders by value: negative, zero or positive. 1 equals 1.0. */
  compare(other: Numeral): number {
    // Rounding to a double keeps order, so only numbers that round alike need their digits compared.
    const roughly = Number(this.text) - Number(other.text);
    if (roughly < 0 || roughly > 0) return roughly;
    const [a, b] = [this.toScientific(), other.toScientific()];
    if (a.sign !== b.sign) return a.sign - b.sign;
    if (a.exponent === b.exponent && a.digits === b.digits) return 0;
    const larger = a.exponent === b.exponent ? a.digits > b.digits : a.exponent > b.exponent;
    return larger ? a.sign : -a.sign;
  }
}

/** Whether the shortest spelling of the nearest double is this number. */
export function isShortestDouble(number: Numeral, nearest: number = Number(number.text)): boolean {
  const shortest = String(nearest);
  return shortest === number.text || Numeral.parse(shortest)?.compare(number) === 0;
}
