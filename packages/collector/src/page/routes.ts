import type { Graph } from '@faucet/graph';
import { livePage, type ViewRequest } from '@faucet/viewer';
import type { FastifyInstance } from 'fastify';
import type { LiveGraph } from '../graph/live-graph.ts';
import { SEARCH_BODY, VIEW_BODY } from './requests.ts';
import { Views } from './views.ts';

const HEADERS = {
  'cache-control': 'no-store',
  'cross-origin-opener-policy': 'same-origin',
  'referrer-policy': 'no-referrer',
  'x-content-type-options': 'nosniff',
} as const;

/** The page holds no data, so it needs no key. Its questions do. */
export function addPageRoutes(app: FastifyInstance, live: LiveGraph): void {
  const byGraph = new WeakMap<Graph, Views>();
  const viewsOf = (graph: Graph): Views =>
    byGraph.get(graph) ?? byGraph.set(graph, new Views(graph)).get(graph)!;
  let page: ReturnType<typeof livePage> | undefined;

  app.get('/', { config: { access: 'public' } }, async (_request, reply) => {
    page ??= livePage();
    const { html, policy } = await page;
    return reply
      .headers({ ...HEADERS, 'content-security-policy': policy })
      .type('text/html; charset=utf-8')
      .send(html);
  });

  app.post<{ Body: { request: ViewRequest; digest?: string } }>(
    '/api/v1/page/view',
    { config: { access: 'read' }, schema: { body: VIEW_BODY } },
    async (request, reply) => {
      const { graph, skipped } = await live.current(request.access.reads);
      return reply
        .headers(HEADERS)
        .send(viewsOf(graph).view(request.body.request, request.body.digest, skipped.count));
    },
  );

  app.post<{ Body: { typed: string } }>(
    '/api/v1/page/search',
    { config: { access: 'read' }, schema: { body: SEARCH_BODY } },
    async (request, reply) => {
      const { graph, skipped } = await live.current(request.access.reads);
      return reply.headers(HEADERS).send(viewsOf(graph).search(request.body.typed, skipped.count));
    },
  );
}
