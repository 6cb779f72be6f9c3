import { grouped, LIMITS, Numeral, pastedProblem } from '@faucet/core';
import * as yaml from 'yaml';
import { type FaultLog, fatal } from './faults.ts';
import {
  below,
  broken,
  type Entry,
  type KeyPath,
  type Node,
  type Place,
  type Scalar,
  shown,
  textNode,
} from './nodes.ts';
import { EMPTY_BLOCK, encodingFault, jsonFault, yamlFault } from './syntax.ts';

const MOST_ALIASED_VALUES = 100_000;
const TOO_DEEP = { message: `the config is nested past the limit of ${LIMITS.jsonDepth} levels` };
/** Up to here the fault gets its position from the parser. */
const DEPTH_NEVER_PARSED = LIMITS.jsonDepth + 128;
const STANDARD_TAG = /^tag:yaml\.org,2002:(?:str|int|float|bool|null|map|seq)$/;

/** What the files of one config share. */
export interface ParseContext {
  readonly faults: FaultLog;
  yamlTokens: number;
  aliasedValues: number;
  aliasedCharacters: number;
  include(name: string, at: Place): Node;
}

/** Parses a file into the nodes `under` these keys. A syntax error is thrown alone, since all after it is guesswork. */
export function parseConfig(
  file: string,
  saved: string,
  format: 'yaml' | 'json',
  under: KeyPath,
  context: ParseContext,
): Node {
  const text = saved.replace(/\r\n?/g, '\n');
  checkSize(file, text, context);
  const lineCounter = new yaml.LineCounter();
  // JSON is YAML too, so one parser gives the positions for both.
  const document = yaml.parseDocument(text, {
    lineCounter,
    schema: 'core',
    uniqueKeys: false,
    prettyErrors: false,
  });
  const placeAt = (offset: number, path: KeyPath): Place => {
    const { line, col } = lineCounter.linePos(offset);
    return { file, line: Math.max(line, 1), column: Math.max(col, 1), path };
  };
  const [error] = document.errors;
  const fault =
    encodingFault(text) ??
    (format === 'json' ? jsonFault(text) : undefined) ??
    (error && yamlFault(text, error));
  if (fault !== undefined) throw fatal(placeAt(fault.offset, []), fault);

  return new TreeBuilder(aliasTargets(document), placeAt, context).build(
    document.contents,
    placeAt(0, under),
  );
}

/** Before the parser, which recurses: V8 can abort the process where the stack is nearly full. */
function checkSize(file: string, text: string, context: ParseContext): void {
  const start: Place = { file, line: 1, column: 1, path: [] };
  let [brackets, dashes] = [0, 0];
  for (const token of new yaml.Lexer().lex(text)) {
    if (token === '[' || token === '{') brackets++;
    else if (token === ']' || token === '}') brackets--;
    else if (token === '-' || token === '?') dashes += Number(brackets === 0);
    else if (token === '\n') dashes = 0;
    if (brackets + dashes > DEPTH_NEVER_PARSED) throw fatal(start, TOO_DEEP);
    if (++context.yamlTokens > LIMITS.yamlTokens)
      throw fatal(start, {
        message: `the config is past the limit of ${grouped(LIMITS.yamlTokens)} values, marks and line breaks`,
        hint: 'Keep a long table in a file of its own, as lookup takes one.',
      });
  }
}

function aliasTargets(document: yaml.Document): Map<yaml.Alias, yaml.Node | undefined> {
  const anchors = new Map<string, yaml.Node>();
  const targets = new Map<yaml.Alias, yaml.Node | undefined>();
  yaml.visit(document, {
    Node(_key, node): void {
      if (yaml.isAlias(node)) targets.set(node, anchors.get(node.source));
      else if (node.anchor !== undefined) anchors.set(node.anchor, node);
    },
  });
  return targets;
}

function scalarOf({ value, source }: yaml.Scalar, at: Place): Scalar {
  if (typeof value === 'string') return textNode(value, at);
  const node = textNode(source ?? '', at);
  if (typeof value !== 'number') return { ...node, value: value as boolean | null };
  const numeral = Numeral.parse(node.text.replace(/^(-?)\./, '$10.').replace(/\.$/, '.0'));
  // 007, +44 and 0x1F are often codes, so they are numbers only where a number is expected.
  return numeral === undefined ? { ...node, pliable: true } : { ...node, value: numeral };
}

class TreeBuilder {
  readonly #openAliases = new Set<yaml.Alias>();

  constructor(
    private readonly targets: ReadonlyMap<yaml.Alias, yaml.Node | undefined>,
    private readonly placeAt: (offset: number, path: KeyPath) => Place,
    private readonly context: ParseContext,
  ) {}

