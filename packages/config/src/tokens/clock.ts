import { didYouMean, epochSeconds, FaucetError, parseMoment, quoted } from '@faucet/core';
import { listed, type Problem } from '../document/faults.ts';
import { type Node, scalarsIn } from '../document/nodes.ts';

/** The one moment that all of a run's `${now.*}` tokens show. */
export interface Clock {
  readonly unixSeconds: number;
  /** The digits after the seconds' decimal point, as given; often none. */
  readonly fraction: string;
  readonly offsetMinutes: number;
}

/** Stricter than `parseMoment`. It captures the fraction, which must keep its last zeros. */
const MOMENT = /^\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d:\d\d(?:\.(\d+))?(?:Z|[+-](?:[01]\d|2[0-3]):[0-5]\d)?)?$/i;

/** Reads an RFC 3339 time or a date, in UTC unless it has an offset. With no text, it is now. */
export function parseClock(text?: string): Clock {
  if (text === undefined)
    return { unixSeconds: Math.floor(Date.now() / 1000), fraction: '', offsetMinutes: 0 };
  const [spelling, fraction = ''] = MOMENT.exec(text.trim()) ?? [];
  const moment = parseMoment(spelling ?? '');
  // Unix time has no leap second.
  if (moment === undefined || moment.second === 60) {
    const problem = spelling === undefined ? 'is not a date or an RFC 3339 time' : 'does not exist';
    throw new FaucetError('CONFIG_INVALID', `the clock ${quoted(text)} ${problem}`, {
      hint: 'Write it as 2025-01-31, 2025-01-31T06:00:00Z or 2025-01-31T06:00:00+02:00.',
    });
  }
  return { unixSeconds: epochSeconds(moment), fraction, offsetMinutes: moment.offset || 0 };
}

type UtcFormat = (format: string) => (time: Date) => string;

/** Gives the text of `${now.<field>}`. */
export type NowFormatter = (field: string) => string | Problem;

const STRFTIME = 'strftime.';
const DIRECTIVE = /%[-_0]?(.?)/gs;
const LIBRARY_DIRECTIVES = /^[aAbBdegGHIjmMpSuUVwWyY%]$/;

function offsetOf({ offsetMinutes }: Clock, separator: string): string {
  const distance = Math.abs(offsetMinutes);
  const digits = [Math.floor(distance / 60), distance % 60].map((each) => String(each).padStart(2, '0'));
  return (offsetMinutes < 0 ? '-' : '+') + digits.join(separator);
}

function namedFormats(clock: Clock): Map<string, string> {
  const fraction = clock.fraction === '' ? '' : `.${clock.fraction}`;
  const iso = `%FT%T${fraction}${clock.offsetMinutes === 0 ? 'Z' : offsetOf(clock, ':')}`;
  const fields = { year: '%Y', month: '%m', day: '%d', hour: '%H', minute: '%M', second: '%S' };
  return new Map(Object.entries({ date: '%F', datetime: iso, iso, ...fields, unix: '%s' }));
}

function strftime(format: string, clock: Clock, utcFormat: UtcFormat): string | Problem {
  const spelledOut: Record<string, string> = {
    F: '%Y-%m-%d',
    T: '%H:%M:%S',
    R: '%H:%M',
    D: '%m/%d/%y',
    s: String(clock.unixSeconds),
    z: offsetOf(clock, ''),
  };
  for (const [directive, letter = ''] of format.matchAll(DIRECTIVE)) {
    if (LIBRARY_DIRECTIVES.test(letter) || letter in spelledOut) continue;
    return {
      message: `unknown strftime directive ${directive}`,
      hint: 'Use %Y %y %m %d %e %j %H %I %M %S %p %a %A %b %B %u %w %U %W %V %G %g %F %T %R %D %s %z or %%.',
    };
  }
  // Formatting the shifted moment as UTC keeps the machine's time zone out of it.
  const wallTime = new Date((clock.unixSeconds + clock.offsetMinutes * 60) * 1000);
  return utcFormat(format.replace(DIRECTIVE, (directive, letter: string) => spelledOut[letter] ?? directive))(
    wallTime,
  );
}

export async function nowFormatter(clock: Clock): Promise<NowFormatter> {
  const { utcFormat } = await import('d3-time-format');
  const formats = namedFormats(clock);
  const known = `After "now." comes one of ${listed([...formats.keys(), 'strftime.FORMAT'])}.`;
  return (field) => {
    const format = field.startsWith(STRFTIME) ? field.slice(STRFTIME.length) : formats.get(field);
    if (format !== undefined) return strftime(format, clock, utcFormat);
    return { message: `unknown token \${now.${field}}`, hint: didYouMean(field, formats.keys()) ?? known };
  };
}

/** Undefined for a config that has no such token, which then does not wait for the library to load. */
export async function nowFormatterFor(config: Node, clock: Clock): Promise<NowFormatter | undefined> {
  return scalarsIn(config).some(({ text }) => text.includes('now.')) ? nowFormatter(clock) : undefined;
}
