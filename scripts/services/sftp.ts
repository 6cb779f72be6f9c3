import { randomBytes } from 'node:crypto';
import { mkdir, readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { launch, run } from './command.ts';
import { freePort } from './free-port.ts';
import { installedRclone } from './s3.ts';
import { startServer } from './server.ts';

export interface SftpService {
  /** With the user and the password. */
  readonly url: string;
  /** What it serves as its root. */
  readonly folder: string;
  /** A known_hosts file with the second of its two keys, as a client that prefers the first must cope with. */
  readonly knownHosts: string;
  /** A private key that logs in too. */
  readonly keyFile: string;
  stop(): Promise<void>;
}

/** Starts rclone's SFTP server on loopback. */
export async function startSftp(): Promise<SftpService> {
  const rclone = await installedRclone();
  const port = await freePort();
  const password = randomBytes(12).toString('hex');
  const { folder, stop } = await startServer({
    name: 'sftp',
    async start(cwd) {
      await mkdir(join(cwd, 'root'));
      for (const [file, type] of Object.entries({ first: 'ed25519', second: 'ecdsa', user: 'ed25519' }))
        await run('ssh-keygen', ['-q', '-N', '', '-t', type, '-f', file], { cwd });
      await writeFile(
        join(cwd, 'known_hosts'),
        `[127.0.0.1]:${port} ${await readFile(join(cwd, 'second.pub'))}`,
      );
      // With a cache time of 0, rclone can spin for ever.
      const flags = `--addr 127.0.0.1:${port} --user shop --pass ${password} --key first --key second --authorized-keys user.pub --dir-cache-time 100ms`;
      return launch(rclone, ['serve', 'sftp', 'root', ...flags.split(' ')], {
        cwd,
        env: { RCLONE_CONFIG: '/dev/null' },
      });
    },
    isReady: (command) => command.output().includes('listening'),
  });
  const [root, knownHosts, keyFile] = ['root', 'known_hosts', 'user'].map((name) => join(folder, name));
  return {
    url: `sftp://shop:${password}@127.0.0.1:${port}`,
    folder: root!,
    knownHosts: knownHosts!,
    keyFile: keyFile!,
    stop,
  };
}
