import { counted, quoted } from '@faucet/core';
import type { FastifyInstance, FastifyReply, FastifyRequest } from 'fastify';
import { Refusal } from '../access/access.ts';
import { BodyReader } from './body.ts';
import type { Intake, Receipt } from './intake.ts';
import { judge } from './judge.ts';
import { RateLimit } from './rate-limit.ts';
import { namespaceOutside } from './write-scope.ts';

const PATHS = ['/api/v1/lineage', '/api/v1/lineage/batch'];

export interface IngestLimits {
  readonly maxBodyMib: number;
  /** Events a second, for each key. */
  readonly rateLimit: number;
}

function errorOf({ rejected }: Receipt, isBatch: boolean): string {
  const { index, fault } = rejected[0]!;
  if (!isBatch) return `not an OpenLineage event: ${fault}`;
  const more = rejected.length > 1 ? `, and ${counted(rejected.length - 1, 'other')} are not either` : '';
  return `item ${index} is not an OpenLineage event: ${fault}${more}`;
}

/** `app` must be a scope of its own, as this takes over how its bodies are read. */
export function addIngestRoutes(app: FastifyInstance, intake: Intake, limits: IngestLimits): void {
  const bodies = new BodyReader(limits.maxBodyMib);
  const rate = new RateLimit(limits.rateLimit);

  function ingest({ raw, access }: FastifyRequest, reply: FastifyReply): Promise<object> {
    const wait = rate.admit(access.name);
    if (wait > 0) {
      reply.header('retry-after', wait);
      throw new Refusal(429, `over the limit of ${counted(rate.perSecond, 'event')} a second`);
    }
    return bodies.with(raw, async (body) => {
      const { isBatch, verdicts } = judge(body);
      if (verdicts.length > 1) rate.count(access.name, verdicts.length - 1);
      for (const verdict of verdicts) {
        const namespace = namespaceOutside(access.writes, verdict);
        if (namespace !== undefined)
          throw new Refusal(403, `this key may not write to the namespace ${quoted(namespace)}`);
      }
      const receipt = await intake.take(verdicts, access.name);
      if (receipt.rejected.length === 0) return receipt;
      reply.code(400);
      return { error: errorOf(receipt, isBatch), ...receipt };
    });
  }

  // Clients label their JSON in many ways, or not at all.
  app.removeAllContentTypeParsers();
  app.addContentTypeParser('*', (_request, _payload, done) => done(null));
  for (const path of PATHS) app.post(path, { config: { access: 'write' } }, ingest);
  // `faucet doctor` asks this way whether its events would be taken.
  app.head(PATHS[0]!, { config: { access: 'write' } }, (_request, reply) => reply.send());
}
