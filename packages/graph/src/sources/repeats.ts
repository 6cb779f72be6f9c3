import { isObject, type JsonObject, objectOf, objectsOf } from './json.ts';
import type { JsonPool } from './json-pool.ts';

const FACETS = '"facets":{';
const LONGEST_CUE = 500;
const MOST_HELD_LENGTH = 64 * 1024 * 1024;
/** Facets that change this often in a row are parsed each time. */
const MOST_MISSES = 2;

interface Known {
  /** Absent if it is not written as `JSON.stringify` would. */
  readonly text: string | undefined;
  readonly facets: JsonObject | undefined;
  misses: number;
}

interface Unknown {
  readonly side: Map<string, Known>;
  readonly cue: string;
  readonly start: number;
  /** Among the datasets that have facets. */
  readonly nth: number;
}

/**
 * Parses events, but not the facets of a dataset whose text it has seen before, and those are most of a log. The events
 * share such facets, and must not be changed.
 */
export class RepeatParser {
  /** By the text before the facets, which has the dataset's name. */
  readonly #inputs = new Map<string, Known>();
  readonly #outputs = new Map<string, Known>();
  /** Stands for known facets in the text that is parsed. */
  readonly #mark = Math.floor(Math.random() * 2 ** 29) + 2 ** 29;
  readonly #markText = `${this.#mark} `;
  #heldLength = 0;

  constructor(private readonly pool: JsonPool) {}

  parse(text: string): unknown {
    const inputsAt = text.indexOf('"inputs":[');
    let at = inputsAt < 0 ? -1 : text.indexOf(FACETS, inputsAt);
    if (at < 0) return JSON.parse(text);
    const repeated: (JsonObject | undefined)[] = [];
    const unknown: Unknown[] = [];
    let [rest, copied, end, side] = ['', 0, inputsAt, this.#inputs];
    for (let nth = 0; at >= 0; nth++, at = text.indexOf(FACETS, end)) {
      const before = text.slice(end, at);
      if (side === this.#inputs && before.includes('"outputs":[')) side = this.#outputs;
      const cue = before.slice(Math.max(0, before.lastIndexOf('{')));
      const known = side.get(cue);
      const start = at + FACETS.length - 1;
      end = start;
      if (known?.text !== undefined && text.slice(start, start + known.text.length) === known.text) {
        rest += text.slice(copied, start) + this.#markText;
        end += known.text.length;
        copied = end;
        known.misses = 0;
        repeated.push(known.facets);
      } else if ((known?.misses ?? 0) < MOST_MISSES && cue.length <= LONGEST_CUE)
        unknown.push({ side, cue, start, nth });
    }
    const event: unknown = JSON.parse(rest + text.slice(copied));
    const { inputs, outputs } = objectOf(event);
    const datasets = [...objectsOf(inputs), ...objectsOf(outputs)].filter(
      ({ facets }) => facets !== undefined,
    );
    let marks = 0;
    for (const dataset of datasets as Record<string, unknown>[])
      if (dataset.facets === this.#mark) dataset.facets = repeated[marks++];
    // Some were not a dataset's facets after all.
    if (marks !== repeated.length) return JSON.parse(text);
    for (const each of unknown)
      if (this.#heldLength < MOST_HELD_LENGTH) this.#learn(each, text, datasets[each.nth]);
    return event;
  }

  #learn({ side, cue, start }: Unknown, event: string, dataset: Record<string, unknown> = {}): void {
    const known = side.get(cue);
    const facets = this.pool.copy(objectOf(dataset.facets));
    const text = JSON.stringify(facets);
    const isSame = event.slice(start, start + text.length) === text;
    this.#heldLength += cue.length + text.length;
    const misses = known === undefined ? 0 : known.misses + 1;
    // A slice would keep the whole event in memory.
    side.set(Buffer.from(cue).toString(), {
      text: isSame ? text : undefined,
      facets: isSame ? facets : undefined,
      misses,
    });
    // The builder then holds the same copy.
    if (isSame && isObject(dataset.facets)) dataset.facets = facets;
  }
}
