import {
  type DatasetNotes,
  datasetNotesOption,
  FaucetError,
  type Option,
  option,
  PARTITION,
  quoted,
  readOption,
  type Secrets,
} from '@faucet/core';
import { type AlertSettings, alertSettingsOf } from './alert-settings.ts';
import { usableCores } from './cores.ts';
import { findConfigFile, readConfigFile } from './document/config-file.ts';
import { type Environment, loadEnvironment } from './document/environment.ts';
import { FaultLog } from './document/faults.ts';
import {
  childOf,
  entriesOf,
  itemsOf,
  mapNode,
  type Node,
  scalarsIn,
  stringOf,
  textNode,
  toValue,
} from './document/nodes.ts';
import { applyProfile } from './document/profiles.ts';
import { identityOf } from './identity.ts';
import { MatrixExpansion, type ResolvedRow } from './matrix/expand.ts';
import { binderOf, type EndsOf, fanOutOf, tableBinderOf } from './matrix/fan-out.ts';
import { plannedStep } from './matrix/parent-transforms.ts';
import { partitionedRow } from './matrix/partitioning.ts';
import type { LabelledPlan, LabelledRow } from './matrix/select-rows.ts';
import { type Reading, startReading } from './reading.ts';
import type { Catalog } from './schema/catalog.ts';
import { EXECUTION, outlineShape } from './schema/config-shape.ts';
import { checkPrometheus, PROMETHEUS, type PrometheusOptions } from './schema/observability.ts';
import { blocksUnder, PARTITION_BLOCK, type RowBlock } from './schema/row-blocks.ts';
import type { Clock } from './tokens/clock.ts';
import { type FetchSecret, unfetchedInNames } from './tokens/managed-secrets.ts';
import { withNameTemplates } from './tokens/name-templates.ts';
import { ANY_ROW, defaultName } from './tokens/substitution.ts';
import { PROVIDER_SCOPE } from './validation/providers.ts';
import { Resolver, type Services } from './validation/resolver.ts';

const SECRET_IN_NAME = {
  message: 'cannot hold a secret, since bookmarks, metrics and summaries show it',
  hint: 'If the value is no secret, write it out or take it from ${env:NAME}. The same value keeps the same bookmarks.',
};

export interface LoadRequest<Lineage> {
  /** By default faucet.yaml, faucet.yml, faucet.json or pipeline.yaml in the current folder. */
  readonly path?: string;
  /** The config itself, when it is in no file. `path` is then only what faults call it. */
  readonly text?: string;
  readonly env: Environment;
  /** A file to read in place of `.env`, or false for none. */
  readonly envFile?: string | false;
  readonly profile?: string;
  /** The values of params, by name. */
  readonly params?: ReadonlyMap<string, string>;
  /** Required params that have no value become placeholders. */
  readonly paramPlaceholders?: boolean;
  readonly clock: Clock;
  /** Unset variables and missing secret files become placeholders. The plan is then not for running. */
  readonly placeholders?: boolean;
  /** Without it, the tokens of secret managers become placeholders. */
  readonly fetchSecret?: FetchSecret;
  /** Receives whom to alert, also when loading fails. */
  readonly onAlertSettings?: (settings: AlertSettings, env: Environment) => void;
  /** Receives the config's secrets, also when loading fails. */
  readonly secrets: Secrets;
  readonly catalog: Catalog<Lineage>;
}

export interface LoadedPipeline<Lineage> {
  readonly path: string;
  readonly plan: LabelledPlan;
  /** Empty when the config has no lineage block. */
  readonly lineageByRow: ReadonlyMap<string, Lineage>;
  readonly prometheus?: PrometheusOptions;
  /** From `sla`. */
  readonly maxStalenessSecs?: number;
  readonly alerts?: AlertSettings;
  /** The placeholders of managed secrets without which its datasets cannot be named. */
  readonly unfetchedInNames: readonly string[];
  /** Such as `env:PG_URL` and `file:key.json`. */
  readonly placeholders: readonly string[];
  /** The real environment over that of the env file. */
  readonly env: Environment;
  /** The config as this row sees it, as YAML, with every secret masked. */
  publicConfig(rowId: string): string;
  /** The files and the profile merged, as YAML, with tokens as written and every secret masked. */
  composed(): string;
}

