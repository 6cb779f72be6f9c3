import { fill, html } from '../elements/dom.ts';
import { header } from '../elements/header.ts';
import { icon } from '../elements/icons.ts';

/** Replaces the whole page, so that nothing stays on show that a revoked key had read. Gives the key that is typed. */
export function askForKey(fault: string | undefined): Promise<string> {
  // It has no name, so no way of submitting the form can put the key in a URL.
  const input = html('input', {
    id: 'key',
    type: 'password',
    required: true,
    autocomplete: 'off',
    // A header can hold nothing else.
    pattern: String.raw`\s*[!-~]{1,1000}\s*`,
    title: 'The key alone, as one word',
  });
  const form = html(
    'form',
    'key-form floating',
    html('span', 'tile', icon('lock')),
    html('h2', '', 'This server needs a key'),
    html(
      'p',
      'muted',
      'Whoever runs it can make you one, with ',
      html('code', '', 'faucet lineage key add'),
      '.',
    ),
    fault !== undefined && html('p', { class: 'warning', role: 'alert' }, fault),
    html('label', { for: 'key' }, 'Reader’s key'),
    input,
    html('button', 'action', 'Open'),
    html('p', 'muted', 'It is kept until you close this tab.'),
  );
  fill(document.body, [header(html('span', '')), form]);
  document.title = 'Lineage';
  input.focus();
  return new Promise((resolve) => {
    form.addEventListener('submit', (event) => {
      event.preventDefault();
      resolve(input.value.trim());
    });
  });
}
