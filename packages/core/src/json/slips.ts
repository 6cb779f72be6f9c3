const REACH = 64;

const SLIPS: readonly [before: RegExp, after: RegExp, hint: string][] = [
  [/^/, /^(?:NaN|Infinity)\b/, 'JSON has no NaN or Infinity. Write null, or put the word in double quotes.'],
  [/^/, /^(?:'|(?:None|True|False)\b)/, 'JSON has double quotes, and true, false and null in lower case.'],
  [/^/, /^(?:\/[/*]|#|```)/, 'JSON has no comments or code fences. Remove this one.'],
  [/,\s*$/, /^[\]}]/, 'Remove the comma before the closing bracket.'],
  [/\}$/, /^,\r?\n/, 'Remove the comma after the object.'],
  [/\} *\r[\r ]*$/, /^\{/, 'The lines end in CR alone. Save the file with LF or CRLF.'],
];

/** The cure for a syntax error at this offset, if it is one of the usual slips. */
export function jsonSlipHint(bytes: Buffer, offset: number): string | undefined {
  const before = bytes.toString('latin1', Math.max(0, offset - REACH), offset);
  const after = bytes.toString('latin1', offset, offset + REACH);
  return SLIPS.find((slip) => slip[0].test(before) && slip[1].test(after))?.[2];
}
