import type { CodeLocation, ParentRun, Run, RunDataset } from '../model/model.ts';
import { fullName } from '../model/names.ts';
import { type JsonObject, numberOf, objectOf, textOf } from './json.ts';
import { facet, isName, type ValidEvent } from './statement.ts';

type Extent = Pick<RunDataset, 'bytes' | 'files' | 'fileCount' | 'fileVersions'>;

/** The part of an event that differs from run to run, apart from its time and row counts. */
export interface EventDetails extends Pick<Run, 'parent' | 'nominalTime' | 'code'> {
  /** The faucet command that it was one of several runs of, and that command's shard. */
  readonly execution?: { readonly id: string; readonly shard?: string };
  /** Of the inputs and then of the outputs. */
  readonly extents?: readonly (Extent | undefined)[];
}

function parentIn({ job, run }: JsonObject): ParentRun | undefined {
  const id = textOf(objectOf(run).runId);
  return isName(job) && id !== undefined ? { job: fullName(job), run: id } : undefined;
}

function codeIn(location: JsonObject): CodeLocation | undefined {
  const url = textOf(location.repoUrl) ?? textOf(location.url);
  if (url === undefined) return undefined;
  const { path, version, branch } = location;
  return { url, path: textOf(path), version: textOf(version), branch: textOf(branch) };
}

function extentOf(statistics: unknown, condition: unknown): Extent | undefined {
  const { size, fileCount } = objectOf(statistics);
  const { locations } = objectOf(condition);
  if (size === undefined && fileCount === undefined && locations === undefined) return undefined;
  const files = Array.isArray(locations) ? locations.flatMap((each) => textOf(each) ?? []) : undefined;
  return { bytes: numberOf(size), files, fileCount: numberOf(fileCount) ?? files?.length };
}

function versionsOf(files: readonly unknown[]): Extent['fileVersions'] {
  return files
    .map(objectOf)
    .flatMap(({ name, size, version }) =>
      typeof name === 'string' ? { name, size: numberOf(size), version: textOf(version) } : [],
    );
}

function extentsOf({ inputs, outputs }: ValidEvent): EventDetails['extents'] {
  const extents: (Extent | undefined)[] = [];
  for (const { inputFacets } of inputs ?? []) {
    const { inputStatistics, subset, faucet_files } = objectOf(inputFacets);
    const extent = extentOf(inputStatistics, objectOf(subset).inputCondition);
    const { files } = objectOf(faucet_files);
    extents.push(Array.isArray(files) ? { ...extent, fileVersions: versionsOf(files) } : extent);
  }
  for (const { outputFacets, facets } of outputs ?? []) {
    const { outputStatistics = objectOf(facets).outputStatistics, subset } = objectOf(outputFacets);
    extents.push(extentOf(outputStatistics, objectOf(subset).outputCondition));
  }
  return extents.some(Boolean) ? extents : undefined;
}

/** Undefined if the event has none. */
export function detailsOf(event: ValidEvent): EventDetails | undefined {
  const { parent, parentRun, nominalTime, faucet_execution } = objectOf(event.run?.facets);
  const location = facet(objectOf(event.job?.facets).sourceCodeLocation);
  const extents = extentsOf(event);
  if (!(parent ?? parentRun ?? nominalTime ?? faucet_execution ?? location ?? extents)) return undefined;
  const { nominalStartTime, nominalEndTime } = objectOf(nominalTime);
  const [start, id] = [textOf(nominalStartTime), textOf(objectOf(faucet_execution).id)];
  return {
    // Older Airflow integrations call the facet parentRun.
    parent: parentIn(objectOf(parent ?? parentRun)),
    nominalTime: start === undefined ? undefined : { start, end: textOf(nominalEndTime) },
    code: location && codeIn(location),
    execution: id === undefined ? undefined : { id, shard: textOf(objectOf(faucet_execution).shard) },
    extents,
  };
}
