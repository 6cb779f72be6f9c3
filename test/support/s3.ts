import { execFile } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { createServer, request } from 'node:http';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { inject, onTestFinished, vi } from 'vitest';
import { scratchFolder } from './scratch.ts';

/**
 * A prefix of the test's own in SeaweedFS. Its methods go through rclone, and take keys from that prefix on.
 * Until the test ends, the environment holds the server's credentials and no others.
 */
export function s3Folder() {
  const services = inject('services');
  const { S3_URL, S3_BUCKET, S3_CLIENT } = services;
  for (const name of Object.keys(process.env)) if (name.startsWith('AWS_')) vi.stubEnv(name, undefined);
  for (const [name, value] of Object.entries(services)) if (name.startsWith('AWS_')) vi.stubEnv(name, value);
  for (const name of ['AWS_CONFIG_FILE', 'AWS_SHARED_CREDENTIALS_FILE']) vi.stubEnv(name, '/dev/null');
  onTestFinished(() => void vi.unstubAllEnvs());

  const prefix = `${randomUUID()}/`;
  const remote = `store:${S3_BUCKET}/${prefix}`;
  const rclone = async (...args) => {
    const options = { env: services, encoding: 'buffer', maxBuffer: Infinity };
    return (await promisify(execFile)(S3_CLIENT, args, options)).stdout;
  };
  const keys = async () =>
    JSON.parse(await rclone('lsjson', '-R', '--files-only', '--no-modtime', '--no-mimetype', remote))
      .map(({ Path }) => Path)
      .sort();
  const get = (key) => rclone('cat', remote + key);
  return {
    url: S3_URL,
    bucket: S3_BUCKET,
    prefix,
    remote,
    rclone,
    keys,
    get,
    /** The config of a source or sink that uses it. */
    config: (more = {}) => ({ bucket: S3_BUCKET, prefix, endpoint_url: S3_URL, ...more }),
    put: (files, ...flags) =>
      rclone('copy', '--ignore-times', '--transfers=16', ...flags, join(scratchFolder(files), '.'), remote),
    contents: async () => Promise.all((await keys()).map(get)),
    async unfinished() {
      const byBucket = JSON.parse(await rclone('backend', 'list-multipart-uploads', `store:${S3_BUCKET}`));
      return (byBucket[S3_BUCKET] ?? []).filter(({ Key }) => Key.startsWith(prefix));
    },
  };
}

const OPERATIONS = {
  GET: (query) => (query.has('list-type') ? 'list' : query.has('uploads') ? 'listUploads' : 'get'),
  HEAD: () => 'head',
  PUT: (query) => (query.has('partNumber') ? 'part' : 'put'),
  POST: (query) => (query.has('uploads') ? 'start' : 'complete'),
  DELETE: (query) => (query.has('uploadId') ? 'abort' : 'delete'),
};

/**
 * A loopback proxy in front of the test's own server. `fault` sees each request's `operation` and `nth` (from 1, for
 * that operation), and may give `{status, code, headers}` to answer in the server's place, `{losesAnswer: true}`, or
 * `{alter(body, headers), dropsAfter}` to change the answer or to cut the connection after that many of its bytes.
 */
export async function startS3Proxy(url, fault = () => undefined) {
  const seen = [];
  const count = (operation) => seen.filter((each) => each.operation === operation).length;
  async function relay(incoming, outgoing) {
    const { method, headers } = incoming;
    const operation = OPERATIONS[method](new URL(incoming.url, url).searchParams);
    const asked = { operation, headers, path: incoming.url, nth: count(operation) + 1 };
    seen.push(asked);
    const sent = Buffer.concat(await incoming.toArray());
    const {
      status,
      code,
      message = code,
      losesAnswer,
      alter,
      dropsAfter,
      ...rest
    } = (await fault(asked)) ?? {};
    if (status !== undefined)
      return outgoing
        .writeHead(status, rest.headers)
        .end(`<Error><Code>${code}</Code><Message>${message}</Message></Error>`);
    const [answer] = await once(request(url, { method, headers, path: incoming.url }).end(sent), 'response');
    const received = Buffer.concat(await answer.toArray());
    if (losesAnswer) return outgoing.destroy();
    const body = alter?.(received, answer.headers) ?? received;
    outgoing.writeHead(answer.statusCode, answer.headers);
    if (dropsAfter === undefined || dropsAfter >= body.length) outgoing.end(body);
    else outgoing.write(body.subarray(0, dropsAfter), () => outgoing.socket?.end());
  }
  const server = createServer((incoming, outgoing) =>
    relay(incoming, outgoing).catch(() => outgoing.destroy()),
  );
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close().closeAllConnections());
  return { url: `http://127.0.0.1:${server.address().port}`, seen, count };
}

/** JSON Lines of about 1 kB each, which gzip cannot shrink much. */
export function bulkyLines(count) {
  const filler = () => Array.from({ length: 28 }, () => randomUUID()).join('');
  return Array.from({ length: count }, (_, id) => `{"id":${id},"text":"${filler()}"}\n`).join('');
}
