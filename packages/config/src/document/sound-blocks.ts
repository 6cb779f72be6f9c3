import { ConfigError } from './faults.ts';
import type { Node } from './nodes.ts';

/** Before each key of the top level, and each stray line there, such as the mark of a merge conflict. */
const BLOCK_START = /^(?=[^\s#\]}-])/m;
/** Each block costs a parse of those before it, and a config has fewer keys than this. */
const MOST_BLOCKS = 40;

/** A YAML file without the top-level blocks that do not parse. A block may use the anchors of earlier ones. */
export function soundBlocksOf(text: string, parse: (text: string) => Node): Node {
  const tried = (part: string): Node | undefined => {
    try {
      return parse(part);
    } catch (thrown) {
      if (thrown instanceof ConfigError) return undefined;
      throw thrown;
    }
  };
  const whole = tried(text);
  if (whole !== undefined) return whole;
  let kept = '';
  for (const block of text.split(BLOCK_START, MOST_BLOCKS)) if (tried(kept + block)) kept += block;
  return parse(kept);
}
