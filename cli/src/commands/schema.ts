import { configJsonSchema, type JsonSchema, jsonSchemaOf } from '@faucet/config';
import { didYouMean, quoted } from '@faucet/core';
import { catalog } from '../catalog.ts';
import { COMPONENT_KINDS, namedComponent } from '../components.ts';
import { blocks } from '../config-blocks.ts';
import { EXIT, UsageError } from '../exit-codes.ts';
import { print, printJson } from '../output/style.ts';
import type { Session } from '../session.ts';

export async function schema(
  _session: Session,
  subject: string | undefined,
  type: string | undefined,
  flags: { readonly list?: boolean },
): Promise<number> {
  if (flags.list)
    print(
      schemaSubjects()
        .map((words) => words.join(' '))
        .join('\n'),
    );
  else printJson(schemaOf(subject ?? 'config', type));
  return EXIT.ok;
}

function schemaSubjects(): [subject: string, type?: string][] {
  const whole = ['config', ...blocks().keys()].map((subject): [string] => [subject]);
  return [...whole, ...catalog.components.map(({ kind, type }): [string, string] => [kind, type])];
}

export function schemaOf(subject: string, type?: string): JsonSchema {
  const kind = COMPONENT_KINDS.find((each) => each === subject);
  if (kind !== undefined) {
    const { options, summary } = namedComponent(kind, type);
    return jsonSchemaOf({ ...options.shape, description: summary }, catalog.components);
  }
  const block = blocks().get(subject);
  if (type === undefined && subject === 'config') return configJsonSchema(catalog);
  if (type === undefined && block !== undefined) return jsonSchemaOf(block, catalog.components);
  const namesakes = schemaSubjects().filter(([, name]) => name === subject);
  const hint =
    (namesakes.length > 0
      ? `Write ${namesakes.map((words) => `\`faucet schema ${words.join(' ')}\``).join(' or ')}.`
      : undefined) ??
    didYouMean(
      subject,
      schemaSubjects().map(([name]) => name),
    ) ??
    'faucet schema --list shows the subjects.';
  throw new UsageError(`there is no schema for ${quoted([subject, type].join(' ').trim())}`, hint);
}
