import { didYouMean, FaucetError, grouped, LIMITS, messageOf, quoted, yamlSlip } from '@faucet/core';
import { isSeq, Lexer, LineCounter, parseDocument } from 'yaml';
import type { Name } from '../model/model.ts';
import { textChunks, unreadable } from './file-text.ts';
import { isObject, type JsonObject, textOf } from './json.ts';
import type { OnProblem } from './sourced-event.ts';
import { isName } from './statement.ts';

/** A job that cannot emit, as someone wrote it down. A dataset that is a string is one that is named elsewhere. */
export interface Declaration {
  readonly location: string;
  readonly job: Name | string;
  readonly inputs: readonly (Name | string)[];
  readonly outputs: readonly (Name | string)[];
  readonly reason: string;
  readonly confirmed: string;
  readonly author?: string;
  readonly owners: readonly string[];
}

/** Other names of a job, of a dataset, or of a namespace and so of all its datasets. */
export type Aliases = { readonly location: string } & (
  | {
      readonly kind: 'job' | 'dataset';
      readonly name: Name | string;
      readonly aliases: readonly (Name | string)[];
    }
  | { readonly kind: 'namespace'; readonly name: string; readonly aliases: readonly string[] }
);

const ALIASED = ['job', 'dataset', 'namespace'] as const;

const KEYS = ['job', 'inputs', 'outputs', 'reason', 'confirmed', 'author', 'owners'];
const HINT = `A YAML file is read as a list of declared edges, each with the keys ${KEYS.join(', ')}.`;

const isReference = (value: unknown): value is Name | string => isName(value) || textOf(value) !== undefined;
const asList = (value: unknown): unknown[] => (value === undefined || value === '' ? [] : [value].flat());

function isGarbled(reference: Name | string): boolean {
  return (typeof reference === 'string' ? reference : reference.namespace + reference.name).includes(
    '\ufffd',
  );
}

function isDate(value: unknown): boolean {
  return (
    typeof value === 'string' &&
    /^\d{4}-\d\d-\d\d$/.test(value) &&
    new Date(value).toJSON()?.startsWith(value)
  );
}

function declarationFault(entry: JsonObject): string | undefined {
  const stray = Object.keys(entry).find((key) => !KEYS.includes(key));
  if (stray !== undefined)
    return `${quoted(stray)} is not a key. ${didYouMean(stray, KEYS) ?? `The keys are ${KEYS.join(', ')}.`}`;
  if (!isReference(entry.job)) return 'job must be a name, or {namespace, name}';
  const datasets = [...asList(entry.inputs), ...asList(entry.outputs)];
  if (datasets.length === 0) return 'it has no inputs and no outputs';
  if (!datasets.every(isReference)) return 'each input and output must be a name, or {namespace, name}';
  if ([entry.job, ...datasets].some(isGarbled)) return 'a name is not valid UTF-8; save the file as UTF-8';
  if (textOf(entry.reason) === undefined) return 'reason must say why it is declared';
  if (!isDate(entry.confirmed)) return 'confirmed must be a date, such as 2026-01-31';
  if (typeof (entry.author ?? '') !== 'string') return 'author must be a name';
  return asList(entry.owners).every(textOf) ? undefined : 'each owner must be a name';
}

/** The entry as a list of aliases, or why it is none. */
function aliasesOf(entry: JsonObject, location: string): Aliases | string {
  const kind = ALIASED.find((each) => each in entry);
  if (kind === undefined || Object.keys(entry).length > 2)
    return `aliases goes with just one of ${ALIASED.join(', ')}`;
  const [name, aliases] = [entry[kind], asList(entry.aliases)];
  if (kind === 'namespace' && ![name, ...aliases].every(textOf)) return 'each namespace must be a name';
  if (![name, ...aliases].every(isReference)) return `each ${kind} must be a name, or {namespace, name}`;
  return { kind, name, aliases, location } as Aliases;
}

async function wholeText(path: string): Promise<string> {
  let bytes = Buffer.alloc(0);
  try {
    for await (const chunk of textChunks(path)) {
      bytes = Buffer.concat([bytes, chunk]);
      if (bytes.length > LIMITS.configBytes)
        throw new Error(`it is over ${LIMITS.configBytes / 2 ** 20} MiB`);
    }
  } catch (thrown) {
    throw unreadable(path, thrown);
  }
  return bytes.toString();
}

/** The parser needs hundreds of bytes for each token, however short it is. */
function checkTokenCount(path: string, text: string): void {
  let count = 0;
  for (const _ of new Lexer().lex(text)) {
    if (++count <= LIMITS.yamlTokens) continue;
    const limit = `${grouped(LIMITS.yamlTokens)} values, marks and line breaks`;
    throw new FaucetError('LIMIT_EXCEEDED', `${path} is past the limit of ${limit}`);
  }
}

export async function readDeclarations(
  path: string,
  onProblem: OnProblem,
): Promise<(Declaration | Aliases)[]> {
  const text = await wholeText(path);
  checkTokenCount(path, text);
  const lineCounter = new LineCounter();
  // With the failsafe schema, a table called 2024 or null is still a name.
  const document = parseDocument(text, {
    lineCounter,
    schema: 'failsafe',
    prettyErrors: false,
  });
  const locationAt = (offset: number): string => `${path} line ${lineCounter.linePos(offset).line}`;
  const refusal = (message: string, hint = HINT): FaucetError =>
    new FaucetError('BAD_INPUT', message, { hint });
  const [error] = document.errors;
  if (error !== undefined) {
    const { offset, message, hint } = yamlSlip(text, error.code, error.pos[0]);
    throw refusal(`${locationAt(offset)}: ${message}`, hint);
  }
  if (document.contents === null) return [];
  if (!isSeq(document.contents)) throw refusal(`${path} is not a list`);
  const { items } = document.contents;
  let entries: unknown[];
  try {
    entries = document.toJS();
  } catch (thrown) {
    throw refusal(`${path}: ${messageOf(thrown)}`);
  }
  return entries.flatMap((entry, at): (Declaration | Aliases)[] => {
    const location = locationAt(items[at]!.range[0]);
    if (isObject(entry) && 'aliases' in entry) {
      const aliases = aliasesOf(entry, location);
      if (typeof aliases !== 'string') return [aliases];
      onProblem({ location, message: `not a list of aliases: ${aliases}` });
      return [];
    }
    const fault = isObject(entry) ? declarationFault(entry) : 'it is not a mapping';
    if (fault !== undefined) {
      onProblem({ location, message: `not a declared edge: ${fault}` });
      return [];
    }
    const { job, inputs, outputs, reason, confirmed, author, owners } = entry as JsonObject;
    return [
      {
        job,
        reason,
        confirmed,
        author: textOf(author),
        location,
        inputs: asList(inputs),
        outputs: asList(outputs),
        owners: asList(owners),
      } as Declaration,
    ];
  });
}
