// When rows may go from one server to another as binary COPY, which spares the one spelling them and the other parsing them.

import type { FieldType } from '@faucet/core';
import type { Session } from '../connection/session.ts';
import { POSTGRES, type PostgresType } from '../types/types.ts';
import { SPELLINGS } from './spellings.ts';

/** Other databases speak the protocol too, and very old servers may keep times as floats. */
const IS_PORTABLE = `select where pg_catalog.version() like 'PostgreSQL %'
  and pg_catalog.current_setting('integer_datetimes') = 'on'`;

const portability = new WeakMap<Session, boolean>();

export async function isPortable(session: Session): Promise<boolean> {
  if (!portability.has(session)) portability.set(session, (await session.query(IS_PORTABLE)).length > 0);
  return portability.get(session)!;
}

export async function canSendBinary(session: Session, types: readonly PostgresType[]): Promise<boolean> {
  return types.every(({ oid }) => SPELLINGS[oid] !== undefined) && isPortable(session);
}

export function hasSameForm(from: FieldType, to: PostgresType | undefined): boolean {
  const { native, oid, modifier } = from as PostgresType;
  return native?.system === POSTGRES && oid === to?.oid && modifier === to.modifier;
}
