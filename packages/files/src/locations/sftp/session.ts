import { readFile } from 'node:fs/promises';
import { Socket } from 'node:net';
import { homedir, userInfo } from 'node:os';
import { join } from 'node:path';
import { abortable, FaucetError, messageOf, type Secrets } from '@faucet/core';
import ssh2, { type AnyAuthMethod, type ServerHostKeyAlgorithm, type SFTPWrapper } from 'ssh2';
import { failing } from '../../bytes/file-errors.ts';
import { hostCheck } from './host-keys.ts';
import type { SftpSettings } from './options.ts';

const USUAL_KEYS = ['id_ed25519', 'id_ecdsa', 'id_rsa'];
const HOST_KEY_ALGORITHMS: readonly ServerHostKeyAlgorithm[] = [
  'ssh-ed25519',
  'ecdsa-sha2-nistp256',
  'ecdsa-sha2-nistp384',
  'ecdsa-sha2-nistp521',
  'rsa-sha2-512',
  'rsa-sha2-256',
  'ssh-rsa',
];
const IDLE_MS = 60_000;
const SILENCE_MS = 300_000;
/** More than the answers to keepalives come to in that time. */
const KEEPALIVE_BYTES = 4096;
const [NO_SUCH_FILE, PERMISSION_DENIED] = [2, 3];

type Action = 'list' | 'read' | 'write' | 'delete';
export type Request<Result> = (
  sftp: SFTPWrapper,
  done: (error?: Error | null, result?: Result) => void,
) => void;

/** By pipeline, so that its rows share one login to each server. */
const sessions = new WeakMap<Secrets, Map<string, Session>>();

/** A connection that opens on first use and again after it is lost. While idle, it does not keep the process alive. */
export class Session {
  #link: { readonly socket: Socket; readonly sftp: Promise<SFTPWrapper> } | undefined;
  /** How each request under way is failed, since the library never answers one that follows the connection's end. */
  readonly #pending = new Set<(error: Error) => void>();
  #idle: NodeJS.Timeout | undefined;
  /** The files that are open. They would not outlive the connection. */
  openFiles = 0;

  private constructor(private readonly settings: SftpSettings) {}

  static of(settings: SftpSettings, secrets: Secrets): Session {
    const { host, port, username, auth, known_hosts } = settings;
    const id = JSON.stringify([host, port, username, auth, known_hosts]);
    const known = sessions.get(secrets) ?? new Map<string, Session>();
    sessions.set(secrets, known.set(id, known.get(id) ?? new Session(settings)));
    return known.get(id)!;
  }

  /** `within` is the connection that a file's handle is of, and on which alone the request may go. */
  async send<Result = void>(
    action: Action,
    place: string,
    request: Request<Result>,
    { signal, within }: { signal?: AbortSignal; within?: SFTPWrapper } = {},
  ): Promise<Result> {
    signal?.throwIfAborted();
    if (this.#link === undefined) {
      const socket = new Socket();
      this.#link = { socket, sftp: this.#connect(socket) };
    }
    const link = this.#link;
    let fail!: (error: Error) => void;
    const answer = new Promise<Result>((resolve, reject) => {
      fail = reject;
      link.sftp
        .then((sftp) => {
          if (within !== undefined && within !== sftp) throw new Error('the connection was lost');
          request(sftp, (error, result) => (error ? reject(error) : resolve(result!)));
        })
        .catch(reject);
    });
    this.#pending.add(fail);
    link.socket.ref();
    // A stuck SFTP server still answers SSH's keepalives. A long listing is many answers, so bytes count as life.
    let heard = link.socket.bytesRead;
    const watch = setInterval(() => {
      if (link.socket.bytesRead - heard < KEEPALIVE_BYTES)
        link.socket.destroy(new Error('the server did not answer in time'));
      heard = link.socket.bytesRead;
    }, SILENCE_MS);
    try {
      return await (signal === undefined ? answer : abortable(answer, signal));
    } catch (thrown) {
      signal?.throwIfAborted();
      throw sftpError(action, place, thrown);
    } finally {
      answer.catch(() => {});
      clearInterval(watch);
      this.#pending.delete(fail);
      if (this.#pending.size === 0) this.#rest(link.socket);
    }
  }

  #rest(socket: Socket): void {
    socket.unref();
    clearTimeout(this.#idle);
    this.#idle = setTimeout(
      () => this.#pending.size + this.openFiles === 0 && socket.destroy(),
      IDLE_MS,
    ).unref();
  }

