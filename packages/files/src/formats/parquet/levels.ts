/** How many entries have a value, given the definition level that those have. */
export function countDefined(levels: Uint8Array, defined: number): number {
  if (defined === 1 && !levels.includes(0)) return levels.length;
  let count = 0;
  // With no branch, since nulls come at random.
  for (let entry = 0; entry < levels.length; entry++) count += (defined - 1 - levels[entry]!) >>> 31;
  return count;
}
