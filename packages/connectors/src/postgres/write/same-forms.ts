import type { Field } from '@faucet/core';
import { hasSameForm, isPortable } from '../binary/agreement.ts';
import { nameList, type Session } from '../connection/session.ts';
import { prepareQuery } from '../read/prepare.ts';

/**
 * Whether a table's columns have the types of these fields, and will until the transaction ends. A server would
 * take a bigint's bytes for a timestamp's without a word, so an earlier look at the catalog is not enough. Parsing
 * a query locks the table against ALTER, and needs no right to read it.
 */
export async function lockSameForms(
  session: Session,
  table: string,
  fields: readonly Field[],
): Promise<boolean> {
  if (!(await isPortable(session))) return false;
  const names = nameList(fields.map(({ name }) => name));
  const { types } = await prepareQuery(session, `select ${names} from ${table}`, []);
  return fields.every(({ type }, index) => hasSameForm(type, types[index]));
}
