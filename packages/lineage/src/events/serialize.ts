import { LIMITS, type Logger } from '@faucet/core';
import type { RunEvent } from '../model/events.ts';
import { standardFacet } from './facets.ts';

export const EVENT_LIMIT = `the limit of ${LIMITS.eventBytes / 2 ** 20} MiB for one event`;

/** The event as one line of JSON, or undefined if it cannot be made to fit the limit. */
export function serialize(event: RunEvent, log: Logger): string | undefined {
  const whole = withinLimit(event);
  if (whole !== undefined) return whole;
  // Each edge repeats the input's name, which may hold a long query. How the run ended matters more.
  const outputs = event.outputs.map((each) => ({
    ...each,
    facets: { ...each.facets, columnLineage: undefined },
  }));
  const shorter = withinLimit({ ...event, outputs }) ?? withinLimit({ ...withoutViews(event), outputs });
  if (shorter !== undefined) log.warn(`Column lineage is left out: it would pass ${EVENT_LIMIT}.`);
  return shorter;
}

/** It then says that its inputs are not all known. */
function withoutViews(event: RunEvent): RunEvent {
  const errors = [{ errorMessage: `the views behind it would pass ${EVENT_LIMIT}`, task: 'source' }];
  const extractionError = standardFacet('ExtractionErrorRunFacet', '1-1-2', {
    totalTasks: 1,
    failedTasks: 1,
    errors,
  });
  return {
    ...event,
    run: { ...event.run, facets: { ...event.run.facets, faucet_views: undefined, extractionError } },
  };
}

function withinLimit(event: RunEvent): string | undefined {
  let textLength = 0;
  // Stops early, so that an event many times too large is never built.
  const line = JSON.stringify(event, (_key, value: unknown) => {
    if (typeof value === 'string') textLength += value.length;
    return textLength > LIMITS.eventBytes ? undefined : value;
  });
  return textLength > LIMITS.eventBytes || Buffer.byteLength(line) > LIMITS.eventBytes ? undefined : line;
}
