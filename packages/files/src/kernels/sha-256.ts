import { Kernels } from './instance.ts';
import { BOUNDS_AT, OTHER_CHUNKS_AT, OUT_AT, SHA_AT } from './layout.ts';

export const HEX_DIGEST_BYTES = 64;
/** As many as the kernel has room to write. */
export const MOST_DIGESTS = 128 * 1024;

let constants: Uint32Array | undefined;

/** The standard's: the first 32 bits of the fractions of the cube roots of 64 primes, and of the square roots of 8. */
function shaConstants(): Uint32Array {
  const primes: number[] = [];
  for (let number = 2; primes.length < 64; number++)
    if (primes.every((prime) => number % prime !== 0)) primes.push(number);
  const roots = [...primes.map(Math.cbrt), ...primes.slice(0, 8).map(Math.sqrt)];
  return Uint32Array.from(roots, (root) => (root % 1) * 2 ** 32);
}

/**
 * The SHA-256 of each stretch of at most MOST_TEXT_BYTES, in hex, end to end. For short texts this is several times as
 * fast as Node's, whose cost is in the call. The result holds until a kernel is next used.
 */
export function hexDigests(texts: Uint8Array, bounds: Int32Array): Buffer {
  const { bytes, ints, call } = Kernels.get();
  constants ??= shaConstants();
  ints.set(constants, SHA_AT / 4);
  ints.set(bounds, BOUNDS_AT / 4);
  bytes.set(texts, OTHER_CHUNKS_AT);
  call.digestTexts(bounds.length / 2);
  return bytes.subarray(OUT_AT, OUT_AT + (HEX_DIGEST_BYTES * bounds.length) / 2);
}
