import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Command } from './command.ts';

const READY_TIMEOUT_SECONDS = 120;
const POLL_MS = 100;

export interface Server {
  /** A temporary folder, which `stop` removes. */
  readonly folder: string;
  stop(): Promise<void>;
}

export interface ServerRecipe {
  readonly name: string;
  /** How long it may take to start. */
  readonly readySeconds?: number;
  start(folder: string): Promise<Command>;
  isReady(command: Command): boolean | Promise<boolean>;
}

/** Resolves once the server is ready. A server that fails to start leaves no process and no files. */
export async function startServer(recipe: ServerRecipe): Promise<Server> {
  const folder = await mkdtemp(join(tmpdir(), `faucet-${recipe.name}-`));
  let command: Command | undefined;
  const stop = async (): Promise<void> => {
    // The data is thrown away, so a clean shutdown would only cost time.
    command?.kill();
    await command?.ended;
    await rm(folder, { recursive: true, force: true });
  };
  try {
    command = await recipe.start(folder);
    await untilReady(recipe, command);
    return { folder, stop };
  } catch (error) {
    await stop();
    throw error;
  }
}

async function untilReady(
  { name, isReady, readySeconds = READY_TIMEOUT_SECONDS }: ServerRecipe,
  command: Command,
): Promise<void> {
  const deadline = performance.now() + readySeconds * 1000;
  while (!(await isReady(command))) {
    const status = await Promise.race([command.ended, sleep(POLL_MS)]);
    if (status !== undefined) throw command.failure(`${name} ended (${status}) before it was ready.`);
    if (performance.now() > deadline) {
      throw command.failure(`${name} was not ready after ${readySeconds} s.`);
    }
  }
}
