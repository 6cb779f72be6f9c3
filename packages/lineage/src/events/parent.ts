import type { ComponentContext } from '@faucet/core';
import type { Facet, Identity } from '../model/events.ts';
import type { Environment } from '../settings/environment.ts';
import type { LineageSettings } from '../settings/settings.ts';
import { standardFacet } from './facets.ts';

export const UUID = /^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$/i;

interface Ancestor {
  readonly run: { readonly runId: string };
  readonly job: Identity;
}

interface Ancestry extends Ancestor {
  readonly root?: Ancestor;
}

/** An ancestor as someone else's JSON may give it. */
interface Claimed {
  readonly run?: { readonly runId?: unknown };
  readonly job?: { readonly namespace?: unknown; readonly name?: unknown };
  readonly root?: Claimed;
}

export function parentFacet(
  settings: LineageSettings,
  env: Environment,
  context: ComponentContext,
): Facet | undefined {
  const { parent_job } = settings;
  const ancestry = parent_job === undefined ? fromEnvironment(env, context) : configured(parent_job, context);
  return ancestry && standardFacet('ParentRunFacet', '1-2-0', ancestry);
}

function ancestor(namespace: unknown, name: unknown, runId: unknown): Ancestor | undefined {
  const isText = (part: unknown): part is string => typeof part === 'string' && part !== '';
  if (!isText(namespace) || !isText(name) || !isText(runId) || !UUID.test(runId)) return undefined;
  return { run: { runId: runId.toLowerCase() }, job: { namespace, name } };
}

function configured(
  { namespace, name, run_id }: NonNullable<LineageSettings['parent_job']>,
  { log, secrets }: ComponentContext,
): Ancestor | undefined {
  const runId = run_id?.trim() ?? '';
  const parent = ancestor(secrets.masked(namespace), secrets.masked(name), runId);
  if (parent === undefined) {
    log.warn(
      `Events name no parent: lineage.parent_job.run_id is ${runId === '' ? 'not set' : 'not a UUID'}. ` +
        "Airflow's own run id is not one; its lineage_run_id macro gives the UUID.",
    );
  }
  return parent;
}

function fromEnvironment(env: Environment, { log }: ComponentContext): Ancestry | undefined {
  function read(
    variable: string,
    parse: (text: string) => Ancestry | undefined,
    form: string,
  ): Ancestry | undefined {
    const text = env[variable]?.trim();
    const parsed = text ? parse(text) : undefined;
    if (text && parsed === undefined) log.warn(`${variable} is ignored: it is not ${form}.`);
    return parsed;
  }
  const fromId = (variable: string): Ancestor | undefined => read(variable, parseId, 'namespace/job/UUID');
  const whole = read(
    'OPENLINEAGE_CONTEXT',
    parseContext,
    'JSON that gives a parent job and the UUID of its run',
  );
  if (whole !== undefined) return whole;
  const parent = fromId('OPENLINEAGE_PARENT_ID');
  return parent && { ...parent, root: fromId('OPENLINEAGE_ROOT_PARENT_ID') ?? parent };
}

function parseId(text: string): Ancestor | undefined {
  const [namespace, name, runId, ...more] = text.split('/');
  return more.length === 0 ? ancestor(namespace, name, runId) : undefined;
}

function parseContext(text: string): Ancestry | undefined {
  const checked = (claimed: Claimed | undefined): Ancestor | undefined =>
    ancestor(claimed?.job?.namespace, claimed?.job?.name, claimed?.run?.runId);
  try {
    const claimed = (JSON.parse(text) as { parent?: Claimed }).parent;
    const parent = checked(claimed);
    return parent && { ...parent, root: checked(claimed?.root) ?? parent };
  } catch {
    return undefined;
  }
}

/** For the run of a mirror's table. `above` is the parent facet of the mirror's own run. */
export function mirrorAsParent(
  { namespace, name }: Identity,
  runId: string,
  above: Facet | undefined,
): Facet {
  const parent = { run: { runId }, job: { namespace, name } };
  const root = above === undefined ? parent : (above.root ?? { run: above.run, job: above.job });
  return standardFacet('ParentRunFacet', '1-2-0', { ...parent, root });
}
