import { type Metrics, NO_METRICS, type Recorder, VERSION } from '@faucet/core';

const ROW = ['pipeline', 'row'] as const;
const CONNECTOR = [...ROW, 'connector'] as const;

type ByRow = Recorder<(typeof ROW)[number]>;
type ByConnector = Recorder<(typeof CONNECTOR)[number]>;

export interface PipelineMetrics {
  readonly source: Readonly<Record<'records' | 'pages' | 'errors' | 'pageSeconds' | 'inFlight', ByConnector>>;
  readonly sink: Readonly<
    Record<
      'records' | 'writes' | 'errors' | 'writeSeconds' | 'flushSeconds' | 'deadLetters' | 'inFlight',
      ByConnector
    >
  >;
  readonly transform: Readonly<Record<'recordsIn' | 'recordsOut' | 'errors', ByRow>>;
  readonly state: Readonly<Record<'get' | 'put' | 'errors' | 'lastSaved', ByRow>>;
  /** Unset if no metrics are exposed, since asking costs a query. */
  readonly log?: Readonly<Record<'behindBytes' | 'retainedBytes', ByRow>>;
  readonly runs: Recorder<(typeof ROW)[number] | 'status'>;
  readonly runSeconds: ByRow;
  readonly inFlight: ByRow;
}

export function pipelineMetrics(metrics: Metrics): PipelineMetrics {
  const declaring =
    (kind: keyof Metrics) =>
    <Label extends string>(name: string, labels: readonly Label[], help: string): Recorder<Label> =>
      metrics[kind]({ name: `faucet_${name}`, help, labels });
  const [counter, gauge] = [declaring('counter'), declaring('gauge')];
  const [level, histogram] = [declaring('level'), declaring('histogram')];

  gauge('build_info', ['version'], 'Always 1.')({ version: VERSION }, 1);
  return {
    source: {
      records: counter('source_records_total', CONNECTOR, 'Records read.'),
      pages: counter('source_pages_total', CONNECTOR, 'Batches read.'),
      errors: counter('source_errors_total', CONNECTOR, 'Reads that failed.'),
      pageSeconds: histogram('source_page_duration_seconds', CONNECTOR, 'Time spent waiting for a batch.'),
      inFlight: gauge('source_in_flight', CONNECTOR, 'Reads under way.'),
    },
    sink: {
      records: counter('sink_records_total', CONNECTOR, 'Records written, committed or not.'),
      writes: counter('sink_writes_total', CONNECTOR, 'Batches written.'),
      errors: counter('sink_errors_total', CONNECTOR, 'Opens, writes and commits that failed.'),
      writeSeconds: histogram('sink_write_duration_seconds', CONNECTOR, 'Time spent writing a batch.'),
      flushSeconds: histogram('sink_flush_duration_seconds', CONNECTOR, 'Time spent committing.'),
      deadLetters: counter('sink_dlq_records_total', CONNECTOR, 'Records kept as dead letters.'),
      inFlight: gauge('sink_in_flight', CONNECTOR, 'Writes under way.'),
    },
    transform: {
      recordsIn: counter('transform_records_in_total', ROW, 'Records that entered the transforms.'),
      recordsOut: counter('transform_records_out_total', ROW, 'Records that left the transforms.'),
      errors: counter('transform_errors_total', ROW, 'Transforms that failed.'),
    },
    state: {
      get: counter('state_get_total', ROW, 'Reads of the state.'),
      put: counter('state_put_total', ROW, 'Saves of the state.'),
      errors: counter('state_errors_total', ROW, 'Reads and saves of the state that failed.'),
      lastSaved: level('pipeline_last_bookmark_unix_seconds', ROW, 'When a bookmark was last saved.'),
    },
    log:
      metrics === NO_METRICS
        ? undefined
        : {
            behindBytes: level(
              'log_behind_bytes',
              ROW,
              "How far the bookmark is behind the source's change log.",
            ),
            retainedBytes: level(
              'log_retained_bytes',
              ROW,
              'The change log that the source keeps for this pipeline.',
            ),
          },
    runs: counter('pipeline_runs_total', [...ROW, 'status'], 'Runs that have ended.'),
    runSeconds: histogram('pipeline_run_duration_seconds', ROW, 'Time that a run took.'),
    inFlight: gauge('pipeline_in_flight', ROW, 'Runs under way.'),
  };
}
