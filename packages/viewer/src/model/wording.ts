import type { Tag } from '@faucet/graph';

export function tagText({ key, value }: Tag): string {
  return value === '' ? key : `${key}: ${value}`;
}

/** Never an age: the file is read long after it is written. */
export function timeText(time: string): string {
  return `${time.slice(0, 19).replace('T', ' ')} UTC`;
}

/** Those parts that there are. */
export function present<Part>(...parts: (Part | false | undefined)[]): Part[] {
  return parts.filter(Boolean) as Part[];
}

/** Those parts that there are, in one line. */
export function dotted(...parts: (string | false | undefined)[]): string {
  return present(...parts).join(' · ');
}
