import { type AzureService, startAzure } from './azure.ts';
import { type BigQueryService, startBigQuery } from './bigquery.ts';
import { type GcsService, startGcs } from './gcs.ts';
import { type IcebergService, startIceberg } from './iceberg.ts';
import { type KafkaService, startKafka } from './kafka.ts';
import { type MotoService, startMoto } from './moto.ts';
import { type MysqlService, startMysql, startMysql8 } from './mysql.ts';
import { type PostgresService, startPostgres } from './postgres.ts';
import { type S3Service, startS3 } from './s3.ts';
import { type SftpService, startSftp } from './sftp.ts';
import { startVault, type VaultService } from './vault.ts';

export interface Services {
  readonly postgres: PostgresService;
  readonly mysql: MysqlService;
  readonly mysql8: MysqlService;
  readonly s3: S3Service;
  readonly gcs: GcsService;
  readonly azure: AzureService;
  readonly sftp: SftpService;
  readonly vault: VaultService;
  readonly moto: MotoService;
  readonly kafka: KafkaService;
  readonly bigquery: BigQueryService;
  readonly iceberg: IcebergService;
}

export type ServiceName = keyof Services;

type Variables = Record<string, string>;

export type RunningServices<Name extends ServiceName = ServiceName> = Pick<Services, Name> & {
  /** The addresses and credentials of the started services, as environment variables. */
  readonly env: Readonly<Variables>;
  stop(): Promise<void>;
};

interface Definition<Service> {
  start(): Promise<Service>;
  variables(service: Service): Variables;
}

interface Started {
  readonly name: ServiceName;
  readonly service: Services[ServiceName];
  readonly variables: Variables;
}

const DEFINITIONS: { readonly [Name in ServiceName]: Definition<Services[Name]> } = {
  postgres: {
    start: startPostgres,
    variables: ({ url }: PostgresService): Variables => ({ FAUCET_TEST_PG_URL: url }),
  },
  s3: {
    start: startS3,
    variables: ({ url, bucket, rclone, reader, env }: S3Service): Variables => ({
      S3_URL: url,
      S3_BUCKET: bucket,
      S3_READER_KEY_ID: reader.accessKey,
      S3_READER_SECRET: reader.secretKey,
      S3_CLIENT: rclone,
      ...env,
    }),
  },
  gcs: {
    start: startGcs,
    variables: ({ url, bucket }: GcsService): Variables => ({ GCS_URL: url, GCS_BUCKET: bucket }),
  },
  azure: {
    start: startAzure,
    variables: ({ url, container, env }: AzureService): Variables => ({
      AZURE_URL: url,
      AZURE_CONTAINER: container,
      ...env,
    }),
  },
  sftp: {
    start: startSftp,
    variables: ({ url, folder, knownHosts, keyFile }: SftpService): Variables => ({
      SFTP_URL: url,
      SFTP_FOLDER: folder,
      SFTP_KNOWN_HOSTS: knownHosts,
      SFTP_KEY_FILE: keyFile,
    }),
  },
  vault: {
    start: startVault,
    variables: ({ url, token }: VaultService): Variables => ({ VAULT_ADDR: url, VAULT_TOKEN: token }),
  },
  moto: {
    start: startMoto,
    variables: ({ url }: MotoService): Variables => ({ AWS_ENDPOINT_URL_SECRETS_MANAGER: url }),
  },
  mysql: {
    start: startMysql,
    variables: ({ url, caFile }: MysqlService): Variables => ({ MYSQL_URL: url, MYSQL_CA_FILE: caFile }),
  },
  mysql8: {
    start: startMysql8,
    variables: ({ url, caFile }: MysqlService): Variables => ({ MYSQL8_URL: url, MYSQL8_CA_FILE: caFile }),
  },
  kafka: {
    start: startKafka,
    variables: ({ brokers, sasl, tls, classPath, dataFolder }: KafkaService): Variables => ({
      KAFKA_BROKER: brokers.plaintext,
      KAFKA_SASL_PLAINTEXT_BROKER: brokers.saslPlaintext,
      KAFKA_SSL_BROKER: brokers.ssl,
      KAFKA_SASL_SSL_BROKER: brokers.saslSsl,
      KAFKA_USERNAME: sasl.username,
      KAFKA_PASSWORD: sasl.password,
      KAFKA_CA_FILE: tls.caFile,
      KAFKA_CERT_FILE: tls.certFile,
      KAFKA_KEY_FILE: tls.keyFile,
      KAFKA_CLASS_PATH: classPath,
      KAFKA_DATA_FOLDER: dataFolder,
    }),
  },
  bigquery: {
    start: startBigQuery,
    // Not BIGQUERY_EMULATOR_HOST: the Node client takes that as its base URL, without /bigquery/v2.
    variables: ({ url, projectId }: BigQueryService): Variables => ({
      BIGQUERY_URL: url,
      BIGQUERY_PROJECT: projectId,
    }),
  },
  iceberg: {
    start: () => startIceberg(),
    // With a folder as the repository, DuckDB never asks its own.
    variables: ({ url, python, extensions }: IcebergService): Variables => ({
      ICEBERG_URL: url,
      ICEBERG_PYTHON: python,
      FAUCET_DUCKDB_EXTENSION_DIRECTORY: extensions,
      FAUCET_DUCKDB_EXTENSION_REPOSITORY: extensions,
    }),
  },
};

export const SERVICE_NAMES = Object.keys(DEFINITIONS) as readonly ServiceName[];

/** Starts the named services, or all of them, in parallel. If one fails, the others are stopped. */
export async function startServices<Name extends ServiceName = ServiceName>(
  names: readonly Name[] = SERVICE_NAMES as readonly Name[],
): Promise<RunningServices<Name>> {
  const results = await Promise.allSettled([...new Set(names)].map(start));
  const started = results.flatMap((each) => (each.status === 'fulfilled' ? [each.value] : []));
  const failures = results.flatMap((each) => (each.status === 'rejected' ? [each.reason as Error] : []));
  const stop = async (): Promise<void> => {
    await Promise.all(started.map(({ service }) => service.stop()));
  };
  if (failures.length > 0) {
    await stop();
    throw new AggregateError(failures, failures.map((each) => each.message).join('\n\n'));
  }
  const services = Object.fromEntries(started.map(({ name, service }) => [name, service]));
  const env = Object.fromEntries(started.flatMap(({ variables }) => Object.entries(variables)));
  return { ...services, env, stop } as RunningServices<Name>;
}

async function start<Name extends ServiceName>(name: Name): Promise<Started> {
  const definition = DEFINITIONS[name];
  const service = await definition.start();
  return { name, service, variables: definition.variables(service) };
}
