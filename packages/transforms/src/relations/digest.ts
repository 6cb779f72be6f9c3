import { createHash } from 'node:crypto';
import { stringifyJson, type Value } from '@faucet/core';

/** A digest of rows in any order, since a database may give the same rows in another. */
export class RowsDigest {
  #sum = 0n;

  add(row: Value): void {
    this.#sum += BigInt(`0x${createHash('sha256').update(stringifyJson(row)).digest('hex')}`);
  }

  get text(): string {
    return this.#sum.toString(16);
  }
}