  async #connect(socket: Socket): Promise<SFTPWrapper> {
    const { host, port, connect_timeout_secs, keepalive_interval_secs } = this.settings;
    const client = new ssh2.Client();
    const end = (error: Error): void => {
      if (this.#link?.socket !== socket) return;
      this.#link = undefined;
      for (const fail of this.#pending) fail(error);
      socket.destroy();
    };
    try {
      const username = this.settings.username ?? userInfo().username;
      const [check, logins] = await Promise.all([
        hostCheck(this.settings),
        loginsFor(username, this.settings),
      ]);
      const isKnown = (name: string): boolean => check.types.includes(name.replace(/^rsa-.*/, 'ssh-rsa'));
      return await new Promise<SFTPWrapper>((resolve) => {
        client
          .on('error', (error) => error.level !== 'agent' && end(error))
          .on('close', () => end(new Error('the connection was lost')))
          .on('ready', () =>
            client.sftp((error, sftp) =>
              error
                ? end(error)
                : resolve(sftp.on('error', end).on('end', () => end(new Error('the connection was lost')))),
            ),
          )
          .connect({
            sock: socket.setNoDelay().connect(port, host),
            username,
            authHandler: logins,
            readyTimeout: connect_timeout_secs * 1000,
            keepaliveInterval: keepalive_interval_secs * 1000,
            algorithms: {
              serverHostKey: HOST_KEY_ALGORITHMS.toSorted((a, b) => Number(isKnown(b)) - Number(isKnown(a))),
            },
            hostVerifier: (key: Buffer, accept: (isValid: boolean) => void) =>
              void check.verify(key).then(() => accept(true), end),
          });
      });
    } catch (thrown) {
      end(thrown as Error);
      throw thrown;
    }
  }
}

async function loginsFor(username: string, { auth }: SftpSettings): Promise<AnyAuthMethod[]> {
  if (auth?.type === 'password') {
    const { password } = auth.config;
    // Some servers ask for the password only as a prompt.
    const prompt = (
      _: string,
      __: string,
      ___: string,
      prompts: unknown[],
      answer: (answers: string[]) => void,
    ): void => answer(prompts.map(() => password));
    return [
      { type: 'password', username, password },
      { type: 'keyboard-interactive', username, prompt },
    ];
  }
  if (auth !== undefined) {
    const { path, passphrase } = auth.config;
    const key = ssh2.utils.parseKey(await readFile(path).catch(failing('read', path)), passphrase);
    if (!(key instanceof Error)) return [{ type: 'publickey', username, key }];
    const hint = 'Give a private key in PEM or OpenSSH format, with its passphrase if it has one.';
    throw new FaucetError('CONFIG_INVALID', `cannot use the key in ${path}: ${key.message}`, { hint });
  }
  const agent = process.env.SSH_AUTH_SOCK;
  const logins: AnyAuthMethod[] = [
    { type: 'none', username },
    ...(agent ? [{ type: 'agent', username, agent } as const] : []),
  ];
  for (const name of USUAL_KEYS) {
    const key = await readFile(join(homedir(), '.ssh', name)).then(
      (text) => ssh2.utils.parseKey(text),
      (thrown: Error) => thrown,
    );
    if (!(key instanceof Error)) logins.push({ type: 'publickey', username, key });
  }
  return logins;
}

function sftpError(action: Action, place: string, cause: unknown): FaucetError {
  if (cause instanceof FaucetError) return cause;
  const { code, level } = cause as { code?: unknown; level?: string };
  const what = `cannot ${action} ${place}`;
  if (code === NO_SUCH_FILE) {
    const hint = "A path starts at the server's root. For one in the user's own folder, start it with /~/.";
    return new FaucetError('NOT_FOUND', `${what}: there is no such file or folder`, { hint, cause });
  }
  if (code === PERMISSION_DENIED)
    return new FaucetError('PERMISSION_DENIED', `${what}: permission denied`, { cause });
  if (level === 'client-authentication') {
    const hint = 'Check the user, and the password or the key.';
    return new FaucetError('PERMISSION_DENIED', `${what}: the server refused the login`, { hint, cause });
  }
  // A number is the status of the server's answer.
  if (typeof code === 'number')
    return new FaucetError(
      action === 'list' || action === 'read' ? 'READ_FAILED' : 'WRITE_FAILED',
      `${what}: ${messageOf(cause)}`,
      { cause },
    );
  const hint = 'Check the host, the port and the network.';
  return new FaucetError('CONNECTION_FAILED', `${what}: ${messageOf(cause)}`, {
    hint,
    cause,
    retryable: true,
  });
}
