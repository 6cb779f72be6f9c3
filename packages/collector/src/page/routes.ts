import { livePage, type ViewRequest } from '@faucet/viewer';
import type { FastifyInstance } from 'fastify';
import type { LiveGraph } from '../graph/live-graph.ts';
import { ReaderViews } from './reader-views.ts';
import { SEARCH_BODY, VIEW_BODY } from './requests.ts';

const HEADERS = {
  'cache-control': 'no-store',
  'cross-origin-opener-policy': 'same-origin',
  'referrer-policy': 'no-referrer',
  'x-content-type-options': 'nosniff',
} as const;

/** The page holds no data, so it needs no key. Its questions do. */
export function addPageRoutes(app: FastifyInstance, live: LiveGraph): void {
  const readers = new ReaderViews(live);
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
    async ({ access, body: { request, digest } }, reply) => {
      // A page that sends a digest only looks for news.
      const views = await (digest === undefined
        ? readers.current(access.reads)
        : readers.recent(access.reads));
      return reply.headers(HEADERS).send(views.view(request, digest));
    },
  );

  app.post<{ Body: { typed: string } }>(
    '/api/v1/page/search',
    { config: { access: 'read' }, schema: { body: SEARCH_BODY } },
    async ({ access, body }, reply) =>
      reply.headers(HEADERS).send((await readers.recent(access.reads)).search(body.typed)),
  );
}
