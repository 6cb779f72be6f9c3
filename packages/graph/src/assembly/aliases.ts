import { asFaucetError, sqliteTableName } from '@faucet/core';
import type { DatasetRegistry } from '../history/dataset-registry.ts';
import type { JobHistory } from '../history/job-history.ts';
import { compareText, groupBy } from '../model/collections.ts';
import type { Name } from '../model/model.ts';
import { NameMap } from '../model/name-map.ts';
import { findNamed, fullName } from '../model/names.ts';
import type { Aliases } from '../sources/declared-edges.ts';
import { textOf } from '../sources/json.ts';
import { isSnowflake, snowflakeName } from '../sources/normalize.ts';
import type { OnProblem } from '../sources/sourced-event.ts';

function reporting(onProblem: OnProblem, { location }: Aliases, join: () => void): void {
  try {
    join();
  } catch (thrown) {
    onProblem({ location, message: asFaucetError(thrown).message });
  }
}

/** An account's name has no case, and may be given as its host. */
function snowflakeNamespace(namespace: string): string {
  return namespace.toLowerCase().replace(/(\.snowflakecomputing\.com(:443)?)?\/?$/, '');
}

/** Joins the spellings of each Snowflake or SQLite table, and the datasets and namespaces that were declared to be one. */
export function joinDatasets(
  registry: DatasetRegistry,
  declared: readonly Aliases[],
  onProblem: OnProblem,
): void {
  const plain = (namespace: string): string =>
    isSnowflake({ namespace, name: '' }) ? snowflakeNamespace(namespace) : namespace;
  const namespaces = new Map(
    declared.flatMap((each) =>
      each.kind === 'namespace' ? each.aliases.map((alias) => [plain(alias), plain(each.name)] as const) : [],
    ),
  );
  const canonical = (dataset: Name): Name => {
    const namespace = namespaces.get(plain(dataset.namespace)) ?? plain(dataset.namespace);
    const name = isSnowflake({ ...dataset, namespace }) ? snowflakeName(dataset.name) : dataset.name;
    return sqliteTableName({ namespace, name }) ?? { namespace, name };
  };
  const candidates = registry.records.filter(
    (record) => namespaces.size > 0 || isSnowflake(record) || record.namespace.startsWith('sqlite:'),
  );
  for (const records of groupBy(candidates, (record) => JSON.stringify(canonical(record))).values())
    if (records.length > 1) for (const record of records) registry.join(canonical(record), record);

  const datasets = declared.filter(({ kind }) => kind === 'dataset');
  const identities = datasets.length > 0 ? registry.resolve() : [];
  const named = (each: Name | string): Name =>
    typeof each === 'string' ? findNamed(identities, each, 'dataset') : each;
  for (const entry of datasets)
    reporting(onProblem, entry, () => {
      for (const alias of entry.aliases) registry.join(named(entry.name), named(alias));
    });
}

/** The histories of each job: that of its name today, and then those of its former names. */
export function joinJobs(
  histories: readonly JobHistory[],
  declared: readonly Aliases[],
  onProblem: OnProblem,
): JobHistory[][] {
  const byName = new NameMap<JobHistory>();
  for (const history of histories) byName.set(history, history);
  const successors = new Map<JobHistory, JobHistory>();
  const latestOf = (history: JobHistory): JobHistory => {
    let latest = history;
    while (successors.has(latest)) latest = successors.get(latest)!;
    return latest;
  };
  const rename = (former: JobHistory | undefined, current: JobHistory | undefined): void => {
    if (former && current && !successors.has(former) && latestOf(current) !== former)
      successors.set(former, current);
  };

  const entries = declared.filter(({ kind }) => kind === 'job');
  const jobs =
    entries.length === 0
      ? []
      : histories.map(({ namespace, name }) => ({ namespace, name, id: fullName({ namespace, name }) }));
  const named = (each: Name | string): JobHistory | undefined =>
    byName.get(typeof each === 'string' ? findNamed(jobs, each, 'job') : each);
  for (const entry of entries)
    reporting(onProblem, entry, () => {
      for (const alias of entry.aliases) rename(named(alias), named(entry.name));
    });

  // The latest claim comes first, so a job that took back its old name goes by that.
  const claims = histories.flatMap((history) =>
    history.formerNames ? [{ history, ...history.formerNames }] : [],
  );
  for (const { history, names } of claims.sort(
    (a, b) => b.time - a.time || compareText(a.history.name, b.history.name),
  ))
    for (const name of names)
      rename(byName.get({ namespace: history.namespace, name: textOf(name) ?? '' }), history);

  return Array.from(groupBy(histories, latestOf), ([current, group]) => [
    current,
    ...group.filter((each) => each !== current).sort((a, b) => compareText(fullName(a), fullName(b))),
  ]);
}
