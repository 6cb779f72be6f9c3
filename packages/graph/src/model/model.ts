// The graph is plain data: it survives JSON.stringify, and its parts refer to each other by id.
// Times are RFC 3339 in UTC. Every text comes from an event, and must be escaped where it is shown.

export interface Graph {
  readonly datasets: readonly Dataset[];
  readonly jobs: readonly Job[];
  readonly datasetEdges: readonly DatasetEdge[];
  readonly columnEdges: readonly ColumnEdge[];
  /** The ways that values went in earlier runs, and do not go today. */
  readonly earlierEdges?: readonly EarlierEdge[];
  /** Events with a facet that breaks its schema. They are in the graph, as far as they can be read. */
  readonly facetFaults?: { readonly count: number; readonly examples: readonly Problem[] };
}

/** Something that is wrong at one place in the input. */
export interface Problem {
  readonly location: string;
  readonly message: string;
}

export interface Name {
  readonly namespace: string;
  readonly name: string;
}

export interface Owner {
  readonly name: string;
  readonly role?: string;
}

export interface Tag {
  readonly key: string;
  readonly value: string;
}

export interface Column {
  /** A nested field is named by its path, such as `address.city`. */
  readonly name: string;
  /** The column that it is nested in. */
  readonly parent?: string;
  readonly type?: string;
  readonly description?: string;
  readonly tags: readonly Tag[];
  /** The jobs that say they write it. */
  readonly writtenBy: readonly string[];
}

export interface Check {
  readonly assertion: string;
  /** Tells it from others of its kind. */
  readonly name?: string;
  readonly column?: string;
  readonly success: boolean;
  readonly severity?: string;
}

/** A check's latest verdict on a dataset. */
export interface DatasetCheck extends Check {
  readonly job: string;
  readonly at: string;
}

export interface Dataset extends Name {
  /** The namespace and name as one, such as `postgres://db:5432/shop.public.orders`. */
  readonly id: string;
  /** The other names that symlinks give it. */
  readonly aliases: readonly Name[];
  readonly description?: string;
  readonly columns: readonly Column[];
  readonly tags: readonly Tag[];
  readonly owners: readonly Owner[];
  readonly checks: readonly DatasetCheck[];
  /** How long it may go without a successful write. */
  readonly freshnessSecs?: number;
  /** It holds the rows that a faucet pipeline rejected. */
  readonly deadLetters?: true;
  /** What took all its rows away, if nothing has written it since. RENAME: it went on under another name. */
  readonly removed?: { readonly by: 'DROP' | 'TRUNCATE' | 'RENAME'; readonly at: string };
  /** When its rows were last removed or replaced, all at once. */
  readonly emptiedAt?: string;
  /** When a run first named it. */
  readonly firstSeenAt?: string;
  /** The end of the latest COMPLETE run that wrote it, or the latest event of a stream that does. */
  readonly lastWrittenAt?: string;
  readonly lastReadAt?: string;
}

/** What a run did with one dataset. */
export interface RunDataset {
  readonly dataset: string;
  readonly rows?: number;
  readonly bytes?: number;
  /** The files that it read or wrote, where the dataset is many. */
  readonly files?: readonly string[];
  /** The size and version of each file that it read, where its events give them. */
  readonly fileVersions?: readonly {
    readonly name: string;
    readonly size?: number;
    readonly version?: string;
  }[];
  /** How many there were, which may be more than it lists. */
  readonly fileCount?: number;
  /** Such as OVERWRITE or DROP. */
  readonly change?: string;
  /** No row from before the run is left in it. */
  readonly emptied?: true;
  readonly checks?: readonly Check[];
}

export interface CodeLocation {
  readonly url: string;
  readonly path?: string;
  /** In git, the commit. */
  readonly version?: string;
  readonly branch?: string;
}

/** The run of another job, such as the Airflow task that started this one. */
export interface ParentRun {
  readonly job: string;
  readonly run: string;
}

export interface Run {
  readonly id: string;
  /** RUNNING is any run with no terminal event. */
  readonly state: 'RUNNING' | 'COMPLETE' | 'FAIL' | 'ABORT';
  readonly startedAt?: string;
  /** The time of its terminal event, or else of its latest. */
  readonly at: string;
  readonly error?: string;
  /** Only faucet reports it. */
  readonly rowsCommitted?: number;
  readonly parent?: ParentRun;
  /** The period that it stands for. */
  readonly nominalTime?: { readonly start: string; readonly end?: string };
  readonly code?: CodeLocation;
  /** What its producer could not trace, in the producer's words. */
  readonly gaps?: readonly string[];
  /** Only in a graph that keeps every run: how this one made its outputs. */
  readonly lineage?: RunLineage;
  readonly inputs: readonly RunDataset[];
  readonly outputs: readonly RunDataset[];
}

