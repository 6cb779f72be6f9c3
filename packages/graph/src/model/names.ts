import { didYouMean, FaucetError, grouped, quoted } from '@faucet/core';
import { compareText } from './collections.ts';
import type { Name } from './model.ts';

const MOST_CANDIDATES = 20;

export interface Named extends Name {
  readonly id: string;
  readonly aliases?: readonly Name[];
}

/** What someone typed for a dataset or a job. */
export interface Typed {
  readonly name: string;
  /** The same as a path from their folder, which is how answers show a file. */
  readonly path?: string;
}

/** The namespace in which a server shows the jobs and datasets that a reader may not see. */
export const RESTRICTED = 'restricted';

export const isRestricted = ({ namespace }: Pick<Name, 'namespace'>): boolean => namespace === RESTRICTED;
export const isRestrictedId = (id: string): boolean => id.startsWith('restricted:');

/** A namespace and a name as people write them together. */
export function fullName({ namespace, name }: Name): string {
  if (!namespace.includes('://')) return `${namespace}:${name}`;
  return name.startsWith('/') || namespace.endsWith('/') ? namespace + name : `${namespace}/${name}`;
}

/** An id for each, in order of id. Different names that read the same in full are numbered. */
export function assignIds<Item extends Name>(items: readonly Item[]): Map<Item, string> {
  const named = items.map((item) => ({ item, full: fullName(item) }));
  named.sort((a, b) => compareText(a.full, b.full) || compareText(a.item.namespace, b.item.namespace));
  const taken = new Set<string>();
  return new Map(
    named.map(({ item, full }) => {
      let id = full;
      for (let copy = 2; taken.has(id); copy++) id = `${full} (${copy})`;
      taken.add(id);
      return [item, id];
    }),
  );
}

/** Text from an event, on one line and with nothing that a terminal would obey or that reorders its neighbours. */
export function visible(text: string): string {
  return text.replace(
    /[\p{Cc}\p{Zl}\p{Zp}\p{Bidi_Control}]/gu,
    (char) => `\\u${char.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );
}

const NO_MATCH = 4;

/** Lower is closer: the id, a name, a suffix that starts a part of the name, any suffix. */
function closeness(item: Named, typed: string): number {
  if (item.id === typed) return 0;
  let best = closenessOfName(item, typed);
  for (const alias of item.aliases ?? []) best = Math.min(best, closenessOfName(alias, typed));
  return best;
}

function closenessOfName(each: Name, typed: string): number {
  if (each.name === typed) return 1;
  if (!each.name.endsWith(typed) && !typed.endsWith(each.name)) return NO_MATCH;
  const full = fullName(each);
  if (full === typed) return 1;
  if (!full.endsWith(typed)) return NO_MATCH;
  return './:\\'.includes(full.at(-typed.length - 1)!) ? 2 : 3;
}

/** The one item that has this name, or a name that ends so. `noun` is what messages call it. */
export function findNamed<Item extends Named>(items: readonly Item[], typed: string, noun: string): Item {
  const ranks = items.map((item) => (typed === '' ? NO_MATCH : closeness(item, typed)));
  const best = ranks.reduce((a, b) => Math.min(a, b), NO_MATCH);
  if (best === NO_MATCH) throw notFound(items, typed, noun);
  const found = items.filter((_, at) => ranks[at] === best);
  if (found.length === 1) return found[0]!;
  throw new FaucetError('BAD_INPUT', `${visible(quoted(typed))} fits more than one ${noun}`, {
    hint: `Give more of the name:${hintList(found.map(({ id }) => id))}`,
  });
}

export function findTyped<Item extends Named>(items: readonly Item[], typed: Typed, noun: string): Item {
  const isThatFile = ({ namespace, name }: Item): boolean => namespace === 'file' && name === typed.path;
  return items.find(isThatFile) ?? findNamed(items, typed.name, noun);
}

function notFound(all: readonly Named[], typed: string, noun: string): FaucetError {
  const items = all.filter((item) => !isRestricted(item));
  const among = items.length < all.length ? ', among those that this key may see' : '';
  const similar = items.filter(({ id }) => id.toLowerCase().includes(typed.toLowerCase()));
  const endings = items.flatMap(({ name }) => [name, name.split('/').at(-1)!, name.split('.').at(-1)!]);
  const slip = similar.length === 0 ? didYouMean(typed, endings) : undefined;
  const known = (similar.length > 0 ? similar : items).map(({ id }) => id);
  return new FaucetError(
    'NOT_FOUND',
    `no ${noun} has a name that ends in ${visible(quoted(typed))}${among}`,
    {
      hint: slip === undefined ? `The events name${hintList(known)}` : visible(slip),
    },
  );
}

/** For the end of a hint. */
export function hintList(names: readonly string[]): string {
  const more = names.length > MOST_CANDIDATES ? [`and ${grouped(names.length - MOST_CANDIDATES)} more`] : [];
  const lines = [...names.slice(0, MOST_CANDIDATES).map(visible), ...more];
  return lines.length === 0 ? ' none.' : lines.map((line) => `\n    ${line}`).join('');
}

/** Whether a text is these parts in order, with anything between them. */
export function fitsPattern(text: string, parts: readonly string[]): boolean {
  if (!text.startsWith(parts[0]!)) return false;
  let at = 0;
  for (const part of parts.slice(0, -1)) {
    const found = text.indexOf(part, at);
    if (found < 0) return false;
    at = found + part.length;
  }
  return text.slice(at).endsWith(parts.at(-1)!);
}

/** A job that replays a faucet pipeline's dead letters. Its success makes nothing fresher. */
export function isReplay({ name }: Name): boolean {
  return /\.dlq_replay(::|$)/.test(name);
}