/** Reads and checks a config. Throws a ConfigError with all its faults, or a FaucetError for a file that cannot be read. */
export async function loadPipeline<Lineage>(request: LoadRequest<Lineage>): Promise<LoadedPipeline<Lineage>> {
  const { catalog, onAlertSettings } = request;
  const path = request.path ?? findConfigFile();
  const { root, env, outside, services, outline, rows, alerts } = await resolveConfig(path, request).catch(
    async (thrown: unknown) => {
      if (onAlertSettings) await (await import('./salvage-alerts.ts')).salvageAlerts(path, request);
      throw thrown;
    },
  );
  const { faults, secrecy } = services;
  if (alerts !== undefined) onAlertSettings?.(alerts, env);
  faults.throwIfAny();

  const read = <Type>(declared: Option<Type>, node: Node): Type =>
    readOption(declared, toValue(node), catalog.components);
  const prometheus = childOf(outline, 'observability', 'prometheus');
  return {
    path,
    env,
    plan: await planOf(outline, rows, read, services, request),
    lineageByRow: new Map(
      rows.flatMap(({ id, lineage }) => (lineage ? [[id, read(catalog.lineage.options, lineage)]] : [])),
    ),
    prometheus: prometheus && read(PROMETHEUS, prometheus),
    maxStalenessSecs: alerts?.sla?.max_staleness_secs,
    alerts,
    unfetchedInNames: unfetchedInNames(
      rows.flatMap(({ source, sink, transforms }) => [source, sink, ...transforms]).flatMap(scalarsIn),
    ),
    placeholders: [...outside.placeholders].sort(),
    publicConfig: (rowId) => secrecy.publicYaml(viewOfRow(outline, rows, rowId)),
    composed: () => secrecy.writtenYaml(root),
  };
}

interface ResolvedConfig extends Reading {
  readonly root: Node;
  readonly env: Environment;
  readonly outline: Node;
  readonly rows: readonly ResolvedRow[];
  readonly alerts?: AlertSettings;
}

/** It throws only for a fault past which it cannot read. The others are in the services' log. */
async function resolveConfig(path: string, request: LoadRequest<unknown>): Promise<ResolvedConfig> {
  const faults = new FaultLog();
  const root = applyProfile(readConfigFile(path, faults, request.text), request.profile, faults);
  const env = await loadEnvironment(request.env, request.envFile);
  const reading = await startReading(root, env, faults, request);
  const { services, checker } = reading;
  const { catalog, secrecy } = services;
  const outline = await checker.check(root, outlineShape(catalog), { defersValues: true });
  const ids = itemsOf(childOf(outline, 'matrix')).map((row) => childOf(row, 'id'));
  for (const name of [childOf(outline, 'name'), ...ids])
    if (name?.kind === 'scalar' && name.parts?.some(({ secret }) => secret))
      faults.add(name.at, SECRET_IN_NAME);

  for (const { value } of entriesOf(childOf(outline, 'vars')).values()) {
    // Expanding a var first finds a cycle where it closes, and once.
    services.substitution.expansionOf(value);
    new Resolver(services).resolve(value, option.value().shape, {
      row: ANY_ROW,
      parent: ANY_ROW,
      hasTable: true,
      hasClock: true,
    });
  }
  for (const { value } of entriesOf(childOf(outline, 'auth')).values())
    await checker.checkRuled(value, catalog.auth, PROVIDER_SCOPE);
  const rows = await new MatrixExpansion(outline, checker, services).rows();
  const prometheus = childOf(outline, 'observability', 'prometheus');
  if (prometheus !== undefined)
    checker.queueRules(prometheus, { options: PROMETHEUS, check: checkPrometheus });
  const alerts = await alertSettingsOf(root, checker, services, request);
  secrecy.registerMaskedForms();
  await checker.applyRules();
  return { ...reading, root, env, outline, rows, alerts };
}

