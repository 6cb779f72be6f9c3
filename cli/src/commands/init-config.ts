import { isRequired, yamlOf } from '@faucet/config';
import type { Definition, Plain, Shape, ValueMap } from '@faucet/core';
import { stringify } from 'yaml';
import { catalog } from '../catalog.ts';
import { propertiesOf } from '../config-blocks.ts';

const COMMENT_WIDTH = 100;

export const SCHEMA_FILE = 'faucet.schema.json';

/** Values that are written out in place of an option's example or default. A Map is another program's data. */
export type Choices = Readonly<Record<string, Plain | ValueMap>>;

export interface StarterEnd {
  readonly definition: Definition;
  readonly choices: Choices;
}

/** A pipeline file with every option of its source, sink and lineage, the optional ones commented out. */
export function starterConfig(name: string, source: StarterEnd, sink: StarterEnd): string {
  const lineage = {
    namespace: 'default',
    transport: { type: 'file', config: { path: '${config.dir}/out/lineage.jsonl' } },
    mode: 'full',
  };
  return [
    `# yaml-language-server: $schema=./${SCHEMA_FILE}`,
    'version: 1',
    `name: ${inline(name)}`,
    '',
    'pipeline:',
    ...componentLines('source', source),
    '',
    '  # They run in order. `faucet list` names them, and `faucet schema transform NAME` gives the options.',
    '  # transforms:',
    '  #   - type: rename_field',
    '  #     config: {fields: {old_name: new_name}}',
    '',
    ...componentLines('sink', sink),
    '',
    'lineage:',
    ...optionLines(catalog.lineage.options.shape, lineage, '  '),
    '',
  ].join('\n');
}

function componentLines(key: string, { definition, choices }: StarterEnd): string[] {
  const options = optionLines(definition.options.shape, choices, '      ');
  return [
    ...comment(definition.summary, '  '),
    `  ${key}:`,
    `    type: ${definition.type}`,
    '    config:',
    ...options,
  ];
}

function optionLines(shape: Shape, choices: Choices, indent: string): string[] {
  return propertiesOf(shape).flatMap(([key, each]) => {
    const isWritten = key in choices || isRequired(each) || each.essential;
    const among =
      each.kind === 'choice' && each.choices.length > 1 ? ` One of ${each.choices.join(', ')}.` : '';
    const value = choices[key] ?? sampleOf(each);
    const text = value instanceof Map ? block(value, `${indent}  `) : ` ${inline(value as Plain)}`;
    const line = `${indent}${isWritten ? '' : '# '}${key}:${text}`;
    return [...comment(`${each.description}${among}`, indent), line];
  });
}

function sampleOf(shape: Shape): Plain {
  if (shape.kind === 'object')
    return Object.fromEntries(
      propertiesOf(shape)
        .map(([key, each]) => [key, sampleOf(each)])
        .filter(([, sample]) => sample !== null),
    );
  return shape.default ?? shape.example ?? null;
}

/** With its digits exact, and nothing in it read as a token. */
function block(value: ValueMap, indent: string): string {
  const yaml = yamlOf(value)
    .trimEnd()
    .replace(/\$(?=\{|<[\w.]+[:>])/g, '$$$$');
  return `\n${yaml}`.replaceAll('\n', `\n${indent}`);
}

function inline(value: Plain): string {
  return stringify(value, {
    collectionStyle: 'flow',
    flowCollectionPadding: false,
    lineWidth: 0,
    blockQuote: false,
  }).trim();
}

// Two hashes, so that uncommenting a block leaves its explanations as comments.
function comment(text: string, indent: string): string[] {
  const lines = text.match(new RegExp(`\\S.{0,${COMMENT_WIDTH - indent.length}}(?=\\s|$)`, 'g')) ?? [];
  return lines.map((line) => `${indent}## ${line}`);
}
