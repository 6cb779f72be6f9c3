import type { QuerySlot } from '@faucet/core';
import { positionalSlots } from '../shared/positional-slots.ts';
import { GOOGLE_SQL } from './sql-text.ts';

export function slotsBetween(texts: readonly string[]): QuerySlot[] {
  return positionalSlots(texts, GOOGLE_SQL);
}
