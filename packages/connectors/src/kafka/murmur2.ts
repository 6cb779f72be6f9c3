const SEED = 0x9747b28c;
const M = 0x5bd1e995;

/** The partition that Kafka's Java producer gives this key. */
export function partitionOfKey(key: Buffer, partitions: number): number {
  const tail = key.length % 4;
  let hash = SEED ^ key.length;
  for (let at = 0; at < key.length - tail; at += 4) {
    const word = Math.imul(key.readInt32LE(at), M);
    hash = Math.imul(hash, M) ^ Math.imul(word ^ (word >>> 24), M);
  }
  if (tail > 0) hash = Math.imul(hash ^ key.readUIntLE(key.length - tail, tail), M);
  hash = Math.imul(hash ^ (hash >>> 13), M);
  return ((hash ^ (hash >>> 15)) & 0x7fffffff) % partitions;
}
