import { S3Client, type S3ClientConfig } from '@aws-sdk/client-s3';
import {
  abortable,
  type ComponentContext,
  FaucetError,
  type Logger,
  messageOf,
  type Secrets,
} from '@faucet/core';
import { proxyAgents, proxySecrets } from '@faucet/net';
import { type Action, CREDENTIALS_HINT, s3Error } from './errors.ts';
import type { BucketAccess } from './options.ts';

const CONNECT_TIMEOUT_MS = 10_000;
const SILENCE_TIMEOUT_MS = 60_000;

/** By pipeline, so that its rows share connections and ask for credentials once. */
const clients = new WeakMap<Secrets, Map<string, S3Client>>();

export interface Request {
  readonly action: Action;
  /** A key or a prefix. */
  readonly key: string;
  readonly signal?: AbortSignal;
}

export interface FoundAccess {
  readonly region: string;
  readonly endpoint: string | undefined;
  readonly accessKeyId: string;
  readonly secretAccessKey: string;
  readonly sessionToken?: string;
}

type Send<Result> = (
  client: S3Client,
  target: { Bucket: string; Key: string },
  options: { abortSignal?: AbortSignal },
) => Promise<Result>;

/** Sends requests to one bucket, and words their faults. */
export class Bucket {
  readonly log: Logger;
  /** A bucket of S3 Express One Zone, or an access point to one. Its name says so. */
  readonly isDirectory: boolean;
  readonly #client: S3Client;
  readonly #secrets: Secrets;

  constructor(
    private readonly options: BucketAccess,
    context: ComponentContext,
  ) {
    this.log = context.log;
    this.isDirectory = /--xa?-s3$/.test(options.bucket);
    this.#secrets = context.secrets;
    this.#client = sharedClient(options, context);
  }

  placeOf(key: string): string {
    return `s3://${this.options.bucket}/${key}`;
  }

  async send<Result>({ action, key, signal }: Request, send: Send<Result>): Promise<Result> {
    const sending = this.#prepare().then(() =>
      send(this.#client, { Bucket: this.options.bucket, Key: key }, { abortSignal: signal }),
    );
    try {
      // The SDK heeds no signal while it looks for credentials or waits to try again.
      return await (signal === undefined ? sending : abortable(sending, signal));
    } catch (thrown) {
      signal?.throwIfAborted();
      throw s3Error(action, this.placeOf(key), thrown, this.isDirectory);
    }
  }

  /** What the SDK has found, for a program that makes its own requests. */
  async access(): Promise<FoundAccess> {
    await this.#prepare();
    const { config } = this.#client;
    const endpoint = this.options.endpoint_url ?? (await config.serviceConfiguredEndpoint?.());
    return { ...(await config.credentials()), region: await config.region(), endpoint };
  }

  /** The SDK keeps both answers, and renews credentials that are about to expire. */
  async #prepare(): Promise<void> {
    const { config } = this.#client;
    const bucket = `s3://${this.options.bucket}`;
    await config.region().catch((cause: unknown) => {
      throw new FaucetError('CONFIG_INVALID', `there is no valid region for ${bucket}`, {
        detail: messageOf(cause),
        hint: 'Set region, or AWS_REGION. Most servers other than AWS take us-east-1.',
      });
    });
    if (this.options.anonymous) return;
    const { accessKeyId, secretAccessKey, sessionToken } = await config
      .credentials()
      .catch((cause: unknown) => {
        throw new FaucetError('PERMISSION_DENIED', `there are no AWS credentials for ${bucket}`, {
          detail: messageOf(cause),
          hint: `${CREDENTIALS_HINT} For a public bucket, use the file source with anonymous: true.`,
        });
      });
    for (const secret of [accessKeyId, secretAccessKey, sessionToken ?? '']) this.#secrets.add(secret);
  }
}

/** Of the endpoint in AWS_ENDPOINT_URL or the profile. Few servers but Amazon's have a host name for each bucket. */
function isOtherServer(endpoint: string | undefined): boolean {
  const host = URL.parse(endpoint ?? '')?.hostname;
  return host !== undefined && !/\.amazonaws\.com(\.cn)?$/.test(host);
}

/** Someone who reads a public bucket may have no AWS settings at all, and not know its region. */
function unsigned(region = 'us-east-1'): S3ClientConfig {
  return {
    region,
    followRegionRedirects: true,
    credentials: { accessKeyId: '', secretAccessKey: '' },
    signer: { sign: async (request) => request },
  };
}

function sharedClient(
  { region, endpoint_url, anonymous }: BucketAccess,
  { secrets, log }: ComponentContext,
): S3Client {
  const known = clients.get(secrets) ?? new Map<string, S3Client>();
  const id = JSON.stringify([region, endpoint_url, anonymous]);
  if (known.has(id)) return known.get(id)!;

  // Its warning is of later versions of the SDK, and this one is bundled.
  process.env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED = 'true';
  const ignore = (): void => {};
  // Readers that wait for their sinks must not hold every socket that those may use.
  const agent = { keepAlive: true, maxSockets: Infinity };
  const requestHandler = {
    connectionTimeout: CONNECT_TIMEOUT_MS,
    socketTimeout: SILENCE_TIMEOUT_MS,
    ...(proxyAgents(agent) ?? { httpAgent: agent, httpsAgent: agent }),
  };
  for (const secret of proxySecrets()) secrets.add(secret);
  // The SDK hands `clientConfig` on to the clients that fetch credentials, such as that of single sign-on.
  const signIn = { clientConfig: { requestHandler } } as S3ClientConfig;
  const usesPathStyle = async (): Promise<boolean> =>
    endpoint_url !== undefined || isOtherServer(await client.config.serviceConfiguredEndpoint?.());
  const client: S3Client = new S3Client({
    ...signIn,
    // The SDK reads AWS_REGION and the profile, but not the variable that the AWS CLI puts between them.
    region: region ?? (process.env.AWS_REGION || process.env.AWS_DEFAULT_REGION || undefined),
    endpoint: endpoint_url,
    ...(anonymous && unsigned(region)),
    // The SDK takes a function for any setting of the endpoint, though its type says otherwise.
    forcePathStyle: usesPathStyle as unknown as boolean,
    // Not every server takes the newer checksums. Uploads carry an MD5, and verify_checksum does the rest.
    requestChecksumCalculation: 'WHEN_REQUIRED',
    responseChecksumValidation: 'WHEN_REQUIRED',
    // Waiting for a go-ahead costs each part a round trip and a new connection.
    expectContinueHeader: false,
    requestHandler,
    // Without one it writes warnings to the console. Its other levels print whole requests.
    logger: {
      debug: ignore,
      info: ignore,
      error: ignore,
      warn: (text) => log.warn(String(text).replace(/\s+/g, ' ').trim()),
    },
  });
  clients.set(secrets, known.set(id, client));
  return client;
}
