import { counted, grouped } from '@faucet/core';
import { type BreakingChange, type Change, type Diff, type Gap, visible } from '@faucet/graph';
import { labelOf, placeText, section } from './wording.ts';

const MOST_DOWNSTREAM = 20;
const REACH = { direct: '', indirect: ' (indirect)', possible: ' (may be affected)' };

/** Sets off text that came from an event or a config. */
type Quote = (text: string) => string;

interface Item {
  readonly text: string;
  readonly details?: readonly string[];
}

function changeText(change: Change, quote: Quote): string {
  const { kind, before, after, source, use } = change;
  const place = quote(placeText(change));
  const from = source === undefined ? '' : ` from ${quote(placeText(source))}`;
  if (kind === 'retyped') return `retyped ${place} from ${quote(before!)} to ${quote(after!)}`;
  if (kind === 'edge-added' || kind === 'edge-removed') {
    const how = use === undefined ? '' : ` (${quote(use.join(', ').toLowerCase())})`;
    return `${kind === 'edge-added' ? 'added' : 'removed'} edge to ${place}${from}${how}`;
  }
  const type = after ?? before;
  return `${kind} ${change.column === undefined ? 'dataset ' : ''}${place}${type === undefined ? '' : ` (${quote(type)})`}${from}`;
}

function downstreamLines({ downstream: { places, jobs, owners } }: BreakingChange, quote: Quote): string[] {
  if (jobs.length === 0) return ['nothing is known to be downstream'];
  const some = (texts: readonly string[]): string => {
    const more = texts.length - MOST_DOWNSTREAM;
    return `${texts.slice(0, MOST_DOWNSTREAM).join(', ')}${more > 0 ? ` and ${grouped(more)} more` : ''}`;
  };
  const lists = {
    reaches: places.map(
      (place) => `${quote(placeText(place))}${place.masked ? ' (masked)' : REACH[place.kind]}`,
    ),
    jobs: jobs.map(({ id }) => quote(id)),
    owners: owners.map(quote),
  };
  return Object.entries(lists).flatMap(([name, texts]) =>
    texts.length === 0 ? [] : `${name}: ${some(texts)}`,
  );
}

function gapText({ dataset, unknown }: Gap, quote: Quote): string {
  const name = quote(labelOf(dataset));
  return unknown === 'columns'
    ? `the columns of ${name} are unknown on one side or both`
    : `${name} had masked columns, and now has no column lineage`;
}

function sectionsOf(diff: Diff, quote: Quote): [heading: string, items: Item[]][] {
  const others = [
    ...diff.removedJobs.map((id) => `removed job ${quote(id)}`),
    ...diff.addedJobs.map((id) => `added job ${quote(id)}`),
    ...diff.changes.map((change) => changeText(change, quote)),
  ];
  return [
    [
      'Breaking',
      diff.breaking.map((each) => ({ text: changeText(each, quote), details: downstreamLines(each, quote) })),
    ],
    ['Other changes', others.map((text) => ({ text }))],
    ['Not compared', diff.gaps.map((gap) => ({ text: gapText(gap, quote) }))],
  ];
}

function verdictOf({ breaking, changes, addedJobs, removedJobs, gaps }: Diff): string {
  const others = changes.length + addedJobs.length + removedJobs.length;
  const found =
    breaking.length > 0
      ? counted(breaking.length, 'breaking change')
      : others > 0
        ? 'no breaking change'
        : 'no change';
  return `Lineage: ${found}${gaps.length === 0 ? '' : `, ${counted(gaps.length, 'dataset')} not compared`}`;
}

export function diffLines(diff: Diff): string[] {
  const sections = sectionsOf(diff, (text) => text).flatMap(([heading, items]) =>
    section(
      heading,
      items.flatMap(({ text, details = [] }) => [text, ...details.map((line) => `  ${line}`)]),
    ),
  );
  return [`${verdictOf(diff)}.`, ...sections];
}

/** Inside a code span Markdown reads no markup, HTML or @mention. Its fence outruns any in the text. */
function codeSpan(text: string): string {
  const longest = (text.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length), 0);
  const fence = '`'.repeat(longest + 1);
  const padding = longest > 0 || text === '' ? ' ' : '';
  return `${fence}${padding}${visible(text)}${padding}${fence}`;
}

export function diffMarkdown(diff: Diff): string[] {
  const sections = sectionsOf(diff, codeSpan).flatMap(([heading, items]) => {
    const lines = items.flatMap(({ text, details = [] }) => [
      `- ${text}`,
      ...details.map((line) => `  - ${line}`),
    ]);
    return lines.length === 0 ? [] : ['', `**${heading}**`, '', ...lines];
  });
  return [`### ${verdictOf(diff)}`, ...sections];
}
