import type { QuerySlot } from '@faucet/core';
import { positionalSlots } from '@faucet/tables/read/sql-text.ts';
import { showTable, type TableId } from './options.ts';

export function quoteName(name: string): string {
  return `\`${name.replace(/[`\\]/g, '\\$&')}\``;
}

export function quoteTable(id: TableId): string {
  return quoteName(showTable(id));
}

export function slotsBetween(texts: readonly string[]): QuerySlot[] {
  return positionalSlots(texts, 'bigquery');
}
