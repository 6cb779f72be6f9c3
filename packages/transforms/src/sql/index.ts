import { type ComponentContext, FaucetError, type OptionFault, type Transform } from '@faucet/core';
import { type Analysis, analyse } from './analysis/index.ts';
import type { SqlOptions } from './options.ts';
import { StreamingQuery } from './streaming-query.ts';
import { Session } from './tables/session.ts';
import { WholeRunQuery } from './whole-run-query.ts';

function analysisOf({ query, relations = [] }: SqlOptions): Promise<Analysis> {
  return analyse(
    query,
    relations.map(({ name }) => name),
  );
}

export async function queryFaults(options: SqlOptions): Promise<OptionFault[]> {
  try {
    await analysisOf(options);
    return [];
  } catch (thrown) {
    if (!(thrown instanceof FaucetError)) throw thrown;
    return [{ path: ['query'], message: thrown.message, hint: thrown.hint }];
  }
}

export async function whyWholeRun(options: SqlOptions): Promise<string | undefined> {
  const { route } = await analysisOf(options);
  return typeof route === 'string' ? route : undefined;
}

export async function createSql(options: SqlOptions, context: ComponentContext): Promise<Transform> {
  const analysis = await analysisOf(options);
  const session = await Session.open(analysis, options, context);
  const { route } = analysis;
  return typeof route === 'string' ? new WholeRunQuery(session) : new StreamingQuery(session, route);
}
