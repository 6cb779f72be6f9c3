import { FaucetError } from '@faucet/core';
import { type JsonObject, objectOf } from '../sources/json.ts';
import type { SourcedEvent } from '../sources/sourced-event.ts';
import { ROUTES } from './protocol.ts';
import { API_HINT, type Remote } from './remote.ts';

const PAGE_EVENTS = 200;

/** With the oldest first, an event that arrives meanwhile moves no page. */
export function marquezPage(remote: Remote, offset: number): Promise<JsonObject> {
  return remote.request(ROUTES.greeting, { sortDirection: 'asc', limit: PAGE_EVENTS, offset });
}

/** Every run event that a Marquez server holds, a page at a time. */
export async function* readMarquez(remote: Remote, first: JsonObject): AsyncGenerator<SourcedEvent[]> {
  const { shown } = remote;
  for (let offset = 0; offset === 0 || offset < Number(first.totalCount); ) {
    const { events, totalCount } = offset === 0 ? first : await marquezPage(remote, offset);
    if (!Array.isArray(events) || typeof totalCount !== 'number')
      throw new FaucetError('READ_FAILED', `${shown} did not answer with a list of events`, {
        hint: API_HINT,
      });
    if (events.length === 0) return;
    yield events.map((event) => ({ event: objectOf(event), location: `${shown} event ${++offset}` }));
  }
}
