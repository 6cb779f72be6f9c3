import type { Alert } from './alert.ts';
import { linesOf, oneLine } from './message.ts';

/** Slack's limit for the text of a section. */
const LONGEST_SECTION = 3000;
const ENTITIES: Readonly<Record<string, string>> = { '&': '&amp;', '<': '&lt;', '>': '&gt;' };

/** Mentions and links are written in angle brackets. Slack's lookalikes also obey a bare `@channel`. */
function escaped(line: string): string {
  return line
    .replace(/[&<>]/g, (char) => ENTITIES[char]!)
    .replace(/@(?=(channel|here|everyone|all)\b)/gi, '@\u200b');
}

/** Every block is plain text, so a name is never markup. `text` is what a phone's notification shows. */
export function slackBody(
  alert: Alert,
  sender: { readonly channel?: string; readonly username?: string },
): object {
  const lines = [oneLine(alert.title), ...linesOf(alert)].map(escaped);
  const sections = lines.slice(0, 1);
  for (const line of lines.slice(1)) {
    const hasRoom = sections.length > 1 && sections.at(-1)!.length + line.length < LONGEST_SECTION;
    sections.push(hasRoom ? `${sections.pop()}\n${line}` : line);
  }
  return {
    channel: sender.channel,
    username: sender.username,
    text: lines.join('\n'),
    mrkdwn: false,
    parse: 'none',
    unfurl_links: false,
    unfurl_media: false,
    blocks: sections.map((text) => ({ type: 'section', text: { type: 'plain_text', text, emoji: false } })),
  };
}