  /** A block or an empty value is placed at `owner`, its key, which is where people look for it. */
  build(source: unknown, owner: Place): Node {
    this.#checkLimits(owner);
    if (!yaml.isNode(source)) return { ...textNode('', owner), value: null };
    const at = this.#placeOf(source, owner.path);
    if (yaml.isAlias(source)) return this.#follow(source, at);
    if (source.tag === '!include') return this.#include(source, at);
    if (source.tag !== undefined && !STANDARD_TAG.test(source.tag)) return this.#refuseTag(at);
    if (yaml.isMap(source)) return { kind: 'map', at: owner, entries: this.#entries(source, owner) };
    if (yaml.isSeq(source)) {
      const items = source.items.map((item, index) =>
        this.build(item, this.#placeOf(item as yaml.Node, [...at.path, index])),
      );
      return { kind: 'list', at: owner, items };
    }
    this.#countAliasedText(source.source ?? '', owner);
    const pasted = source.type === 'PLAIN' ? pastedProblem(source.source ?? '') : undefined;
    if (pasted !== undefined) throw fatal({ ...at, path: [] }, pasted);
    if (source.type?.startsWith('BLOCK') && source.source === '') throw fatal(at, EMPTY_BLOCK);
    return scalarOf(source, source.source === '' ? owner : at);
  }

  #placeOf(source: yaml.Node, path: KeyPath): Place {
    return this.placeAt(source.range?.[0] ?? 0, path);
  }

  #checkLimits(at: Place): void {
    if (at.path.length > LIMITS.jsonDepth) throw fatal({ ...at, path: [] }, TOO_DEEP);
    if (this.#openAliases.size > 0 && ++this.context.aliasedValues > MOST_ALIASED_VALUES) {
      const limit = MOST_ALIASED_VALUES.toLocaleString('en-US');
      throw fatal(at, { message: `aliases expand past the limit of ${limit} values` });
    }
  }

  #countAliasedText({ length }: string, at: Place): void {
    if (this.#openAliases.size === 0) return;
    this.context.aliasedCharacters += length;
    if (this.context.aliasedCharacters > LIMITS.configBytes)
      throw fatal(at, { message: `aliases expand past the limit of ${LIMITS.configBytes / 2 ** 20} MiB` });
  }

  #include(source: yaml.Node, at: Place): Node {
    if (yaml.isScalar(source) && source.source) return this.context.include(source.source, at);
    throw fatal(at, { message: '!include takes the path of one YAML or JSON file' });
  }

  #refuseTag(at: Place): Node {
    const unknown = {
      message: 'this YAML tag is unknown',
      hint: 'Put a value that starts with ! in quotes.',
    };
    this.context.faults.add(at, unknown);
    return broken(at);
  }

  #follow(alias: yaml.Alias, at: Place): Node {
    const target = this.targets.get(alias);
    if (target === undefined) {
      const hint = 'Define the &anchor first, or put a value that starts with * in quotes.';
      throw fatal(at, { message: 'this alias has no anchor above it', hint });
    }
    if (this.#openAliases.has(alias)) throw fatal(at, { message: 'this alias is inside its own anchor' });
    this.#openAliases.add(alias);
    const node = this.build(target, at);
    this.#openAliases.delete(alias);
    return node;
  }

  #entries(map: yaml.YAMLMap, owner: Place): Map<string, Entry> {
    const entries = new Map<string, Entry>();
    const ownNames = new Set<string>();
    for (const pair of map.items) {
      const key = this.#key(pair.key, owner);
      if (key.text === '<<' && yaml.isScalar(pair.key) && pair.key.type === 'PLAIN') {
        for (const [name, entry] of this.#merged(pair.value, owner))
          if (!entries.has(name)) entries.set(name, entry);
      } else if (ownNames.has(key.text)) {
        this.context.faults.add(key.at, {
          message: `the key ${shown(key)} is repeated`,
          hint: 'Keep one of them.',
        });
      } else {
        ownNames.add(key.text);
        entries.set(key.text, { key, value: this.build(pair.value, key.at) });
      }
    }
    return entries;
  }

  #key(source: unknown, owner: Place): Scalar {
    const key = this.build(source, yaml.isNode(source) ? this.#placeOf(source, owner.path) : owner);
    if (key.kind === 'scalar') return textNode(key.text, below(key.at, key.text));
    throw fatal(key.at, {
      message: 'a key must be text',
      hint: 'Put a value that starts with { or [ in quotes. A token is written ${env:NAME}.',
    });
  }

  #merged(source: unknown, owner: Place): [string, Entry][] {
    return (yaml.isSeq(source) ? source.items : [source]).flatMap((each) => {
      const node = this.build(each, owner);
      if (node.kind === 'map') return [...node.entries];
      throw fatal(node.at, { message: 'the merge key << takes a map or a list of maps' });
    });
  }
}
