import { visible } from '@faucet/graph';

/** A part of a report. Every text in it may come from an event. */
export type Block =
  | { readonly heading: string; readonly level: 1 | 2 | 3 }
  | { readonly text: string }
  | { readonly code: string }
  | { readonly header: readonly string[]; readonly rows: readonly (readonly string[])[] };

const codeLines = (code: string): string =>
  code
    .trim()
    .split(/\r?\n/)
    .map((line) => line.split('\t').map(visible).join('\t'))
    .join('\n');

/** An underscore inside a word is no markup, and names have many. */
function markdownText(text: string): string {
  return visible(text).replace(/[\\`*[\]<>|&~#]|(?<![a-z0-9])_|_(?![a-z0-9])/gi, '\\$&');
}

function markdownOf(block: Block): string {
  if ('heading' in block) return `${'#'.repeat(block.level)} ${markdownText(block.heading)}`;
  if ('text' in block) return markdownText(block.text);
  if ('code' in block) {
    const longest = (block.code.match(/`+/g) ?? []).reduce((most, { length }) => Math.max(most, length), 2);
    const fence = '`'.repeat(longest + 1);
    return `${fence}sql\n${codeLines(block.code)}\n${fence}`;
  }
  const line = (cells: readonly string[]): string => `| ${cells.map(markdownText).join(' | ')} |`;
  return [line(block.header), `|${'---|'.repeat(block.header.length)}`, ...block.rows.map(line)].join('\n');
}

export function toMarkdown(blocks: readonly Block[]): string {
  return `${blocks.map(markdownOf).join('\n\n')}\n`;
}

const escaped = (text: string): string => text.replace(/[&<>]/g, (char) => `&#${char.charCodeAt(0)};`);
const element = (tag: string, text: string): string => `<${tag}>${escaped(visible(text))}</${tag}>`;

function htmlOf(block: Block): string {
  if ('heading' in block) return element(`h${block.level}`, block.heading);
  if ('text' in block) return element('p', block.text);
  if ('code' in block) return `<pre>${escaped(codeLines(block.code))}</pre>`;
  const row = (tag: string, cells: readonly string[]): string =>
    `<tr>${cells.map((cell) => element(tag, cell)).join('')}</tr>`;
  return [
    '<table>',
    row('th', block.header),
    ...block.rows.map((cells) => row('td', cells)),
    '</table>',
  ].join('\n');
}

/** One page, which runs no script and fetches nothing. */
export function toHtml(blocks: readonly Block[]): string {
  return `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Evidence</title>
<style>
:root { color-scheme: light dark }
body { font: 15px/1.5 system-ui, sans-serif; max-width: 70rem; margin: 2rem auto; padding: 0 1rem; overflow-wrap: anywhere }
table { border-collapse: collapse; margin: 1rem 0 }
th, td, pre { border: 1px solid #8886; padding: .3rem .6rem; text-align: left; vertical-align: top; white-space: pre-wrap }
</style>
${blocks.map(htmlOf).join('\n')}
</html>
`;
}
