import { defineTransform, option, type Transform } from '@faucet/core';
import { capitalized } from './columns/columns.ts';
import type { Namer } from './columns/merge.ts';
import { keyRewriter } from './columns/rewrite-keys.ts';

const NAMER: Namer = {
  type: 'keys_case',
  collisionHint: 'Tell them apart in an earlier step, with `rename_field`, `rename_keys` or `spell_symbols`.',
};

// Marks count as letters, because an accent may be stored apart from the letter that it sits on.
const WORD_BREAK = String.raw`[^\p{Alphabetic}\p{N}\p{M}]+|(?=\p{Uppercase})(?<=\p{Lowercase}\p{M}*)`;

const lower = (word: string): string => word.toLowerCase();

const MODES = {
  snake: (words) => words.map(lower).join('_'),
  camel: (words) => words.map((word, index) => (index === 0 ? lower(word) : capitalized(word))).join(''),
  pascal: (words) => words.map(capitalized).join(''),
  kebab: (words) => words.map(lower).join('-'),
  screaming_snake: (words) => words.join('_').toUpperCase(),
  dot: (words) => words.map(lower).join('.'),
} satisfies Record<string, (words: readonly string[]) => string>;

export const keysCase = defineTransform({
  type: NAMER.type,
  summary: 'Respell every key, at all depths, in one naming style.',
  restructures: true,
  options: option
    .object('', {
      mode: option
        .choice(
          'In order, these give `order_id`, `orderId`, `OrderId`, `order-id`, `ORDER_ID` and `order.id`.',
          Object.keys(MODES) as (keyof typeof MODES)[],
        )
        .example('snake'),
    })
    .unsupported('on_collision'),
  create: ({ mode }): Transform => {
    const wordBreak = new RegExp(WORD_BREAK, 'u');
    return keyRewriter(NAMER, (key) => {
      const words = key.split(wordBreak).filter((word) => word !== '');
      return words.length === 0 ? key : MODES[mode](words);
    });
  },
});
