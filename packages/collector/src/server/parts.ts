import type { FastifyInstance } from 'fastify';
import { addAnswerRoutes } from '../answers/routes.ts';
import type { ServerContext } from '../context.ts';
import type { LiveGraph } from '../graph/live-graph.ts';
import { addPageRoutes } from '../page/routes.ts';

/** Adds what reads the log: the graph, its routes and the page. The server listens once this has resolved. */
export async function addReaders(
  app: FastifyInstance,
  context: ServerContext,
  live: LiveGraph,
): Promise<void> {
  addAnswerRoutes(app, context.store, live);
  addPageRoutes(app, live);
}
