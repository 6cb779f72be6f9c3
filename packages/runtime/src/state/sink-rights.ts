import { asFaucetError, FaucetError, type ProbeResult, type Sink } from '@faucet/core';
import type { Invocation } from '../plan/invocation.ts';

const WAY_OUT =
  'Or set delivery: at_least_once and add pipeline.state, which keeps the bookmark out of the sink. A crash can then repeat rows.';

/**
 * At least the states of the sink's table and those whose key starts with the prefix: a schema may have thousands.
 * Undefined if the sink keeps none, or the user may not read them. A row that needs them is refused later, with the grant.
 */
export async function statesIn(
  sink: Sink,
  signal: AbortSignal,
  prefix?: string,
): Promise<ReadonlyMap<string, string> | undefined> {
  const table = sink.statesTable;
  return sink.states
    ?.list('', signal, table === undefined ? undefined : { table, prefix })
    .catch((thrown: unknown) => {
      if (asFaucetError(thrown).code !== 'PERMISSION_DENIED') throw thrown;
      return undefined;
    });
}

/** Whether the sink could commit a state. A refusal gives the grant, and the way to do without. */
export async function probeStates(
  { sink }: Invocation,
  signal: AbortSignal,
): Promise<ProbeResult | undefined> {
  const result = await sink.states?.probe?.(signal);
  return result?.code === 'PERMISSION_DENIED'
    ? { ...result, hint: `${result.hint ?? ''} ${WAY_OUT}`.trim() }
    : result;
}

/** The refusal, if the user may not commit a state. Any other fault is left for the load to meet. */
export async function refusalOfStates(
  invocation: Invocation,
  signal: AbortSignal,
): Promise<FaucetError | undefined> {
  const result = await probeStates(invocation, signal);
  return result?.code === 'PERMISSION_DENIED'
    ? new FaucetError(result.code, result.message, result)
    : undefined;
}
