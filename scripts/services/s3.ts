import { randomBytes } from 'node:crypto';
import { rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { type Command, launch, run } from './command.ts';
import { freePort } from './free-port.ts';
import { installed } from './install.ts';
import { startServer } from './server.ts';

const PACKAGES = ['seaweedfs=4.18', 'rclone=1.73.3'];
const HOST = '127.0.0.1';
const PARTS = ['master', 'volume', 'filer', 's3'];
const ONE_TRY = ['--retries=1', '--low-level-retries=1'];
// A bucket would get seven volumes, and refuse some uploads while they are being made.
const SERVER_ENV = { WEED_MASTER_VOLUME_GROWTH_COPY_1: '1' };
const BUCKET = 'faucet-test';

export interface S3Service {
  readonly url: string;
  /** It exists, and the key may make others. */
  readonly bucket: string;
  /** The path of rclone, a client that shares no code with faucet's. Its remote `store:` is this server. */
  readonly rclone: string;
  /** The region and the credentials, for the AWS SDK and for rclone. */
  readonly env: Readonly<Record<string, string>>;
  /** A second key, which may read and list only. */
  readonly reader: Key;
  stop(): Promise<void>;
}

interface Key {
  readonly accessKey: string;
  readonly secretKey: string;
}

/** The path of rclone, which also serves SFTP and is the other stores' second client. */
export async function installedRclone(): Promise<string> {
  return join(await installed('s3', PACKAGES.join(' '), install), 'env/bin/rclone');
}

/** Starts SeaweedFS with its S3 gateway on loopback. It refuses requests that are not signed. */
export async function startS3(): Promise<S3Service> {
  const home = await installed('s3', PACKAGES.join(' '), install);
  const rclone = join(home, 'env/bin/rclone');
  const [admin, reader] = [newKey(), newKey()];
  const port = await freePort();
  const url = `http://${HOST}:${port}`;
  const env = clientVariables(url, admin);
  const identities = [
    { name: 'admin', credentials: [admin], actions: ['Admin', 'Read', 'List', 'Tagging', 'Write'] },
    { name: 'reader', credentials: [reader], actions: ['Read', 'List'] },
  ];
  const grpcPorts = new Map<string, number>();
  for (const part of PARTS) grpcPorts.set(part, await freePort());
  const server = await startServer({
    name: 's3',
    async start(cwd: string): Promise<Command> {
      await writeFile(join(cwd, 'identities.json'), JSON.stringify({ identities }));
      return launch(join(home, 'env/bin/weed'), await serverArguments(cwd, port, grpcPorts), {
        cwd,
        env: SERVER_ENV,
      });
    },
    // The gateway listens before a volume can take data, so only an upload shows that it works.
    isReady: (): Promise<boolean> =>
      run(rclone, ['copyto', ...ONE_TRY, import.meta.filename, `store:${BUCKET}/ready`], {
        cwd: home,
        env,
      }).then(
        () => true,
        () => false,
      ),
  });
  async function stop(): Promise<void> {
    await server.stop();
    // No option moves these into the server's folder.
    for (const [part, grpcPort] of grpcPorts)
      await rm(`/tmp/seaweedfs-${part}-grpc-${grpcPort}.sock`, { force: true });
  }
  return { url, bucket: BUCKET, rclone, env, reader, stop };
}

function newKey(): Key {
  return { accessKey: randomBytes(10).toString('hex'), secretKey: randomBytes(20).toString('hex') };
}

function clientVariables(url: string, { accessKey, secretKey }: Key): Record<string, string> {
  return {
    AWS_REGION: 'us-east-1',
    AWS_ACCESS_KEY_ID: accessKey,
    AWS_SECRET_ACCESS_KEY: secretKey,
    AWS_EC2_METADATA_DISABLED: 'true',
    RCLONE_CONFIG: '/dev/null',
    RCLONE_CONFIG_STORE_TYPE: 's3',
    RCLONE_CONFIG_STORE_PROVIDER: 'SeaweedFS',
    RCLONE_CONFIG_STORE_ENDPOINT: url,
    RCLONE_CONFIG_STORE_ACCESS_KEY_ID: accessKey,
    RCLONE_CONFIG_STORE_SECRET_ACCESS_KEY: secretKey,
  };
}

async function serverArguments(
  folder: string,
  s3Port: number,
  grpcPorts: ReadonlyMap<string, number>,
): Promise<string[]> {
  const ports = ['-s3.port.iceberg=0'];
  for (const [part, grpcPort] of grpcPorts)
    ports.push(
      `-${part}.port=${part === 's3' ? s3Port : await freePort()}`,
      `-${part}.port.grpc=${grpcPort}`,
    );
  return [
    '-logtostderr',
    'server',
    `-dir=${folder}`,
    `-ip=${HOST}`,
    `-ip.bind=${HOST}`,
    ...ports,
    '-master.telemetry=false',
    '-master.peers=none',
    '-master.volumeSizeLimitMB=1024',
    '-volume.max=200',
    `-filer.localSocket=${join(folder, 'filer.sock')}`,
    '-s3',
    `-s3.localSocket=${join(folder, 's3.sock')}`,
    '-s3.config=identities.json',
  ];
}

// Both programs are static, so the folder can be renamed afterwards.
async function install(cwd: string): Promise<void> {
  const options = ['--yes', '--quiet', '--override-channels', '--channel', 'conda-forge'];
  await run('micromamba', ['create', ...options, '--prefix', join(cwd, 'env'), ...PACKAGES], { cwd });
}
