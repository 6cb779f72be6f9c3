import { isKeyed, type WriteMode } from '@faucet/core';
import { childOf, type Node, PARTITION_ID, stringOf } from './document/nodes.ts';

/** A comparison with a token, which stands between two § (\xa7). One with a sum after it may be making up for its operator. */
const LOWER = /(?<![<-])(>=?|\bbetween)\s*'?\xa7start(?:_date|_unix)?\xa7(?!'?\s*[-+*/:|])/gi;
const UPPER = /(<=?|(?<=\bbetween\s+\S+\s+)and)\s*'?\xa7end(?:_date|_unix)?\xa7(?!'?\s*[-+*/:|])/gi;

interface EdgeFault {
  readonly message: string;
  readonly hint: string;
}

/** Whether a source's query plainly misses the rows at which its partitions meet, or reads them twice. */
export function edgeFault(block: Node, source: Node, sink: Node): EdgeFault | undefined {
  const query = childOf(childOf(source, 'config'), 'query');
  if (query?.kind !== 'scalar') return undefined;
  const text = (query.parts ?? [])
    .map(({ parent, text }) => (parent?.rowId === PARTITION_ID ? `§${parent.path}§` : text))
    .join('');
  const operators = [LOWER, UPPER].map((edge) => Array.from(text.matchAll(edge), ([, operator]) => operator));
  if (operators.some((found) => found.length !== 1)) return undefined;
  const takenEdges = operators.flat().filter((operator) => operator !== '<' && operator !== '>').length;
  const bounds =
    stringOf(childOf(block, 'kind')) === 'timestamp' ? 'half_open' : stringOf(childOf(block, 'bounds'));
  const misses = 'has a query that misses the rows at the edges of its partitions';
  if (bounds === 'inclusive' && takenEdges < 2)
    return {
      message: misses,
      hint: 'With bounds: inclusive, write: between ${partition.start} and ${partition.end}.',
    };
  if (bounds !== 'half_open') return undefined;
  const hint = 'A partition ends where the next starts. Compare its start with >= and its end with <.';
  if (takenEdges === 0) return { message: misses, hint };
  const writeMode = stringOf(childOf(childOf(sink, 'config'), 'write_mode')) as WriteMode | undefined;
  return takenEdges === 2 && !isKeyed(writeMode)
    ? { message: 'has a query that reads the rows at the edges of its partitions twice', hint }
    : undefined;
}
