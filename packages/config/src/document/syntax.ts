import { JsonSyntaxError, LIMITS, parseJson } from '@faucet/core';
import type { ErrorCode, YAMLError } from 'yaml';
import type { Problem } from '../faults.ts';

export interface SyntaxFault extends Problem {
  readonly offset: number;
}

const ODD_SPACE: Problem = {
  message: 'there is a non-breaking or invisible space here',
  hint: 'Retype it as a plain space. If it belongs to the value, put the value in quotes.',
};
const CURLY_QUOTE: Problem = {
  message: 'there is a curly quote here',
  hint: 'Retype it as a straight quote. If it belongs to the value, put the value in straight quotes.',
};
export const EMPTY_BLOCK: Problem = {
  message: 'a bare | or > starts a block of text, and this one is empty',
  hint: 'For the character itself, put it in quotes. The text of a block is indented below it.',
};
const INDENT_HINT = 'Line up the keys of one block, and put a value that holds ": " in quotes.';
const QUOTE_HINT = 'Put the value in quotes.';

// The parser's own messages can quote the file, and so a secret.
const YAML_PROBLEMS: Partial<Record<ErrorCode, Problem>> = {
  TAB_AS_INDENT: { message: 'a tab is used to indent', hint: 'Indent with spaces.' },
  BAD_INDENT: { message: 'the indentation is off, or a bracket is not closed', hint: INDENT_HINT },
  BLOCK_AS_IMPLICIT_KEY: { message: 'a key starts inside a value', hint: INDENT_HINT },
  MULTILINE_IMPLICIT_KEY: {
    message: 'a key runs over several lines',
    hint: 'Check the indentation, and that each key has a colon and a space after it.',
  },
  MISSING_CHAR: {
    message: 'a closing quote or bracket, a comma, a dash or a colon is missing',
    hint: 'Check this line and those above it. A colon needs a space after it.',
  },
  BAD_DQ_ESCAPE: {
    message: 'a backslash in double quotes starts no known escape',
    hint: 'Use single quotes for Windows paths and regular expressions.',
  },
  BAD_SCALAR_START: { message: 'a value starts with a reserved character', hint: QUOTE_HINT },
  MULTIPLE_DOCS: { message: 'a second document starts here', hint: 'Keep one pipeline in a file.' },
  RESOURCE_EXHAUSTION: { message: `it is nested past the limit of ${LIMITS.jsonDepth} levels` },
};

/** What word processors and web pages leave in an unquoted key or value. */
export function pastedProblem(unquoted: string): Problem | undefined {
  if (/(?:^-?|:)[\u00a0\u2007\u200b\u202f\u3000]|[\u00a0\u2007\u200b\u202f\u3000]$/.test(unquoted))
    return ODD_SPACE;
  return /^[“”„‘’]/.test(unquoted) ? CURLY_QUOTE : undefined;
}

/** A parser stumbles some way after a pasted character, so the lines around its error are searched. */
function pastedCause(text: string, offset: number): SyntaxFault | undefined {
  const start = text.lastIndexOf('\n', offset - 1) + 1;
  const nearby = text.slice(start).split('\n', 2).join('\n');
  // Each looks behind only from its character, or a long line would be searched from every place in it.
  const space = /[\u00a0\u2007\u200b\u202f\u3000](?<=(?:^ *-?|[:,{[] *).)/m.exec(nearby);
  if (space !== null) return { ...ODD_SPACE, offset: start + space.index };
  const quote = /[“”„‘’](?<=(?:^\s*|[-:,{[] *).)/m.exec(nearby);
  return quote === null ? undefined : { ...CURLY_QUOTE, offset: start + quote.index };
}

export function encodingFault(text: string): SyntaxFault | undefined {
  const offset = text.indexOf('\0');
  return offset < 0
    ? undefined
    : { offset, message: 'the file holds NUL bytes, as UTF-16 does', hint: 'Save it as UTF-8.' };
}

export function yamlFault(text: string, error: YAMLError): SyntaxFault {
  const [offset] = error.pos;
  const fence = text.search(/^```/m);
  if (fence >= 0)
    return { offset: fence, message: 'invalid YAML: this is a code fence', hint: 'Remove this line.' };
  if (text.startsWith('${', offset - 1)) {
    return {
      offset: offset - 1,
      message: 'invalid YAML: a ${...} token inside [ ] or { } needs quotes',
      hint: 'Put the value in quotes, or write the token as $<...>.',
    };
  }
  const { message, hint } = YAML_PROBLEMS[error.code] ?? {
    message: 'this is not expected here',
    hint: 'Check the indentation and the brackets, and put a value with special characters in quotes.',
  };
  return pastedCause(text, offset) ?? { offset, message: `invalid YAML: ${message}`, hint };
}

export function jsonFault(text: string): SyntaxFault | undefined {
  try {
    parseJson(text);
    return undefined;
  } catch (thrown) {
    if (!(thrown instanceof JsonSyntaxError)) throw thrown;
    const offset = Buffer.from(text).toString('utf8', 0, thrown.offset).length;
    const hint = 'JSON takes no comments, single quotes or trailing commas. A .yaml file does.';
    return pastedCause(text, offset) ?? { offset, message: thrown.message, hint };
  }
}
