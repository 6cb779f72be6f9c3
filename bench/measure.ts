import { spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';

export interface Contender {
  readonly name: string;
  readonly command: readonly string[];
  /** faucet shares this move among its threads, each of which may take more memory. */
  readonly isThreaded?: boolean;
  /** Puts the destination back as it was. It is not timed. */
  reset(): void;
  /** Called after each run. It is not timed. */
  ended?(): void;
  /** A digest of what the last run wrote, for comparing with its yardstick's. */
  digest(): string;
}

export interface Measurement {
  readonly medianSeconds: number;
  readonly fastestSeconds: number;
  readonly slowestSeconds: number;
  /** The median of user and system time, with that of its children. */
  readonly cpuSeconds: number;
  readonly peakMiB: number;
  readonly digest: string;
}

export interface Sample {
  readonly seconds: number;
  readonly cpuSeconds: number;
  readonly peakMiB: number;
}

export function runOnce({ name, command, reset, ended }: Omit<Contender, 'digest'>, folder: string): Sample {
  reset();
  // Otherwise one contender pays for flushing what the one before it wrote.
  spawnSync('sync');
  const startedAt = performance.now();
  const { status, stderr, error } = spawnSync('time', ['--format=%M %U %S', '--output=peak', ...command], {
    cwd: folder,
    // Node would parse those certificates at each start, and nothing here uses TLS.
    env: { ...process.env, NODE_EXTRA_CA_CERTS: undefined },
    encoding: 'utf8',
  });
  const seconds = (performance.now() - startedAt) / 1000;
  if (error !== undefined)
    throw new Error('The benchmark needs GNU time (apt-get install time).', { cause: error });
  if (status !== 0) throw new Error(`${name} failed:\n${stderr}`);
  ended?.();
  const [peakKiB, user, system] = readFileSync(join(folder, 'peak'), 'utf8').split(' ').map(Number);
  return { seconds, cpuSeconds: user! + system!, peakMiB: peakKiB! / 1024 };
}

export function median(values: readonly number[]): number {
  const sorted = values.toSorted((a, b) => a - b);
  return (sorted[(sorted.length - 1) >> 1]! + sorted[sorted.length >> 1]!) / 2;
}

/** Times whole processes. They take turns, so that a slow spell of the machine falls on all alike. */
export function measure(
  contenders: readonly Contender[],
  folder: string,
  rounds: number,
): Map<Contender, Measurement> {
  const warmedUp = contenders.map((contender) => {
    runOnce(contender, folder);
    return { contender, digest: contender.digest(), samples: [] as Sample[] };
  });
  for (let round = 0; round < rounds; round++) {
    for (const { contender, samples } of warmedUp) samples.push(runOnce(contender, folder));
  }
  return new Map(
    warmedUp.map(({ contender, digest, samples }) => {
      const times = samples.map(({ seconds }) => seconds).sort((a, b) => a - b);
      const medianSeconds = median(times);
      const cpuSeconds = median(samples.map((sample) => sample.cpuSeconds));
      const peakMiB = Math.max(...samples.map((sample) => sample.peakMiB));
      return [
        contender,
        {
          medianSeconds,
          fastestSeconds: times[0]!,
          slowestSeconds: times.at(-1)!,
          cpuSeconds,
          peakMiB,
          digest,
        },
      ];
    }),
  );
}

/** The time of one run, or undefined if it had to be stopped at the limit. */
export function secondsWithin(contender: Contender, folder: string, limit: number): number | undefined {
  const command = ['timeout', '--signal=KILL', String(limit), ...contender.command];
  const startedAt = performance.now();
  try {
    return runOnce({ ...contender, command }, folder).seconds;
  } catch (thrown) {
    if (performance.now() - startedAt < limit * 1000) throw thrown;
    return undefined;
  }
}
