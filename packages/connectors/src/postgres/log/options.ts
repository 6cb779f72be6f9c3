import { builtIn, type ComponentContext, type OptionFault, type OptionValues, option } from '@faucet/core';
import { shownDatabase } from '../connection/names.ts';
import { LONGEST_NAME_BYTES } from '../connection/options.ts';

export const logNameOptions = {
  slot_name: option
    .string('With changes: the replication slot, which is made if it is missing. If unset, faucet names one.')
    .optional()
    .example('warehouse'),
  publication_name: option
    .string(
      'With changes: a publication of yours, which faucet never alters. If unset, faucet keeps its own.',
    )
    .optional()
    .example('warehouse'),
};

type GivenNames = OptionValues<typeof logNameOptions>;

export interface LogNames {
  readonly slot: string;
  readonly publication: string;
  /** faucet named it, so it may drop it and make it again. */
  readonly ownsSlot: boolean;
  readonly ownsPublication: boolean;
  /** A feed takes whatever the slot and the publication hold. */
  readonly isFeed?: boolean;
}

/** Slots are the whole server's, so the default name tells apart databases as well as pipelines. */
export function logNames(
  given: GivenNames & { connection_url: string },
  context: ComponentContext,
): LogNames {
  const { database } = shownDatabase(given.connection_url, { masked: (text) => text });
  const digest = builtIn('crypto').hash('sha256', JSON.stringify([database, context.readerId]));
  const slot = given.slot_name ?? `faucet_${digest.slice(0, 20)}`;
  return {
    slot,
    publication:
      given.publication_name ?? slot.replace(/^(faucet_)?/, 'faucet_').slice(0, LONGEST_NAME_BYTES),
    ownsSlot: given.slot_name === undefined,
    ownsPublication: given.publication_name === undefined,
  };
}

export function checkLogNames(given: GivenNames, readsLog: boolean): OptionFault[] {
  return (['slot_name', 'publication_name'] as const).flatMap((key) => {
    const name = given[key];
    if (name === undefined) return [];
    if (!readsLog) return [{ path: [key], message: 'goes with changes: log' }];
    if (Buffer.byteLength(name) > LONGEST_NAME_BYTES)
      return [{ path: [key], message: `is longer than ${LONGEST_NAME_BYTES} bytes` }];
    // A token is checked when it has been filled.
    return key === 'slot_name' && !/^[a-z0-9_]+$/.test(name.replace(/\$\{.*?\}/g, '_'))
      ? [{ path: [key], message: 'may have only small letters, digits and underscores' }]
      : [];
  });
}
