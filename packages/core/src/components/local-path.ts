import type { OptionFault } from '../basics/errors.ts';

const MISTAKES: readonly [pattern: RegExp, message: string, hint: string][] = [
  [/^~\//, 'starts with ~, which only a shell expands', 'Write ${env:HOME}/ for the home folder.'],
  [/^\$[A-Z_]+\//, 'starts with a variable that only a shell expands', 'Write it as ${env:NAME}.'],
  [
    /^[a-z][a-z\d+]+:\/\//i,
    'is a URL, which is not supported',
    'Give the path of a local file. A source or sink of type: file also takes a URL.',
  ],
];

/** Faults a path that would be taken for a folder named `~`, `$HOME` or `s3:`. `./` in front allows it. */
export function checkLocalPath(key: string, path: string): OptionFault[] {
  return MISTAKES.filter(([pattern]) => pattern.test(path)).map(([, message, hint]) => ({
    path: [key],
    message,
    hint,
  }));
}
