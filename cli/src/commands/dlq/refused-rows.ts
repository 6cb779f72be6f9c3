import { existsSync } from 'node:fs';
import { type Batch, isMap, type PlannedRow } from '@faucet/core';
import { LetterKey, type PlacedLetter } from '@faucet/runtime';
import { deadLetterSink } from '@faucet/runtime/plan/invocation.ts';
import type { Access } from '@faucet/runtime/plan/settings.ts';
import { batchesOf } from '@faucet/runtime/replay/source.ts';
import { LetterFiles } from './letter-files.ts';

/** Visits the rows that the target refused, as the row's dead letters have them. Only a local JSON Lines file is read. */
export async function visitRefusedRows(
  { id, table, deadLetters }: PlannedRow,
  { context, signal }: Access,
  visit: (batch: Batch) => void,
): Promise<void> {
  if (deadLetters?.sink.definition.type !== 'jsonl') return;
  const path = (await deadLetterSink(deadLetters, context)).destination?.id;
  if (path === undefined || !existsSync(path)) return;
  async function* refused(files: LetterFiles): AsyncGenerator<PlacedLetter> {
    for await (const placed of files.letters({ row: [id] })) {
      const { stage, payload, envelope } = placed.letter;
      const error = envelope.get('error');
      if (stage === 'sink' && isMap(payload) && isMap(error) && error.get('table') === table) yield placed;
    }
  }
  await LetterFiles.using([path], [LetterKey.of(deadLetters.encryption_key)], async (files) => {
    for await (const batch of batchesOf(refused(files), signal)) visit(batch);
  });
}
