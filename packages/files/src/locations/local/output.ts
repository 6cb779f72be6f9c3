import { createWriteStream, existsSync } from 'node:fs';
import { access, constants, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { type ComponentContext, type ProbeResult, probe } from '@faucet/core';
import { StreamOutput, singleFile, standardOutput } from '../../byte-output.ts';
import { failing } from '../../bytes/file-errors.ts';
import type { InputFile, SinkLocation } from '../../location.ts';
import { checkWritable, isStream, realTarget } from './commit/paths.ts';
import { StagedFile } from './commit/staged-file.ts';
import { FileStates } from './commit/states.ts';
import { inputFile, localNames } from './input.ts';
import { dataFilesIn, isFolder } from './listing.ts';

type LocalOutput = SinkLocation<FileStates>;

/** A file, or whatever else the path names that takes bytes: stdout, a FIFO or a device. */
export async function localOutput(path: string, context: ComponentContext): Promise<LocalOutput> {
  const isStdout = path === '-' || path === '/dev/stdout';
  if (!isStdout && !(await isStream(path))) return localFile(path, context);
  return {
    ...localNames(path, context, isStdout ? '/dev/stdout' : undefined),
    kind: 'stream',
    name: path,
    id: path,
    hasFile: async () => false,
    async stage({ codec }) {
      if (isStdout && !codec) return standardOutput(path, process.stdout);
      const stream = createWriteStream(
        path,
        isStdout ? { fd: process.stdout.fd, autoClose: false } : { flags: 'a' },
      );
      return { ...singleFile(path, new StreamOutput(stream, codec)), mayBeClosed: isStdout };
    },
    probe: () =>
      probePath(path, async () => {
        if (!isStdout) await access(path, constants.W_OK);
        return 'is a stream: a failed run cannot take its rows back';
      }),
  };
}

export async function localFile(path: string, context: ComponentContext): Promise<LocalOutput> {
  const check = (): Promise<boolean> => refuseStream(path).then(() => checkWritable(path));
  return {
    kind: 'file',
    ...(await namesOf(path, context)),
    hasFile: (test) => someFile([path], test),
    existing: () => (existsSync(path) ? inputFile(path) : undefined),
    states: () => FileStates.of(path, context),
    async stage({ append, codec, states, hasHeading }) {
      const exists = await check();
      const mode = { append, codec, statesFolder: states?.folder, hasHeading };
      return singleFile(path, await StagedFile.open(await realTarget(path), mode), !exists);
    },
    probe: (_, appends) =>
      probePath(
        path,
        async () => `can be ${(await check()) ? (appends ? 'appended to' : 'replaced') : 'created'}`,
      ),
  };
}

/** A folder that each load adds files to, whose names end in `extension`. */
export async function localFolder(
  path: string,
  context: ComponentContext,
  extension: string,
): Promise<LocalOutput> {
  // The staged files of a folder go by one name, so that any run finds those of a killed one.
  const stagedAs = `part${extension}`;
  async function check(): Promise<boolean> {
    await refuseStream(path);
    await checkWritable(join(path, stagedAs));
    return existsSync(path);
  }
  return {
    ...(await namesOf(path, context)),
    kind: 'folder',
    hasFile: async (test) =>
      someFile((await isFolder(path)) ? await dataFilesIn(path, extension) : [path], test),
    states: () => FileStates.of(path, context, stagedAs),
    async stage(staging) {
      const { stageInFolder } = await import('./commit/staged-folder.ts');
      return stageInFolder(path, stagedAs, await check(), staging);
    },
    probe: () => probePath(path, async () => `can be ${(await check()) ? 'added to' : 'created'}`),
  };
}

async function namesOf(
  path: string,
  context: ComponentContext,
): Promise<Pick<LocalOutput, 'uri' | 'dataset' | 'name' | 'id'>> {
  // A path that cannot be resolved is for the load to report.
  return { name: path, id: await realTarget(path).catch(() => path), ...localNames(path, context) };
}

async function refuseStream(path: string): Promise<void> {
  if (await isStream(path)) throw new Error('it is a pipe or a device, not a file or a folder');
}

async function someFile(
  paths: readonly string[],
  test: (file: InputFile) => Promise<boolean>,
): Promise<boolean> {
  for (const path of paths) {
    // A path that cannot be reached is for the load to report.
    const status = await stat(path).catch(() => undefined);
    if (status?.isFile() && status.size > 0 && (await test(inputFile(path)))) return true;
  }
  return false;
}

async function* probePath(path: string, describe: () => Promise<string>): AsyncGenerator<ProbeResult> {
  yield await probe('path', async () => `${path} ${await describe().catch(failing('write', path))}`);
}
