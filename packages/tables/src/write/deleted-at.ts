import type { FieldType } from '@faucet/core';

/** With `deletes: soft`, the column that says when the source lost a row. */
export const DELETED_AT = '_faucet_deleted_at';
export const DELETED_AT_TYPE: FieldType = { kind: 'timestamptz' };
