import { loadBlock } from '@faucet/config';
import { FaucetError, LIMITS, option } from '@faucet/core';
import {
  completedEvent,
  EVENT_LIMIT,
  environmentTransports,
  isLineageDisabled,
  Sender,
  type Transport,
} from '@faucet/lineage';
import { catalog } from '../catalog.ts';
import { type Session, secretFetcher } from '../session.ts';
import type { Component, LineageEvent } from './index.ts';
import { exactJson, NO_FILE } from './session.ts';

const TRANSPORT = option.component<readonly Transport[]>('', 'transport');

export async function emit(
  session: Session,
  event: LineageEvent,
  given: Component | undefined,
): Promise<boolean> {
  const { log } = session;
  const line = exactJson(completedEvent(event), 'event');
  if (Buffer.byteLength(line) > LIMITS.eventBytes)
    throw new FaucetError('LIMIT_EXCEEDED', `the event is over ${EVENT_LIMIT}`);
  if (isLineageDisabled(process.env, log)) return false;
  const transports = await transportsOf(session, given);
  if (transports === undefined) {
    log.warn('The event was not sent: no transport was given, and OPENLINEAGE_URL names no collector.');
    return false;
  }
  const problems = await Promise.all(transports.map((each) => new Sender(each).send(line)));
  await Promise.allSettled(transports.map((each) => each.close?.()));
  for (const problem of problems)
    if (problem !== undefined)
      log.warn(`The event was not delivered: ${problem}`, { code: 'LINEAGE_UNDELIVERED' });
  return problems.every((problem) => problem === undefined);
}

async function transportsOf(
  session: Session,
  given: Component | undefined,
): Promise<readonly Transport[] | undefined> {
  const { env } = process;
  if (given === undefined) return environmentTransports(env, session);
  const request = {
    path: NO_FILE,
    text: exactJson(given, 'transport'),
    env,
    secrets: session.secrets,
    fetchSecret: secretFetcher(session),
    catalog,
  };
  return (await loadBlock(TRANSPORT, request)).create(session);
}
