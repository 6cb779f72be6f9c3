import {
  GetSecretValueCommand,
  SecretsManagerClient,
  type SecretsManagerClientConfig,
  SecretsManagerServiceException,
} from '@aws-sdk/client-secrets-manager';
import { type ErrorCode, FaucetError, messageOf, type Secrets } from '@faucet/core';
import { CREDENTIALS_HINT } from '@faucet/files/locations/s3/errors.ts';
import { proxyAgents, proxySecrets } from '@faucet/net';
import { type Access, REQUEST_SECONDS, textOfSecret } from './manager.ts';

const REGION_IN_ARN = /^arn:[^:]+:secretsmanager:([^:]+):/;

const MEANINGS: readonly (readonly [name: RegExp, code: ErrorCode, hint: string])[] = [
  [/^ResourceNotFound/, 'NOT_FOUND', 'Check its name, the region and the account.'],
  [
    /^(AccessDenied|DecryptionFailure)/,
    'PERMISSION_DENIED',
    'It takes secretsmanager:GetSecretValue, and kms:Decrypt for a key of your own.',
  ],
  [/Token|Signature|UnrecognizedClient/, 'PERMISSION_DENIED', CREDENTIALS_HINT],
];

export async function readSecret(name: string, { context, signal }: Access): Promise<string> {
  // Its warning is of later versions of the SDK, and this one is bundled.
  process.env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED = 'true';
  for (const secret of proxySecrets()) context.secrets.add(secret);
  const timeoutMs = REQUEST_SECONDS * 1000;
  const requestHandler = { connectionTimeout: timeoutMs, socketTimeout: timeoutMs, ...proxyAgents({}) };
  const client = new SecretsManagerClient({
    // The SDK hands `clientConfig` on to the clients that fetch credentials.
    ...({ clientConfig: { requestHandler } } as SecretsManagerClientConfig),
    region:
      REGION_IN_ARN.exec(name)?.[1] ??
      (process.env.AWS_REGION || process.env.AWS_DEFAULT_REGION || undefined),
    requestHandler,
  });
  try {
    await signIn(client, context.secrets);
    const { SecretString, SecretBinary } = await client
      .send(new GetSecretValueCommand({ SecretId: name }), { abortSignal: signal })
      .catch((thrown: unknown) => Promise.reject(explained(thrown)));
    if (SecretString !== undefined) return SecretString;
    if (SecretBinary !== undefined) return textOfSecret(SecretBinary);
    throw new FaucetError('READ_FAILED', 'the answer holds no secret');
  } finally {
    client.destroy();
  }
}

async function signIn({ config }: SecretsManagerClient, secrets: Secrets): Promise<void> {
  await config.region().catch(() => {
    throw new FaucetError('CONFIG_INVALID', 'there is no valid region', {
      hint: "Set AWS_REGION, or give the secret's ARN.",
    });
  });
  const { accessKeyId, secretAccessKey, sessionToken } = await config
    .credentials()
    .catch((thrown: unknown) => {
      throw new FaucetError('PERMISSION_DENIED', `there are no AWS credentials: ${messageOf(thrown)}`, {
        hint: CREDENTIALS_HINT,
      });
    });
  for (const secret of [accessKeyId, secretAccessKey, sessionToken ?? '']) secrets.add(secret);
}

function explained(thrown: unknown): FaucetError {
  // A parser's message would quote the answer.
  if (thrown instanceof SyntaxError) return new FaucetError('READ_FAILED', 'the answer is not JSON');
  if (!(thrown instanceof SecretsManagerServiceException))
    return new FaucetError('CONNECTION_FAILED', messageOf(thrown), {
      hint: 'Check the region, the network and any AWS_ENDPOINT_URL.',
    });
  const [, code = 'READ_FAILED', hint] = MEANINGS.find(([name]) => name.test(thrown.name)) ?? [];
  return new FaucetError(code, `${thrown.name}: ${thrown.message}`, { hint });
}
