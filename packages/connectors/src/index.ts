import type { Definition, SinkDefinition, SourceDefinition, StateStore } from '@faucet/core';
import { bigquerySink } from './bigquery/sink.ts';
import { bigquerySource } from './bigquery/source.ts';
import { duckdbSink } from './duckdb/sink.ts';
import { duckdbSource } from './duckdb/source.ts';
import { csvSink, csvSource } from './files/csv.ts';
import { fileSinkType } from './files/file-sink.ts';
import { fileSourceType } from './files/file-source.ts';
import { jsonlSink, jsonlSource, jsonSource } from './files/json.ts';
import { parquetSink, parquetSource } from './files/parquet.ts';
import { s3Sink, s3Source } from './files/s3.ts';
import { azureSink, azureSource, gcsSink, gcsSource, sftpSink, sftpSource } from './files/store-presets.ts';
import { httpSink } from './http/sink.ts';
import { icebergSink } from './iceberg/sink.ts';
import { icebergSource } from './iceberg/source.ts';
import { kafkaSink } from './kafka/sink.ts';
import { kafkaSource } from './kafka/source.ts';
import { mysqlCdcSource } from './mysql/cdc-source.ts';
import { mysqlSink } from './mysql/sink.ts';
import { mysqlSource } from './mysql/source.ts';
import { postgresCdcSource } from './postgres/cdc-source.ts';
import { postgresSink } from './postgres/sink.ts';
import { postgresSource } from './postgres/source.ts';
import { postgresStore } from './postgres/state/state-store.ts';
import { restSource } from './rest/source.ts';
import { singerSource } from './singer/source.ts';
import { sqliteSink } from './sqlite/sink.ts';
import { sqliteSource } from './sqlite/source.ts';
import { fileStore } from './state/file-store.ts';
import { memoryStore } from './state/memory-store.ts';
import { stdoutSink } from './stdout/sink.ts';

export { type Line, linesIn } from '@faucet/files/bytes/lines.ts';
export {
  appendLines,
  LineFile,
  removeLines,
} from '@faucet/files/locations/local/line-file.ts';
export { matchingFiles } from '@faucet/files/locations/local/listing.ts';
export { authProviders } from './http/auth-options.ts';

export const singerDiscovery = (): Promise<typeof import('./singer/discover.ts')> =>
  import('./singer/discover.ts');

export const secretManagers = (): Promise<typeof import('./secrets/fetch-secret.ts')> =>
  import('./secrets/fetch-secret.ts');

export const sources: readonly SourceDefinition[] = [
  postgresSource,
  postgresCdcSource,
  mysqlSource,
  mysqlCdcSource,
  sqliteSource,
  duckdbSource,
  bigquerySource,
  icebergSource,
  kafkaSource,
  fileSourceType,
  csvSource,
  jsonlSource,
  jsonSource,
  s3Source,
  gcsSource,
  azureSource,
  sftpSource,
  parquetSource,
  restSource,
  singerSource,
];
export const sinks: readonly SinkDefinition[] = [
  postgresSink,
  mysqlSink,
  sqliteSink,
  duckdbSink,
  bigquerySink,
  icebergSink,
  kafkaSink,
  fileSinkType,
  jsonlSink,
  csvSink,
  s3Sink,
  gcsSink,
  azureSink,
  sftpSink,
  parquetSink,
  stdoutSink,
  httpSink,
];
export const stateStores: readonly Definition<StateStore>[] = [fileStore, postgresStore, memoryStore];
