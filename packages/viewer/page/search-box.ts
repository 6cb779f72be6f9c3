import { grouped } from '@faucet/core';
import { kindOf, type Subject } from '../src/model/subject.ts';
import { type Found, type Link, LONGEST_SEARCH } from '../src/view/view.ts';
import { fill, html, setAttributes } from './elements/dom.ts';
import { icon } from './elements/icons.ts';
import { chip } from './elements/marks.ts';
import type { Source } from './sources/source.ts';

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
    maxlength: LONGEST_SEARCH,
  });
  readonly #list = html('ul', { id: 'results', role: 'listbox', 'aria-label': 'Results', tabindex: -1 });
  readonly #count = html('p', { role: 'status' });
  readonly #popup = html('div', { class: 'results floating', hidden: true }, this.#list, this.#count);
  readonly element = html('search', '', icon('search'), this.input, html('kbd', '', '/'), this.#popup);
  #results: readonly Link[] = [];
  #asking: AbortController | undefined;
  /** Set while an answer is awaited: it ends once the answer is shown. */
  #answer: Promise<void> | undefined;
  #active = 0;

  constructor(
    private readonly source: Source,
    private readonly onChoice: (subject: Subject) => void,
  ) {
    this.input.addEventListener('input', () => this.#ask(this.input.value));
    this.input.addEventListener('focus', () => this.#ask(this.input.value));
    this.input.addEventListener('blur', () => this.#ask(''));
    this.input.addEventListener('keydown', (event) => this.#onKey(event));
    // A click on a result must not first close the list.
    this.#popup.addEventListener('mousedown', (event) => event.preventDefault());
  }

  #ask(typed: string): void {
    this.#asking?.abort();
    this.#asking = new AbortController();
    this.#answer = undefined;
    const { signal } = this.#asking;
    if (typed.trim() === '') this.#show({ total: 0, links: [] }, false);
    else
      this.#answer = this.source.search(typed, signal).then((found) => {
        if (signal.aborted) return;
        this.#answer = undefined;
        this.#show(found, true);
      });
  }

  #show(found: Found | undefined, isOpen: boolean): void {
    const { total = 0, links = [] } = found ?? {};
    this.#results = links;
    this.#popup.hidden = !isOpen;
    setAttributes(this.input, { 'aria-expanded': !this.#popup.hidden });
    fill(
      this.#list,
      this.#results.map((entry, at) => this.#option(entry, at)),
    );
    fill(this.#count, [
      total === 0 && (found ? 'Nothing has that name or tag.' : 'The server did not answer the search.'),
      total > links.length && `The closest ${links.length} of ${grouped(total)}. Add a word to narrow them.`,
    ]);
    this.#activate(0);
  }

  #option({ subject, caption, chips = [] }: Link, at: number): HTMLElement {
    const option = html(
      'li',
      { id: `result-${at}`, role: 'option' },
      icon(caption.icon),
      html(
        'span',
        'words',
        html('span', 'title', caption.title),
        html('span', 'context', caption.context),
        ...chips.map(chip),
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
    this.#ask('');
  }

  #choose(subject: Subject): void {
    this.#clear();
    this.onChoice(subject);
  }

  async #chooseOnceAnswered(signal: AbortSignal): Promise<void> {
    await this.#answer;
    const [first] = this.#results;
    if (first !== undefined && !signal.aborted) this.#choose(first.subject);
  }

  #onKey(event: KeyboardEvent): void {
    const { length } = this.#results;
    if (event.isComposing) return;
    if (event.key === 'Escape' && this.input.value !== '') this.#clear();
    // Enter chooses among the results of all that was typed, and not of its start.
    else if (event.key === 'Enter' && this.#answer) void this.#chooseOnceAnswered(this.#asking!.signal);
    else if (length === 0) return;
    else if (event.key === 'ArrowDown') this.#activate((this.#active + 1) % length);
    else if (event.key === 'ArrowUp') this.#activate((this.#active + length - 1) % length);
    else if (event.key === 'Enter') this.#choose(this.#results[this.#active]!.subject);
    else return;
    event.preventDefault();
    event.stopPropagation();
  }
}
