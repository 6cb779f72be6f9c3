/** Literal text, or a group by its number or name. */
export type Part = string | { readonly group: string };

const PART = String.raw`\$\$|\$(\d+|[\p{L}_][\p{L}\d_]*)|\$\{([^}]*)\}|\$<([^>]*)>|\$|[^$]+`;

export function parseReplacement(replacement: string): Part[] {
  return Array.from(replacement.matchAll(new RegExp(PART, 'gu')), ([text, bare, braced, angled]) => {
    const group = bare ?? braced ?? angled;
    if (group !== undefined) return { group };
    return text === '$$' ? '$' : text;
  });
}

export function replaceMatches(text: string, pattern: RegExp, parts: readonly Part[]): string {
  let result = '';
  let end: number | undefined;
  for (const match of text.matchAll(pattern)) {
    // An empty match that touches the one before is not another match, so `(.*)` matches once.
    if (match[0] === '' && match.index === end) continue;
    result += text.slice(end, match.index) + parts.map((part) => textOfPart(part, match)).join('');
    end = match.index + match[0].length;
  }
  return result + text.slice(end);
}

function textOfPart(part: Part, match: RegExpMatchArray): string {
  if (typeof part === 'string') return part;
  return match.groups?.[part.group] ?? match[Number(part.group)] ?? '';
}
