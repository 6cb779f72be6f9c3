import { catalog } from '../cli/src/catalog.ts';
import { COMPONENT_KINDS, componentsOf, nounOf } from '../cli/src/components.ts';
import { propertiesOf } from '../cli/src/config-blocks.ts';
import { configShape, isRequired } from '../packages/config/src/index.ts';
import type { Definition, Shape } from '../packages/core/src/index.ts';
import { connectorLink } from './capability-tables.ts';

const code = (text: string): string => `\`${text}\``;

function variantsOf(shape: Extract<Shape, { kind: 'tagged' }>): [string, Shape][] {
  return Object.entries(shape.variants).filter(([, each]) => !each.loose);
}

function typeOf(shape: Shape): string {
  switch (shape.kind) {
    case 'choice':
      return shape.choices.map(code).join(', ');
    case 'value':
      return 'any';
    case 'list':
    case 'map':
      return shape.item.kind === 'value' ? shape.kind : `${shape.kind} of ${typeOf(shape.item)}`;
    case 'either':
      return shape.alternatives
        .filter((each) => !each.loose)
        .map(typeOf)
        .join(' or ');
    case 'wrapped':
      return `${code('{type, config}')}: ${Object.keys(shape.variants).map(code).join(', ')}${shape.takesRef ? `; or ${code('{ref}')}` : ''}`;
    case 'tagged':
      return `${code(`{${shape.tag}, ...}`)}: ${variantsOf(shape)
        .map(([type]) => code(type))
        .join(', ')}`;
    case 'component':
      return `[${nounOf(shape.of)}](../reference/config.md#${nounOf(shape.of).replace(' ', '-')}s)`;
    default:
      return shape.kind;
  }
}

/** The shapes below this one, each with its path. */
function below(path: string, shape: Shape): [string, Shape][] {
  switch (shape.kind) {
    case 'object':
      return propertiesOf(shape).flatMap(([key, each]): [string, Shape][] => {
        const inner = path === '' ? key : `${path}.${key}`;
        // A row's own block has the keys of the inherited one, and so has a table's.
        return [
          [inner, each],
          ...(/^matrix\[\]\.(dlq|partition|per_table)$|\.per_table\.\*\.(quality|dataset)$/.test(inner)
            ? []
            : below(inner, each)),
        ];
      });
    case 'list':
      return below(`${path}[]`, shape.item);
    case 'map':
      return below(`${path}.*`, shape.item);
    case 'either':
      return shape.alternatives.flatMap((each) => below(path, each));
    case 'wrapped':
      // Its keys are listed once, under the top-level `auth`.
      if (shape.takesRef) return [];
      return Object.entries(shape.variants).flatMap(([type, each]) => below(`${path}(${type}).config`, each));
    case 'tagged':
      return variantsOf(shape).flatMap(([type, each]) => below(`${path}(${type})`, each).slice(1));
    default:
      return [];
  }
}

function table(shape: Shape): string {
  const rows = below('', shape).map(([path, each]) => {
    const fallback = isRequired(each)
      ? 'required'
      : each.default === undefined
        ? ''
        : code(JSON.stringify(each.default));
    const cells = [
      code(path),
      typeOf(each),
      fallback,
      `${each.description ?? ''}${each.secret ? ' Secret.' : ''}`,
    ];
    return `| ${cells.map((cell) => cell.replaceAll('|', '\\|')).join(' | ')} |`;
  });
  return rows.length === 0
    ? 'It has no options.'
    : ['| Key | Type | Default | Meaning |', '|---|---|---|---|', ...rows].join('\n');
}

/** A component's heading, summary and options. */
export function componentSection({ type, kind, summary, options }: Definition): string[] {
  return [`### ${type} ${nounOf(kind)}`, summary, table(options.shape)];
}

/** Every key of the config but the connectors', from the same declarations that `validate` checks against. */
export function referencePage(): string {
  const sections = COMPONENT_KINDS.flatMap((kind) => [
    `## ${kind[0]!.toUpperCase()}${nounOf(kind).slice(1)}s`,
    ...(kind === 'source' || kind === 'sink'
      ? [
          `Each has its options on its own page: ${componentsOf(kind)
            .map((each) => connectorLink(each, '../connectors/'))
            .join(', ')}.`,
        ]
      : componentsOf(kind).flatMap(componentSection)),
  ]);
  const introduction =
    'Every key, generated from the schemas by `npm run generate`. [The config language](configuration.md) explains tokens, templates and the matrix. The keys of a component go under its `config`.';
  return `${['# Config keys', introduction, '## Top level', table(configShape(catalog)), ...sections].join('\n\n')}\n`;
}
