import { type Job, runHistory } from '@faucet/graph';
import type { Child } from '../elements/dom.ts';
import { chip, tagChips } from '../elements/wording.ts';
import type { Path } from '../model/path.ts';
import {
  type Context,
  description,
  facts,
  failuresSection,
  gapsSection,
  ownerChips,
  runsSection,
  sqlSection,
} from './parts.ts';
import { reachSections } from './trace.ts';

const EVIDENCE: Record<Job['evidence'], string> = {
  run: 'A completed run',
  static: 'Its definition; it has not run',
  manual: 'A manual declaration',
  attempt: 'A run that never completed',
};

export function jobDetails(context: Context, job: Job, traces: Path['traces']): Child[] {
  return [
    description(job.description),
    facts({
      Owners: ownerChips(job.owners),
      Tags: tagChips(job.tags),
      Producer: job.manual ? undefined : job.producer,
      'Known from': EVIDENCE[job.evidence],
      Reason: job.manual?.reason,
      Confirmed: job.manual?.confirmed,
      'Owners downstream': traces.downstream.owners.map((owner) => chip(owner)),
    }),
    failuresSection(context, context.atlas.failuresOf(job.id), false),
    ...reachSections(context, { job: job.id }, traces),
    gapsSection(context, [job]),
    sqlSection([job]),
    runsSection(context, runHistory(context.atlas.graph, job).runs),
  ];
}
