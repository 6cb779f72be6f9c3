/** Why a column looks personal. It holds none of its values. */
export interface PersonalSign {
  /** What it seems to hold, such as `email`. */
  readonly kind: string;
  readonly by: 'name' | 'values';
}

/** How many rows are looked at. */
export const SAMPLED_ROWS = 100;

/** By the last words of a name, so that `email_verified` and `phone_count` do not count. */
const NAMES = Object.entries({
  email: 'e_?mail(_?addr(ess)?)?',
  phone: '(tele|cell_?|mobile_?)?phone(_?(number|num|no))?|mobile_?number|msisdn',
  name: '(first|last|given|family|middle|maiden|full|sur)_?name',
  birth_date: 'dob|birth_?(date|day)|date_?of_?birth',
  ip_address: 'ip(_?addr(ess)?)?',
  address: '(street|home|billing|shipping|postal|mailing)_?address|address_?line|street|^address',
  national_id:
    'ssn|social_?security(_?(number|no))?|(national|tax)_?id|(passport|drivers?_?licen[cs]e)(_?(number|no))?',
  bank_account: 'iban|bank_?account(_?(number|no))?',
  card_number: 'credit_?card(_?(number|no))?|card_?number',
});

function passesLuhn(digits: string): boolean {
  const sum = [...digits].reverse().reduce((total, digit, at) => {
    const value = Number(digit) * (at % 2 ? 2 : 1);
    return total + (value > 9 ? value - 9 : value);
  }, 0);
  return sum % 10 === 0;
}

function isIban(text: string): boolean {
  if (!/^[A-Z]{2}\d\d[A-Z\d]{11,30}$/.test(text)) return false;
  const digits = (text.slice(4) + text.slice(0, 4)).replace(/[A-Z]/g, (letter) =>
    String(Number.parseInt(letter, 36)),
  );
  return BigInt(digits) % 97n === 1n;
}

const bare = (text: string): string => text.replace(/[ -]/g, '');

/** Each with the share of values that must have it. An address counts inside longer text too. */
const SHAPES: readonly (readonly [kind: string, share: number, has: (text: string) => boolean])[] = [
  ['email', 0.1, (text) => /[\w.+-]@[a-z\d-]+(\.[a-z\d-]+)*\.[a-z]{2,}/i.test(text)],
  ['national_id', 0.5, (text) => /^\d{3}-\d\d-\d{4}$/.test(text)],
  // One number in ten passes the check by chance.
  ['card_number', 0.9, (text) => /^[3-6]\d{14,15}$/.test(bare(text)) && passesLuhn(bare(text))],
  ['bank_account', 0.5, (text) => isIban(bare(text))],
  ['phone', 0.5, (text) => /^(\+\d([ ()-]{0,2}\d){7,14}|(\(\d{3}\) ?|\d{3}-)\d{3}-\d{4})$/.test(text)],
  [
    'ip_address',
    0.9,
    (text) => /^((25[0-5]|2[0-4]\d|1?\d?\d)\.){3}(25[0-5]|2[0-4]\d|1?\d?\d)(\/32)?$/.test(text),
  ],
];

export function personalSign(name: string, values: readonly unknown[]): PersonalSign | undefined {
  const texts = values.flatMap((value) =>
    typeof value === 'string' && value.trim() !== '' ? value.trim() : [],
  );
  const shape = SHAPES.find(
    ([, share, has]) => texts.length > 0 && texts.filter(has).length >= share * texts.length,
  );
  if (shape !== undefined) return { kind: shape[0], by: 'values' };
  const words = name
    .replace(/([a-z\d])([A-Z])/g, '$1_$2')
    .toLowerCase()
    .replace(/[^a-z\d]+/g, '_');
  if (/^(is|has)_/.test(words)) return undefined;
  const [kind] = NAMES.find(([, pattern]) => new RegExp(`(^|_)(${pattern})s?_?\\d*$`).test(words)) ?? [];
  return kind === undefined ? undefined : { kind, by: 'name' };
}