async function planOf(
  outline: Node,
  rows: readonly ResolvedRow[],
  read: <Type>(declared: Option<Type>, node: Node) => Type,
  services: Services,
  { secrets, profile }: Pick<LoadRequest<unknown>, 'secrets' | 'profile'>,
): Promise<LabelledPlan> {
  const endsOf: EndsOf = (source, sink) => ({
    source: withNameTemplates(read(option.component('', 'source'), source), source, services.secrecy),
    sink: withNameTemplates(read(option.component('', 'sink'), sink), sink, services.secrecy),
  });
  const notesOf = (end: Node): DatasetNotes | undefined => {
    const notes = childOf(end, 'dataset');
    return notes && read(datasetNotesOption, notes);
  };
  const plannedRow = async (row: ResolvedRow): Promise<LabelledRow> => {
    const ends = endsOf(row.source, row.sink);
    const bindEnds = binderOf(row, services, secrets, endsOf);
    const partition = row.blocks.get(PARTITION_BLOCK);
    return {
      id: row.id,
      dependsOn: row.dependsOn,
      parent: fanOutOf(row, bindEnds),
      sinkOfTable: tableBinderOf(row, bindEnds),
      ...row.labels,
      ...ends,
      transforms: row.transforms.map((step) => plannedStep(step, services)),
      ...Object.fromEntries(
        Array.from(row.blocks, ([{ field, options }, node]) => [field, read(options, node)]),
      ),
      ...(partition &&
        (await partitionedRow(row, read(PARTITION, partition), ends, bindEnds, services.catalog))),
      identity: identityOf(row, profile, services),
      notes: { source: notesOf(row.source), sink: notesOf(row.sink) },
    };
  };
  const cores = usableCores();
  const execution = read(EXECUTION, childOf(outline, 'execution') ?? mapNode(outline.at));
  return {
    name: stringOf(childOf(outline, 'name')) ?? defaultName(outline),
    rows: await Promise.all(rows.map(plannedRow)),
    maxConcurrent: execution.max_concurrent ?? cores,
    threads: execution.threads ?? cores,
    onError: execution.on_error,
  };
}

/** The config with this row alone, its templates and vars written out where they apply. */
function viewOfRow(outline: Node, rows: readonly ResolvedRow[], rowId: string): Node {
  const row = rows.find((each) => each.id === rowId);
  if (row === undefined) throw new FaucetError('INTERNAL', `no row has the id ${quoted(rowId)}`);
  const { at } = outline;
  const list = (items: readonly Node[]): Node | undefined =>
    items.length === 0 ? undefined : { kind: 'list', at, items: [...items] };
  const blocks = (place: RowBlock['under']): Record<string, Node | undefined> =>
    Object.fromEntries(blocksUnder(place).map((block) => [block.key, row.blocks.get(block)]));
  const matrixRow = mapNode(at, {
    id: childOf(row.node, 'id') ?? textNode(row.id, at),
    parent: childOf(row.node, 'parent'),
    parent_key: childOf(row.node, 'parent_key'),
    depends_on: childOf(row.node, 'depends_on'),
  });
  return mapNode(at, {
    version: childOf(outline, 'version'),
    name: childOf(outline, 'name') ?? textNode(defaultName(outline), at),
    pipeline: mapNode(at, {
      source: row.source,
      transforms: list(row.transforms),
      sink: row.sink,
      ...blocks('pipeline'),
    }),
    matrix: list(itemsOf(childOf(outline, 'matrix')).length === 0 ? [] : [matrixRow]),
    execution: childOf(outline, 'execution'),
    sla: childOf(outline, 'sla'),
    ...blocks('top'),
    observability: childOf(outline, 'observability'),
    lineage: row.lineage,
  });
}
