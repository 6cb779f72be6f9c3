import type { Shape } from '@faucet/core';
import type { Problem } from '../document/faults.ts';
import type { Part, Scalar } from '../document/nodes.ts';
import { joined } from '../tokens/parts.ts';
import { AS_IT_IS, fitted, type ParamValue, type Spelling } from './param-values.ts';

const STARTS_AS_URL = /^[a-z][a-z0-9+.-]*:\/\//i;
/** The keys of paths whose options declare no syntax, such as those of state, lineage and lookup files. */
const PATH_KEY = /^(?:(?:\w+_)?(?:path|dir|file)|jsonl|module|textfile)$/;
/** As in sqlite:shop.db. */
const SCHEME = /^[a-z]{2,}:(?:\/\/)?/;
const ABSOLUTE = /^(?:[/\\]|[a-z]:[/\\])/i;
const WILDCARD = /[*?[{]|[!+@]\(/;
/** What would end a URL's path, or be dropped from it or read as a slash or a slot. */
const ENDS_PATH = /[?#\\{}\p{Cc}]/gu;

const refusal = (message: string): Problem => ({
  message,
  hint: 'Give another value. To choose any place, use one param for the whole option.',
});
const LEAVES_FOLDER = refusal('would lead out of the folder that the config names');

/** A file's path may be a web address, and is then a URL. In a bucket's URL, the path is as on a disk. */
export function syntaxOf(shape: Shape | undefined, text: string): Shape['syntax'] {
  if (shape?.syntax === 'glob' && /^https?:\/\//i.test(text)) return 'url';
  return shape?.syntax ?? (STARTS_AS_URL.test(text) ? 'url' : undefined);
}

/** The parts of a path or a URL, in which no param's value leads elsewhere than under what the config wrote. */
export function fittedToPlace({ parts = [], shape, at }: Scalar): readonly Part[] | Problem {
  if (shape?.kind !== 'string' || !parts.some(({ param }) => param !== undefined)) return parts;
  const whole = joined(parts);
  const syntax = syntaxOf(shape, whole);
  if (syntax === 'url') {
    // Only the config, or a param that starts the URL, decides where its query and its host begin.
    const outline = joined(
      parts.map((part, index) =>
        index > 0 && part.param ? { text: part.text.replace(/[?@]/g, '_') } : part,
      ),
    );
    return fitted(parts, (value) => inUrl(value, outline));
  }
  const isPath = syntax === undefined ? PATH_KEY.test(String(at.path.at(-1))) : syntax !== 'table';
  return isPath ? fitted(parts, (value) => inPath(value, whole, syntax === 'glob')) : parts;
}

/** The value, with the rest of each folder's or file's name that it touches, cut into those names. */
function namesAround({ text, start, end }: ParamValue, whole: string, separator: RegExp): string[] {
  const [before, after] = [
    whole.slice(0, start).split(separator).at(-1),
    whole.slice(end).split(separator)[0],
  ];
  return `${before}${text}${after}`.split(separator);
}

function inPath(value: ParamValue, whole: string, isGlob: boolean): Spelling {
  const { text, start, end } = value;
  const root = SCHEME.exec(whole.slice(0, start))?.[0].length ?? 0;
  if (start === root && end === whole.length) return AS_IT_IS;
  if (namesAround(value, whole, isGlob ? /[/\\{},]/ : /[/\\]/).includes('..')) return LEAVES_FOLDER;
  // In ${param.folder}/a.csv the config names no folder to stay in.
  const isTopFolder = text !== '' && /[/\\]/.test(whole[end] ?? '');
  if (start === root && !isTopFolder && ABSOLUTE.test(whole.slice(root))) return LEAVES_FOLDER;
  return isGlob && WILDCARD.test(text) ? refusal('has a wildcard, which would match other files') : AS_IT_IS;
}

function encoding(special: RegExp): Spelling {
  return (text) => text.replace(special, encodeURIComponent);
}

function inUrl(value: ParamValue, whole: string): Spelling {
  const { text, start, end } = value;
  const [before, after] = [whole.slice(0, start), whole.slice(end)];
  if (before.includes('?')) return encoding(/=[^&]*$/.test(before) ? /[&#+]/g : /#/g);
  const authority = /^[a-z][a-z0-9+.-]*:\/\/([^/]*)$/i.exec(before)?.[1];
  if (authority !== undefined) {
    if (/^[^/?]*@/.test(after)) return encoding(/[/?#\\]/g);
    const endsAuthority = /^(?:[/?]|$)/.test(after);
    if (authority === '' && endsAuthority) return AS_IT_IS;
    const isPath = endsAuthority && text.startsWith('/');
    const extendsHost = endsAuthority && text !== '' && /\w$/.test(authority) && !/^:\d+$/.test(text);
    if (!isPath) return extendsHost || /[/?#@\\]/.test(text) ? refusal('would name another host') : AS_IT_IS;
  }
  const names = namesAround(value, whole, /\/|%2f|%5c/i).map((name) => name.replace(/%2e/gi, '.'));
  if (names.some((name) => /^\.\.?(?:\?|$)/.test(name)))
    return refusal('would lead out of the path that the config names');
  if (before === '') return AS_IT_IS;
  // `/users/` would name all users, and not one.
  if (text === '' && before.endsWith('/') && /^(?:[/?]|$)/.test(after))
    return refusal('is empty, and cannot be a segment of a path');
  return encoding(ENDS_PATH);
}
