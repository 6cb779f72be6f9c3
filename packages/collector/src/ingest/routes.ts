import type { FastifyInstance } from 'fastify';
import { Refusal } from '../access/access.ts';
import type { ServerContext } from '../context.ts';
import { judge } from './judge.ts';

export function addIngestRoutes(app: FastifyInstance, { store }: ServerContext): void {
  app.removeAllContentTypeParsers();
  app.addContentTypeParser('*', { parseAs: 'buffer', bodyLimit: 2 ** 24 }, (_request, body, done) =>
    done(null, body),
  );
  app.post<{ Body: Buffer }>('/api/v1/lineage', { config: { access: 'write' } }, async ({ body, access }) => {
    const { verdicts } = judge(body);
    if (verdicts.some(({ namespace }) => namespace !== undefined && !access.writes.has(namespace)))
      throw new Refusal(403, 'this key may not write to that namespace');
    const letters = verdicts.flatMap((verdict) => (verdict.accepted ? [] : verdict.letter));
    await store.append(
      verdicts.flatMap(({ accepted }) => accepted ?? []),
      letters,
    );
    if (letters.length > 0) throw new Refusal(400, letters[0]!.fault);
    return {};
  });
}
