import type { Name } from '../model/model.ts';

const MOST_VERDICTS = 50_000;

/** Quotes, case and what parts a name do not count: `"HR"."Pay"` is `hr.pay`. */
const wordsIn = (text: string): string[] => text.toLowerCase().match(/[\p{L}\p{N}_]+/gu) ?? [];

/** The ways to write a dataset's name, the shortest first: `pay`, `public.pay` and `hr.public.pay`. */
function endingsOf({ name }: Name): string[] {
  const parts = name.split(/[/\\]/.test(name) ? /[/\\]/ : '.');
  return parts.map((_, at) => parts.slice(-1 - at).join(' ')).filter((each) => !each.startsWith('*'));
}

const hostOf = ({ namespace }: Name): string[] => /:\/\/([^/:]+)/.exec(namespace)?.slice(1) ?? [];

/** Words that follow each other in some name. */
interface Phrases {
  isWhole?: true;
  next?: Map<string, Phrases>;
}

/** Finds the names that a reader may not see in free text. One that may mean something visible does not count. */
export class HiddenNames {
  readonly #phrases: Phrases = {};
  readonly #verdicts = new Map<string, boolean>();

  constructor(datasets: readonly Name[], jobs: readonly Name[], has: (namespace: string) => boolean) {
    const spellings = (isShown: boolean): string[][] => {
      const among = (names: readonly Name[]): Name[] =>
        names.filter((each) => has(each.namespace) === isShown);
      return [
        ...among(datasets).flatMap((each) => [endingsOf(each), hostOf(each)]),
        ...among(jobs).map(({ name }) => [name]),
      ].map((texts) => texts.map((text) => wordsIn(text).join(' ')).filter(Boolean));
    };
    const shown = new Set(spellings(true).flat());
    for (const own of spellings(false)) {
      const shortest = own.find((each) => !shown.has(each));
      if (shortest !== undefined) this.#add(shortest.split(' '));
    }
  }

  #add(words: readonly string[]): void {
    let node = this.#phrases;
    for (const word of words) {
      node.next ??= new Map();
      node = node.next.get(word) ?? node.next.set(word, {}).get(word)!;
    }
    node.isWhole = true;
  }

  areIn(text: string): boolean {
    const known = this.#verdicts.get(text);
    if (known !== undefined) return known;
    const words = wordsIn(text);
    const verdict = words.some((_, start) => {
      let node: Phrases | undefined = this.#phrases;
      for (let at = start; node !== undefined && !node.isWhole; at++) node = node.next?.get(words[at]!);
      return node !== undefined;
    });
    if (this.#verdicts.size === MOST_VERDICTS) this.#verdicts.clear();
    this.#verdicts.set(text, verdict);
    return verdict;
  }
}
