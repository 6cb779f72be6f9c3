import { grouped } from '@faucet/core';
import { fill, html, setAttributes } from './elements/dom.ts';
import { icon } from './elements/icons.ts';
import { tagChips } from './elements/wording.ts';
import type { Atlas } from './model/atlas.ts';
import { type SearchEntry, search, searchEntries } from './model/search.ts';
import { kindOf, type Subject } from './model/subject.ts';

const MOST_RESULTS = 30;
const PROMPT = 'Search datasets, jobs, columns and tags';

export class SearchBox {
  readonly input = html('input', {
    role: 'combobox',
    placeholder: PROMPT,
    'aria-label': PROMPT,
    'aria-controls': 'results',
    'aria-autocomplete': 'list',
    'aria-expanded': false,
    autocomplete: 'off',
    spellcheck: false,
  });
  readonly #list = html('ul', { id: 'results', role: 'listbox', 'aria-label': 'Results', tabindex: -1 });
  readonly #count = html('p', { role: 'status' });
  readonly #popup = html('div', { class: 'results floating', hidden: true }, this.#list, this.#count);
  readonly element = html('search', '', icon('search'), this.input, html('kbd', '', '/'), this.#popup);
  #entries: SearchEntry[] | undefined;
  #results: SearchEntry[] = [];
  #active = 0;

  constructor(
    private readonly atlas: Atlas,
    private readonly onChoice: (subject: Subject) => void,
  ) {
    this.input.addEventListener('input', () => this.#show(this.input.value));
    this.input.addEventListener('focus', () => this.#show(this.input.value));
    this.input.addEventListener('blur', () => this.#show(''));
    this.input.addEventListener('keydown', (event) => this.#onKey(event));
    // A click on a result must not first close the list.
    this.#popup.addEventListener('mousedown', (event) => event.preventDefault());
  }

  #show(typed: string): void {
    this.#entries ??= searchEntries(this.atlas);
    const found = search(this.#entries, typed);
    this.#results = found.slice(0, MOST_RESULTS);
    this.#popup.hidden = typed.trim() === '';
    setAttributes(this.input, { 'aria-expanded': !this.#popup.hidden });
    fill(
      this.#list,
      this.#results.map((entry, at) => this.#option(entry, at)),
    );
    fill(this.#count, [
      found.length === 0 && 'Nothing has that name or tag.',
      found.length > MOST_RESULTS &&
        `The closest ${MOST_RESULTS} of ${grouped(found.length)}. Add a word to narrow them.`,
    ]);
    this.#activate(0);
  }

  #option({ subject, tags }: SearchEntry, at: number): HTMLElement {
    const caption = this.atlas.captionOf(subject);
    const option = html(
      'li',
      { id: `result-${at}`, role: 'option' },
      icon(caption.icon),
      html(
        'span',
        'words',
        html('span', 'title', caption.title),
        html('span', 'context', caption.context),
        ...tagChips(tags),
      ),
      html('span', 'chip', kindOf(subject)),
    );
    option.addEventListener('click', () => this.#choose(subject));
    return option;
  }

  #activate(active: number): void {
    this.#active = active;
    const options = [...this.#list.children];
    for (const [at, option] of options.entries()) setAttributes(option, { 'aria-selected': at === active });
    setAttributes(this.input, { 'aria-activedescendant': options[active]?.id });
    options[active]?.scrollIntoView({ block: 'nearest' });
  }

  #clear(): void {
    this.input.value = '';
    this.#show('');
  }

  #choose(subject: Subject): void {
    this.#clear();
    this.onChoice(subject);
  }

  #onKey(event: KeyboardEvent): void {
    const { length } = this.#results;
    if (event.isComposing) return;
    if (event.key === 'Escape' && this.input.value !== '') this.#clear();
    else if (length === 0) return;
    else if (event.key === 'ArrowDown') this.#activate((this.#active + 1) % length);
    else if (event.key === 'ArrowUp') this.#activate((this.#active + length - 1) % length);
    else if (event.key === 'Enter') this.#choose(this.#results[this.#active]!.subject);
    else return;
    event.preventDefault();
    event.stopPropagation();
  }
}
