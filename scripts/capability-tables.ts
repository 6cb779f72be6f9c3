import { sinks, sources } from '../packages/connectors/src/index.ts';
import type { Definition, Shape, SinkDefinition } from '../packages/core/src/index.ts';

const DECLARES = { types: 'names and types', names: 'names', nothing: '' };
const DRIFT = { evolvable: 'found, and can evolve', fixed: 'found', none: '' };

const yes = (isSo: boolean): string => (isSo ? 'yes' : '');
const link = ({ type, kind }: Definition): string => `[${type}](#${type}-${kind})`;

export function optionOf({ options: { shape } }: Definition, key: string): Shape | undefined {
  return shape.kind === 'object' ? shape.properties[key] : undefined;
}

/** The values of `write_mode`, or what the sink does with and without `append`. */
export function writeModesOf(sink: SinkDefinition): readonly string[] {
  const mode = optionOf(sink, 'write_mode');
  if (mode?.kind === 'choice') return mode.choices;
  return optionOf(sink, 'append') === undefined ? ['append'] : ['replace', 'append'];
}

function table(header: readonly string[], rows: readonly (readonly string[])[]): string {
  return [header, header.map(() => '---'), ...rows].map((cells) => `| ${cells.join(' | ')} |`).join('\n');
}

/** The paragraphs that say what each connector can do. */
export function capabilitySection(): string[] {
  return [
    '## Capabilities',
    'The most that each connector can do. Its options may rule something out: a file sink cannot take back what it wrote to a pipe.',
    table(
      ['Source', 'Incremental', 'Fields known before the first record', 'Column lineage through SQL'],
      sources.map((source) => {
        const { incremental, declares, tracesSql } = source.capabilities;
        return [link(source), yes(incremental), DECLARES[declares], yes(tracesSql)];
      }),
    ),
    table(
      ['Sink', 'Write modes', 'Takes back a failed run', 'Exactly once', 'Creates tables', 'Drift'],
      sinks.map((sink) => {
        const { canRollBack, exactlyOnce, columns, replacesByPath } = sink.capabilities;
        return [
          link(sink),
          [...(replacesByPath ? ['replace'] : []), ...writeModesOf(sink)].join(', '),
          yes(canRollBack),
          yes(exactlyOnce),
          yes(optionOf(sink, 'create_table') !== undefined),
          DRIFT[columns ?? 'none'],
        ];
      }),
    ),
    '[Guarantees](guarantees.md) explains exactly once, which needs an incremental source.',
  ];
}