export interface RunLineage {
  readonly sql?: string;
  readonly datasetEdges: readonly DatasetEdge[];
  readonly columnEdges: readonly ColumnEdge[];
}

/** Where a job's edges come from, the strongest first. An attempt is a run that did not complete. */
export type Evidence = 'run' | 'static' | 'manual' | 'attempt';

export interface Job extends Name {
  readonly id: string;
  /** Such as `faucet`, `airflow` or `spark`. */
  readonly producer: string;
  readonly evidence: Evidence;
  /** The name of the faucet pipeline that it belongs to. */
  readonly pipeline?: string;
  /** The names that it had before. Their runs are among its own. */
  readonly aliases?: readonly Name[];
  /** Its outputs are views, which show their inputs as those are now. */
  readonly isView?: true;
  /** It is a view that is not materialized, so it has a value only while its tables do. */
  readonly storesNothing?: true;
  /** It is a trigger or the like: values may go any way between its inputs and the datasets that fit these patterns. */
  readonly mayExchangeWith?: readonly { readonly namespace?: string; readonly name: string }[];
  /** How long its outputs may go without a successful write. */
  readonly freshnessSecs?: number;
  /** What its producer could not trace, in the producer's words. */
  readonly gaps?: readonly string[];
  readonly description?: string;
  readonly sql?: string;
  readonly owners: readonly Owner[];
  readonly tags: readonly Tag[];
  /** For a declared job: why, who says so, and the date on which that was last confirmed. */
  readonly manual?: { readonly reason: string; readonly confirmed: string; readonly author?: string };
  readonly inputs: readonly string[];
  readonly outputs: readonly string[];
  /** The outputs for which it reports column lineage. */
  readonly tracedOutputs: readonly string[];
  /** Of those, the ones whose column lineage is known to leave something out. */
  readonly partlyTracedOutputs?: readonly string[];
  /** The outputs into which it may put data from datasets that it does not name, as a function in SQL can. */
  readonly outputsWithUnknownInputs?: readonly string[];
  /** The outputs that only an earlier run wrote, and that no run has written since. */
  readonly formerOutputs?: readonly string[];
  /** The end of its latest COMPLETE run, or the latest event of a stream that is running. */
  readonly lastSuccessAt?: string;
  /** The failed runs that no later run has made good, the latest first. */
  readonly failures: readonly Run[];
  readonly lastRun?: Run;
  /** Its recent runs, the latest first. */
  readonly runs: readonly Run[];
}

export interface DatasetEdge {
  readonly job: string;
  readonly from: string;
  readonly to: string;
  /**
   * From the column edges between the two. `unknown`: the job reports no column lineage for them.
   * `unused`: it does, and this input feeds only its other outputs.
   */
  readonly kind: 'direct' | 'indirect' | 'unknown' | 'unused';
  /** Whether every value that crosses is masked. */
  readonly masked: boolean;
  readonly manual: boolean;
  /** Beside its column edges, any column of `from` may feed these columns of `to`. */
  readonly untracedColumns?: readonly string[];
  /** The producer could not trace all of it, so any column of `from` may feed any of `to`. */
  readonly incomplete?: true;
  /** `to` is `from` under a new name, with the same columns. */
  readonly renamed?: true;
  /** It is of the run that last wrote `to`. The job's latest run wrote elsewhere. */
  readonly former?: true;
}

export interface ColumnEdge {
  readonly job: string;
  readonly from: string;
  readonly fromColumn: string;
  readonly to: string;
  /** Absent when the column bears on all rows, as in a filter or a join. */
  readonly toColumn?: string;
  /** Direct: the value is made from the column. Indirect: the column only influences it. */
  readonly kind: 'direct' | 'indirect';
  /** OpenLineage's subtypes of that kind, such as IDENTITY or FILTER. */
  readonly subtypes: readonly string[];
  readonly masked: boolean;
  readonly description?: string;
}

/** A way that values went from one dataset into another. */
export interface Transfer {
  readonly job: string;
  /** Absent when the job's inputs are not all known: it may be any dataset in `namespaces`, or with none, any at all. */
  readonly from?: string;
  readonly namespaces?: readonly string[];
  /** Absent when it may be any column. */
  readonly fromColumn?: string;
  readonly to: string;
  readonly toColumn?: string;
  /** `renamed`: each column kept its name. `unknown`: the lineage does not say what crossed. */
  readonly kind: 'clear' | 'masked' | 'renamed' | 'unknown';
}

export interface EarlierEdge extends Transfer {
  readonly firstAt: string;
  readonly lastAt: string;
  /** When `to` was next emptied, which took these rows away. */
  readonly emptiedAt?: string;
}
