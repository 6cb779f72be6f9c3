export interface Token {
  /** With its brackets. */
  readonly written: string;
  /** What is between the brackets, such as `env:HOME`. */
  readonly body: string;
}

export const MANAGER_PREFIX = 'vault|aws-sm|gcp-sm';
const TOKEN_START = String.raw`(?:env|secret|file|${MANAGER_PREFIX}):|(?:vars|sources|sinks|now|param|partition|backfill)\.`;
const TOKEN_BODY = new RegExp(String.raw`^(?:${TOKEN_START}|(?:name|row_id|config\.dir)$)`);
// An escape, either spelling, or a token that lacks its closing brace.
const candidate = (braced: string): RegExp =>
  new RegExp(String.raw`\$\$\{|\$\{(${braced})\}|\$?\$<([^<>\n]*)>|\$\{((?:${TOKEN_START}))`, 'y');
const CANDIDATE = candidate('[^}]*');
const UNBRACED_CANDIDATE = candidate('(?!)');

/** Past the last closing brace none is looked for, or each opening would search to the end of the text. */
function* candidatesIn(text: string): Generator<RegExpExecArray> {
  const lastBrace = text.lastIndexOf('}');
  for (let at = text.indexOf('$'); at >= 0; ) {
    const pattern = at > lastBrace ? UNBRACED_CANDIDATE : CANDIDATE;
    pattern.lastIndex = at;
    const match = pattern.exec(text);
    if (match !== null) yield match;
    at = text.indexOf('$', at + (match?.[0].length ?? 1));
  }
}

function isToken(body: string, rowIds: readonly string[]): boolean {
  return TOKEN_BODY.test(body) || rowIds.some((id) => body.startsWith(`${id}.`));
}

/** Splits a string into literal text, with escapes undone, and tokens. A row's id starts a token too. */
export function scan(text: string, rowIds: readonly string[] = []): (string | Token)[] {
  const pieces: (string | Token)[] = [];
  let end = 0;
  for (const match of candidatesIn(text)) {
    const [written, braced, angled, unclosed] = match;
    if (angled !== undefined && !isToken(angled, rowIds) && !angled.includes('${')) continue;
    pieces.push(text.slice(end, match.index), ...piecesOf(written, braced ?? angled ?? unclosed, rowIds));
    end = match.index + written.length;
  }
  pieces.push(text.slice(end));
  return pieces.filter((piece) => piece !== '');
}

/** The string that `scan` reads as exactly this text. */
export function asText(text: string): string {
  return text.replace(/\$(?=\{|<([^<>\n]*)>)/g, (_, angled: string | undefined) =>
    angled === undefined || isToken(angled, []) ? '$$' : '$',
  );
}

function piecesOf(written: string, body: string | undefined, rowIds: readonly string[]): (string | Token)[] {
  if (body === undefined) return ['${'];
  if (written.startsWith('${')) return [{ written, body }];
  if (isToken(body, rowIds)) return [written.startsWith('$$') ? written.slice(1) : { written, body }];
  // The angle brackets are mere text, as in SQL's $$<b>${vars.title}</b>$$, but a token lies within.
  const opening = written.indexOf('<') + 1;
  return [written.slice(0, opening), ...scan(written.slice(opening), rowIds)];
}
