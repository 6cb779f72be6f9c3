import { Readable } from 'node:stream';
import { FaucetError } from '@faucet/core';
import {
  answer,
  type Graph,
  groupBy,
  type Intake,
  isObject,
  PROTOCOL,
  packTrace,
  QUESTION_FAULTS,
  type Question,
  RESTRICTED,
  ROUTES,
  restrictedEvent,
} from '@faucet/graph';
import type { FastifyInstance, FastifyReply } from 'fastify';
import type { Scope } from '../access/access.ts';
import type { LiveGraph } from '../graph/live-graph.ts';
import { type EventStore, eventOf } from '../store/event-store.ts';
import { withPastRuns } from './past-runs.ts';
import { QUESTION } from './questions.ts';

const READ = { access: 'read' } as const;
const ITEMS_PER_PIECE = 400;
const AFTER = {
  type: 'object',
  properties: { after: { type: 'integer', minimum: 0, maximum: Number.MAX_SAFE_INTEGER, default: 0 } },
};

/** The JSON of a large graph or answer would take more memory than the graph does. It is cut `depth` objects down. */
function* piecesOf(value: unknown, depth: number): Generator<string> {
  if (Array.isArray(value) && value.length > ITEMS_PER_PIECE) {
    for (let at = 0; at < value.length; at += ITEMS_PER_PIECE)
      yield (at === 0 ? '[' : ',') + JSON.stringify(value.slice(at, at + ITEMS_PER_PIECE)).slice(1, -1);
    yield ']';
  } else if (depth > 0 && isObject(value)) {
    yield '{';
    const entries = Object.entries(value).filter(([, item]) => item !== undefined);
    for (const [nth, [key, item]] of entries.entries()) {
      yield `${nth === 0 ? '' : ','}${JSON.stringify(key)}:`;
      yield* piecesOf(item, depth - 1);
    }
    yield '}';
  } else yield JSON.stringify(value);
}

function sendInPieces(reply: FastifyReply, body: object): FastifyReply {
  return reply.type('application/json').send(Readable.from(piecesOf(body, 2), { objectMode: false }));
}

/** Those of other namespaces count too, as they may be about the reader's datasets. */
async function deadLettersFor(store: EventStore, scope: Scope): Promise<Intake['deadLetters']> {
  const byFault = groupBy(await store.deadLetterCounts(), ({ namespace, fault }) =>
    scope.isAll || (namespace !== undefined && scope.has(namespace)) ? fault : RESTRICTED,
  );
  return Array.from(byFault, ([fault, own]) => ({
    fault,
    count: own.reduce((sum, { count }) => sum + count, 0),
  }));
}

/** The routes that the commands use, given the server as `--from`. */
export function addAnswerRoutes(app: FastifyInstance, store: EventStore, live: LiveGraph): void {
  let lastTurn: Promise<unknown> = Promise.resolve();
  async function graphFor(question: Question, scope: Scope): Promise<Graph | undefined> {
    if (question.kind !== 'runs' && question.kind !== 'evidence') return (await live.current(scope)).graph;
    // One at a time, which bounds the memory that they take.
    const turn = lastTurn.then(() => withPastRuns(live, store, scope, question));
    lastTurn = turn.then(
      () => {},
      () => {},
    );
    return turn;
  }

  app.get(ROUTES.greeting, { config: READ }, async () => ({ faucetProtocol: PROTOCOL }));

  app.post<{ Body: Question }>(
    ROUTES.answers,
    { config: READ, schema: { body: QUESTION } },
    async ({ body, access }, reply) => {
      try {
        const graph = await graphFor(body, access.reads);
        if (graph === undefined) return { answer: null };
        const found = body.kind === 'trace' ? packTrace(answer(graph, body)) : answer(graph, body);
        return sendInPieces(reply, { answer: found, skipped: live.skippedFor(access.reads) });
      } catch (thrown) {
        if (!(thrown instanceof FaucetError) || !QUESTION_FAULTS.includes(thrown.code)) throw thrown;
        return reply.code(422).send({ error: thrown.message, code: thrown.code, hint: thrown.hint });
      }
    },
  );

  app.get(ROUTES.graph, { config: READ }, async ({ access }, reply) =>
    sendInPieces(reply, await live.current(access.reads)),
  );

  app.get(ROUTES.intake, { config: READ }, async ({ access: { reads } }) => ({
    intake: {
      deadLetters: await deadLettersFor(store, reads),
      delay: await live.delayFor(reads),
    } satisfies Intake,
  }));

  app.get<{ Querystring: { after: number } }>(
    ROUTES.events,
    { config: READ, schema: { querystring: AFTER } },
    async ({ query, access: { reads } }, reply) => {
      const [head, entries] = [await store.head(), await store.read(query.after)];
      // The disguise must know every name in these events.
      if (!reads.isAll) await live.current();
      const disguise = live.disguiseFor(reads);
      const events = entries.map(
        (entry) =>
          `[${entry.position},${reads.isAll ? entry.text : JSON.stringify(restrictedEvent(eventOf(entry), disguise))}]`,
      );
      return reply.type('application/json').send(`{"page":{"head":${head},"events":[${events.join()}]}}`);
    },
  );
}
