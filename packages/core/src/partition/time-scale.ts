import { epochSeconds, type Moment, parseMoment, spellDate, spellTimestamp } from '../data/moment.ts';
import { Numeral } from '../data/numeral.ts';
import type { PartitionOptions } from './block.ts';
import type { Scale } from './grid.ts';
import { Zone } from './zone.ts';

const MICROS = 1_000_000n;
const SECONDS_IN = { '': 1, s: 1, m: 60, h: 3600, d: 86_400, w: 604_800 } as const;
/** Keeps the 10,000th chunk within the years that a Date can hold. */
const LONGEST_CHUNK_SECONDS = 20 * 366 * SECONDS_IN.d;

interface ChunkSize {
  readonly seconds: number;
  /** It is counted on the zone's clocks, so a day may have 23 or 25 hours. */
  readonly isCalendar: boolean;
}

export function parseChunkSize(text: string): ChunkSize | undefined {
  const [, count, unit = ''] = /^(\d+) ?([smhdw]?)$/.exec(text.trim()) ?? [];
  const seconds = Number(count) * SECONDS_IN[unit as keyof typeof SECONDS_IN];
  const isCalendar = unit === 'd' || unit === 'w';
  return seconds >= 1 && seconds <= LONGEST_CHUNK_SECONDS ? { seconds, isCalendar } : undefined;
}

export function parseBoundary(text: string): Moment | undefined {
  const moment = parseMoment(text.trim());
  return moment && moment.year >= 1 && moment.year <= 9999 && moment.fraction.length <= 6
    ? moment
    : undefined;
}

function secondsOf(micros: bigint): number {
  return Number((micros - (((micros % MICROS) + MICROS) % MICROS)) / MICROS);
}

function momentAt(micros: bigint, offsetSeconds: number): Moment {
  const seconds = secondsOf(micros);
  // RFC 3339 cannot spell the offsets, with seconds, that zones had long ago.
  const offset = offsetSeconds % 60 === 0 ? offsetSeconds / 60 : 0;
  const wall = parseMoment(new Date((seconds + offset * 60) * 1000).toISOString())!;
  const fraction = String(micros - BigInt(seconds) * MICROS).padStart(6, '0');
  return { ...wall, fraction: fraction.replace(/0+$/, ''), offset };
}

export function timeScale(options: Extract<PartitionOptions, { kind: 'timestamp' }>): Scale {
  const zone = new Zone(options.timezone);
  const size = parseChunkSize(options.chunk_size)!;
  const instantOf = (moment: Moment): number =>
    moment.offset === undefined ? zone.instantOf(epochSeconds(moment)) : epochSeconds(moment);
  const microsOf = (seconds: number, { fraction }: Moment): bigint =>
    BigInt(seconds) * MICROS + BigInt(fraction.padEnd(6, '0'));
  const from = parseBoundary(options.from)!;
  const first = instantOf(from);
  // Where the first midnight does not exist, the later days still start at theirs.
  const firstOnClocks = from.offset === undefined ? epochSeconds(from) : first + zone.offsetAt(first);

  function tokensAt(side: string, micros: bigint): Record<string, string | Numeral> {
    const seconds = secondsOf(micros);
    const offset = zone.offsetAt(seconds);
    return {
      [side]: spellTimestamp(momentAt(micros, offset)),
      [`${side}_date`]: spellDate(momentAt(micros + BigInt(offset) * MICROS, 0)),
      [`${side}_unix`]: new Numeral(String(seconds)),
    };
  }

  return {
    boundary(index: number): bigint {
      const elapsed = index * size.seconds;
      return microsOf(
        size.isCalendar && index > 0 ? zone.instantOf(firstOnClocks + elapsed) : first + elapsed,
        from,
      );
    },
    endAt(bound: string): bigint | undefined {
      const moment = parseBoundary(bound);
      return moment && microsOf(instantOf(moment), moment);
    },
    tokensOf: ({ start, end }) => ({ ...tokensAt('start', start), ...tokensAt('end', end) }),
    nameOf: (start) => spellTimestamp({ ...momentAt(start, 0), fraction: '' }).replace(/[-:]/g, ''),
  };
}
