// The first pass of inference. It sees every cell of every file, so no later cell can fail to fit its column.

import { stat } from 'node:fs/promises';
import { type Batch, FaucetError, type ReadOptions } from '@faucet/core';
import { failing } from '../bytes/file-errors.ts';
import type { Offload } from '../bytes/ranges.ts';
import type { ReadFormat } from '../format.ts';
import type { InputFile } from '../location.ts';
import { TempFile } from '../temp-file.ts';
import { type Findings, InferredTable } from './inferred-table.ts';
import { KeptBatches } from './kept-batches.ts';

export interface SurveyedFile extends InputFile {
  readTyped?(signal: AbortSignal, reject: ReadOptions['reject'], offload?: Offload): AsyncIterable<Batch>;
}

export async function* survey(
  format: ReadFormat,
  files: AsyncIterable<InputFile>,
  signal: AbortSignal,
  options: ReadOptions,
): AsyncGenerator<SurveyedFile> {
  const temp = new TempFile();
  const table = new InferredTable();
  const waiting: SurveyedFile[] = [];
  try {
    for await (const file of files) {
      const isTyped = format.untyped?.(file) === undefined;
      if (isTyped && waiting.length === 0) yield file;
      else waiting.push(isTyped ? file : await surveyFile(format, file, table, temp, signal, options));
    }
    yield* waiting;
  } finally {
    await temp.close();
  }
}

async function surveyFile(
  format: ReadFormat,
  given: InputFile,
  table: InferredTable,
  temp: TempFile,
  surveySignal: AbortSignal,
  { threads, freeSpentBuffers }: ReadOptions,
): Promise<SurveyedFile> {
  const { isLocal } = given;
  const file = isLocal ? given : await temp.keep(given, surveySignal);
  const checkUnchanged = isLocal ? await watch(file) : undefined;
  let kept = format.untyped!(file) === 'sheet' ? new KeptBatches(temp) : undefined;
  // A bad row is for the second pass to report, in its place among the others.
  const passOver = (): void => {
    kept = undefined;
  };
  const surveying: Offload | undefined = !threads?.takesLightWork
    ? undefined
    : {
        threads,
        task: () => ({ kind: 'survey' }),
        take(findings): undefined {
          table.merge(findings as Findings);
          freeSpentBuffers?.();
        },
      };
  for await (const batch of format.read(file, surveySignal, passOver, surveying)) {
    table.add(batch);
    await kept?.add(batch);
    freeSpentBuffers?.();
  }
  kept?.end();

  async function* readAgain(
    signal: AbortSignal,
    reject: ReadOptions['reject'],
    offload?: Offload,
  ): AsyncGenerator<Batch> {
    await checkUnchanged?.();
    yield* format.read(file, signal, reject, offload && withTypes(offload, table));
    await checkUnchanged?.();
  }
  return {
    ...file,
    async *readTyped(signal, reject, offload) {
      for await (const batch of kept?.read(signal) ?? readAgain(signal, reject, offload))
        yield batch.encoded ? batch : table.typed(batch);
    },
  };
}

function withTypes(offload: Offload, { types }: InferredTable): Offload {
  return {
    ...offload,
    task() {
      const task = offload.task();
      return task?.kind === 'encode' ? { ...task, types } : undefined;
    },
  };
}

/** Gives what fails if the file has changed since, for its new cells were never seen. */
async function watch({ path, name }: InputFile): Promise<() => Promise<void>> {
  async function version(): Promise<string> {
    const { ino, size, mtimeMs } = await stat(path).catch(failing('read', name));
    return `${ino} ${size} ${mtimeMs}`;
  }
  const first = await version();
  return async () => {
    if ((await version()) === first) return;
    throw new FaucetError('READ_FAILED', `${name} changed while it was being read`, {
      hint: 'infer_types reads a file twice. Run again once it has been written whole.',
    });
  };
}
