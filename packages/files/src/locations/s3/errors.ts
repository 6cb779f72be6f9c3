import { type ErrorCode, type ErrorDetails, FaucetError, messageOf, systemCodeOf } from '@faucet/core';
import { objectChanged } from '../store/store.ts';

/** What the SDK adds to an error. */
interface SdkError {
  readonly name?: string;
  readonly $metadata?: { readonly httpStatusCode?: number; readonly attempts?: number };
  readonly $response?: { readonly headers?: Readonly<Record<string, string>> };
  readonly Region?: string;
}

export type Action = 'list' | 'read' | 'write' | 'delete';

interface Explanation extends ErrorDetails {
  readonly code?: ErrorCode;
  readonly problem: string;
}

export const CREDENTIALS_HINT =
  'Set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or AWS_PROFILE, or run with a role. A single sign-on may need: aws sso login.';

const PERMISSIONS: Record<Action, string> = {
  list: 's3:ListBucket',
  read: 's3:GetObject',
  write: 's3:PutObject',
  delete: 's3:DeleteObject',
};

const refused = (problem: string): Explanation => ({
  code: 'PERMISSION_DENIED',
  problem,
  hint: CREDENTIALS_HINT,
});

const PROXY_LOGIN: Explanation = {
  code: 'CONNECTION_FAILED',
  problem: 'the proxy answered HTTP 407',
  hint: "Put the proxy's user and password in HTTP_PROXY.",
};

const BY_NAME: Record<string, Explanation> = {
  NoSuchBucket: {
    code: 'NOT_FOUND',
    problem: 'there is no such bucket',
    hint: 'Check bucket and endpoint_url. faucet makes no buckets.',
  },
  InvalidBucketName: { code: 'CONFIG_INVALID', problem: 'that cannot be the name of a bucket' },
  NoSuchKey: { code: 'NOT_FOUND', problem: 'there is no such object' },
  NotFound: { code: 'NOT_FOUND', problem: 'there is no such object or bucket' },
  InvalidAccessKeyId: refused('the server does not know the access key'),
  SignatureDoesNotMatch: refused('the secret key is wrong'),
  ExpiredToken: refused('the session token has expired'),
  InvalidToken: refused('the session token is not valid'),
  RequestTimeTooSkewed: {
    code: 'PERMISSION_DENIED',
    problem: "this machine's clock is too far from the server's",
  },
  InvalidObjectState: {
    problem: 'the object is archived',
    hint: 'Restore it, or use a prefix that leaves it out.',
  },
};

export function statusOf(thrown: unknown): number | undefined {
  return (thrown as SdkError | undefined)?.$metadata?.httpStatusCode;
}

/** Whether a request that failed with this error surely changed nothing: its one attempt was turned down. */
export function wasRefused(error: unknown): boolean {
  const { attempts, httpStatusCode = 0 } = ((error as Error).cause as SdkError | undefined)?.$metadata ?? {};
  return attempts === 1 && httpStatusCode >= 300 && httpStatusCode < 500;
}

export function isAccessDenied(error: unknown): boolean {
  return ((error as Error).cause as SdkError | undefined)?.name === 'AccessDenied';
}

export function s3Error(action: Action, place: string, thrown: unknown, isDirectory = false): FaucetError {
  if (thrown instanceof FaucetError) return thrown;
  // A fault of the proxy.
  if (thrown instanceof Error && thrown.cause instanceof FaucetError) return thrown.cause;
  if (statusOf(thrown) === 412) return objectChanged(place);
  const { code, problem, ...details } = explain(action, thrown, isDirectory);
  const fallback = action === 'list' || action === 'read' ? 'READ_FAILED' : 'WRITE_FAILED';
  return new FaucetError(code ?? fallback, `cannot ${action} ${place}: ${problem}`, {
    ...details,
    cause: thrown,
  });
}

function explain(action: Action, thrown: unknown, isDirectory: boolean): Explanation {
  const { name = '', $response, Region } = thrown as SdkError;
  const status = statusOf(thrown);
  if (Object.hasOwn(BY_NAME, name)) return BY_NAME[name]!;
  if (status === undefined) return explainSilence(thrown);
  if (status === 407) return PROXY_LOGIN;
  const region = $response?.headers?.['x-amz-bucket-region'] ?? Region;
  if (region !== undefined && (status === 301 || status === 400))
    return {
      code: 'CONFIG_INVALID',
      problem: `the bucket is in the region ${region}`,
      hint: `Set region: ${region}.`,
    };
  const detail = messageOf(thrown);
  if (status === 401 || status === 403) {
    const hint = permissionHint(action, detail, isDirectory);
    return { code: 'PERMISSION_DENIED', problem: 'permission denied', detail, hint };
  }
  const isNamed = /^(?!Error$|Unknown)[A-Z]\w+$/.test(name);
  const problem = `the server answered ${status}${isNamed ? ` ${name}` : ''}`;
  if (status === 429 || name === 'SlowDown')
    return { problem, detail, retryable: true, kind: 'rate_limited' };
  // A multipart upload can fail after its answer has begun with 200.
  if (status >= 500 || name === 'InternalError')
    return { problem, detail, retryable: true, kind: 'http_5xx' };
  return {
    problem,
    detail,
    hint: isNamed ? undefined : 'Check that endpoint_url is the address of an S3 API.',
  };
}

function permissionHint(action: Action, said: string, isDirectory: boolean): string {
  const forKey = action === 'write' ? 'kms:GenerateDataKey and kms:Decrypt' : 'kms:Decrypt';
  if (/\bkms:/i.test(said)) return `The credentials need ${forKey} on the bucket's KMS key.`;
  const needed = `The credentials need ${isDirectory ? 's3express:CreateSession' : PERMISSIONS[action]}`;
  return action === 'read' || action === 'write'
    ? `${needed}, and under KMS encryption ${forKey}.`
    : `${needed}.`;
}

/** For a request that got no answer, or was never sent. */
function explainSilence(thrown: unknown): Explanation {
  const systemCode = systemCodeOf(thrown);
  const problem = messageOf(thrown);
  if (systemCode === undefined && (thrown as SdkError).name === 'TimeoutError')
    return {
      code: 'CONNECTION_FAILED',
      problem: 'the server did not answer in time',
      retryable: true,
      kind: 'timeout',
    };
  if (systemCode === undefined) return { problem };
  if (/CERT|SIGNATURE/.test(systemCode))
    return {
      code: 'CONNECTION_FAILED',
      problem,
      hint: 'For a private authority, set NODE_EXTRA_CA_CERTS to its file.',
    };
  return {
    code: 'CONNECTION_FAILED',
    problem: `the connection failed (${problem.trim()})`,
    hint: 'Check endpoint_url, region and the network.',
    retryable: true,
  };
}
