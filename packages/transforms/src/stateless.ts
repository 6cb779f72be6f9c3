import type { TransformDefinition } from '@faucet/core';
import { cast } from './cast.ts';
import { coalesce } from './coalesce.ts';
import { drop } from './drop.ts';
import { filter } from './filter.ts';
import { hash } from './hash.ts';
import { join } from './join.ts';
import { jsonEncode } from './json-encode.ts';
import { jsonParse } from './json-parse.ts';
import { redact } from './redact.ts';
import { renameField } from './rename-field.ts';
import { select } from './select.ts';
import { set } from './set.ts';
import { split } from './split.ts';
import { valueCase } from './value-case.ts';

/** Those that declare `isStateless`, listed apart so that a worker thread loads no other. */
export const statelessTransforms: readonly TransformDefinition[] = [
  cast,
  coalesce,
  drop,
  filter,
  hash,
  join,
  jsonEncode,
  jsonParse,
  redact,
  renameField,
  select,
  set,
  split,
  valueCase,
];
