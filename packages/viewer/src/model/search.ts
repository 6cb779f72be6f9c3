import type { Tag } from '@faucet/graph';
import type { Atlas } from './atlas.ts';
import type { Subject } from './subject.ts';

/** Texts are in lower case. */
export interface SearchEntry {
  readonly subject: Subject;
  readonly name: string;
  /** The full name of the job or dataset. */
  readonly place: string;
  readonly tags: readonly Tag[];
}

/** They are made for each search, as those of a large graph's columns would take much memory. */
export function* searchEntries(atlas: Atlas): Generator<SearchEntry> {
  const entry = (subject: Subject, place: string, tags: readonly Tag[]): SearchEntry => ({
    subject,
    name: (subject.column ?? atlas.captionOf(subject).title).toLowerCase(),
    place,
    tags,
  });
  for (const { id, aliases, columns, tags } of atlas.graph.datasets) {
    const place = atlas.labelOf(id).toLowerCase();
    yield entry({ dataset: id }, [place, ...aliases.map(({ name }) => name.toLowerCase())].join(' '), tags);
    for (const each of columns)
      yield entry(
        { dataset: id, column: each.name },
        place,
        each.tags.length > 0 ? atlas.tagsOf(id, each) : tags,
      );
  }
  for (const { id, tags } of atlas.graph.jobs) yield entry({ job: id }, id.toLowerCase(), tags);
}

/** A tag is typed as `pii`, `pii=email`, `pii:email` or as it is shown, `pii: email`. */
function hasWord({ key, value }: Tag, word: string): boolean {
  return `${key}=${value} ${key}:${value}`.toLowerCase().includes(word);
}

function matches({ subject, name, place, tags }: SearchEntry, words: readonly string[]): boolean {
  const isOwn = (word: string): boolean => name.includes(word) || tags.some((tag) => hasWord(tag, word));
  if (!words.every((word) => isOwn(word) || place.includes(word))) return false;
  // A dataset's name alone does not ask for each of its columns.
  return subject.column === undefined || words.some(isOwn);
}

/** Lower is closer: the whole name, a whole part of it, its start, any of it, only its place. */
function rankOf({ name }: SearchEntry, word: string): number {
  const tests = [
    name === word,
    name.split('.').includes(word),
    name.startsWith(word),
    name.includes(word),
    true,
  ];
  return tests.indexOf(true);
}

/** What has every word, the closest first. Dots part words too, so `orders.id` finds a column. */
export function search(entries: Iterable<SearchEntry>, typed: string): SearchEntry[] {
  const words = typed
    .toLowerCase()
    .split(/[\s.]+/)
    .filter(Boolean);
  if (words.length === 0) return [];
  const isColumn = ({ subject }: SearchEntry): number => Number(subject.column !== undefined);
  const found: SearchEntry[] = [];
  for (const entry of entries) if (matches(entry, words)) found.push(entry);
  return found
    .map((entry) => ({
      entry,
      rank: rankOf(entry, words.at(-1)!),
      length: entry.name.length + entry.place.length,
    }))
    .sort((a, b) => a.rank - b.rank || isColumn(a.entry) - isColumn(b.entry) || a.length - b.length)
    .map(({ entry }) => entry);
}
