import type { TransformDefinition } from '@faucet/core';
import { cast } from './cast.ts';
import { cdcUnwrap } from './cdc-unwrap.ts';
import { coalesce } from './coalesce.ts';
import { custom } from './custom.ts';
import { drop } from './drop.ts';
import { explode } from './explode.ts';
import { filter } from './filter.ts';
import { flatten } from './flatten.ts';
import { hash } from './hash.ts';
import { join } from './join.ts';
import { jsonEncode } from './json-encode.ts';
import { jsonParse } from './json-parse.ts';
import { keysCase } from './keys-case.ts';
import { lookup } from './lookup.ts';
import { redact } from './redact.ts';
import { renameField } from './rename-field.ts';
import { renameKeys } from './rename-keys.ts';
import { select } from './select.ts';
import { set } from './set.ts';
import { spellSymbols } from './spell-symbols.ts';
import { split } from './split.ts';
import { sql } from './sql.ts';
import { unpivot } from './unpivot.ts';
import { valueCase } from './value-case.ts';

export { Bridge, UnfitValue } from './custom/bridge.ts';

export const transforms: readonly TransformDefinition[] = [
  renameField,
  select,
  drop,
  set,
  cast,
  redact,
  valueCase,
  spellSymbols,
  flatten,
  explode,
  keysCase,
  renameKeys,
  filter,
  hash,
  jsonParse,
  jsonEncode,
  coalesce,
  split,
  join,
  unpivot,
  lookup,
  sql,
  cdcUnwrap,
  custom,
];
