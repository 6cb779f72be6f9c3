import { isUtf8 } from 'node:buffer';
import type { EventStore } from './event-store.ts';

/** The events after one position and up to another, as JSON Lines, some at a time. */
export async function* eventLines(store: EventStore, after: number, through: number): AsyncGenerator<string> {
  while (after < through) {
    const entries = (await store.read(after)).filter(({ position }) => position <= through);
    if (entries.length === 0) return;
    after = entries.at(-1)!.position;
    yield `${entries.map(({ text }) => text).join('\n')}\n`;
  }
}

export async function* deadLetterLines(store: EventStore): AsyncGenerator<string> {
  for await (const { receivedAt, fault, namespace, sender, body } of store.deadLetters()) {
    const content = isUtf8(body) ? { body: body.toString() } : { bodyBase64: body.toString('base64') };
    yield `${JSON.stringify({ receivedAt: new Date(receivedAt), fault, namespace, sender, ...content })}\n`;
  }
}
