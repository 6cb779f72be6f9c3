import {
  type Cell,
  defineTransform,
  type FieldType,
  HEAP_BYTES,
  MemoryLimitError,
  memoryLimit,
  option,
  TEXT,
  type Transform,
  UNMEASURED_BYTES,
  type Value,
} from '@faucet/core';
import { reshaper } from './columns/reshape.ts';

const TYPE = 'split';
const PIECES: FieldType = { kind: 'array', element: TEXT };

export const split = defineTransform({
  type: TYPE,
  summary: 'Cut text into an array at each delimiter.',
  isStateless: true,
  options: option.object('', {
    field: option.string('The field to split. Values that are not text stay as they are.').example('tags'),
    delimiter: option
      .string('The text between the pieces. Empty pieces stay, and an empty delimiter gives one piece.', {
        allowEmpty: true,
      })
      .example(','),
    trim: option.boolean('Remove white space from both ends of each piece.').default(false),
    into: option.string('Write the array to this field and keep the text.').optional().example('tag_list'),
  }),
  create({ field, delimiter, trim, into }, { log }): Transform {
    function convert(value: Value): Cell {
      if (typeof value !== 'string') return undefined;
      const pieces = delimiter === '' ? [value] : piecesOf(value, delimiter);
      return trim ? pieces.map((piece) => piece.trim()) : pieces;
    }
    return reshaper({ type: TYPE, takes: 'text', resultType: PIECES, convert }, [field], into, log);
  },
});

function piecesOf(text: string, delimiter: string): string[] {
  if (text.length <= UNMEASURED_BYTES) return text.split(delimiter);
  const most = Math.floor(memoryLimit() / (HEAP_BYTES.item + HEAP_BYTES.text));
  const pieces = text.split(delimiter, most + 1);
  if (pieces.length > most) throw new MemoryLimitError('the pieces of a text');
  return pieces;
}
