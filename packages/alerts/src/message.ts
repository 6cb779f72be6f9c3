import { grouped, type Secrets } from '@faucet/core';
import { visible } from '@faucet/graph';
import type { Alert, Impact, OwnedDataset } from './alert.ts';

const MOST_LISTED = 10;
const LONGEST_LINE = 500;

/** The alert with no secret in any of its texts. It comes before they are cut or escaped, which would hide one. */
export function scrubbed(alert: Alert, secrets: Secrets): Alert {
  const scrub = (text: string): string => secrets.scrub(text).toWellFormed();
  const scrubAll = (all: readonly OwnedDataset[]): OwnedDataset[] =>
    all.map(({ dataset, owners }) => ({ dataset: scrub(dataset), owners: owners.map(scrub) }));
  const { pipeline, title, causes, impact } = alert;
  return {
    ...alert,
    pipeline: pipeline && scrub(pipeline),
    title: scrub(title),
    causes: causes.map(({ row, dataset, code, message }) => ({
      row: row && scrub(row),
      dataset: dataset && scrub(dataset),
      code,
      message: scrub(message),
    })),
    impact:
      impact &&
      ('unknown' in impact
        ? { unknown: scrub(impact.unknown) }
        : {
            stale: scrubAll(impact.stale),
            downstream: scrubAll(impact.downstream),
            gap: impact.gap && scrub(impact.gap),
          }),
  };
}

/** A name cannot start a line of its own, or push the rest of a message out of sight. */
export function oneLine(text: string): string {
  const line = visible(text);
  return line.length <= LONGEST_LINE ? line : `${line.slice(0, LONGEST_LINE - 3).toWellFormed()}...`;
}

/** What the alert says under its title, for people. */
export function linesOf({ causes, impact }: Alert): string[] {
  const said = causes.map(({ row, dataset, message }) => [row ?? dataset ?? [], message].flat().join(': '));
  return [...firstOf(said), ...(impact ? impactLines(impact) : [])].map(oneLine);
}

function firstOf(lines: readonly string[]): string[] {
  const more = lines.length - MOST_LISTED;
  return more > 0 ? [...lines.slice(0, MOST_LISTED), `and ${grouped(more)} more`] : [...lines];
}

function impactLines(impact: Impact): string[] {
  if ('unknown' in impact) return [`What is stale downstream is not known: ${impact.unknown}`];
  const listed = (all: readonly OwnedDataset[]): string[] =>
    firstOf(all.map(({ dataset, owners }) => `- ${dataset} (${owners.join(', ') || 'no known owner'})`));
  const { stale, downstream, gap } = impact;
  const unlisted = new Set(downstream.slice(MOST_LISTED).flatMap(({ owners }) => owners));
  return [
    'Stale:',
    ...listed(stale),
    downstream.length === 0 ? 'The lineage events show nothing downstream.' : 'Stale downstream:',
    ...listed(downstream),
    ...(unlisted.size === 0 ? [] : [`Their owners: ${[...unlisted].join(', ')}`]),
    ...(gap === undefined ? [] : [`More may be stale: ${gap}`]),
  ];
}
