import { createRequire } from 'node:module';
import type * as Api from '@duckdb/node-api';
import type * as Bindings from '@duckdb/node-bindings';
import { FaucetError, messageOf } from '@faucet/core';

export interface Driver {
  readonly api: typeof Api;
  /** DuckDB's C interface, which reaches the memory of a vector. */
  readonly bindings: typeof Bindings;
}

/** DuckDB takes 100 MB and a third of a second to load, so nothing imports it before this is called. */
export function loadDriver(): Driver {
  try {
    // An import would first parse each of the driver's hundred files for its exports.
    const load = createRequire(import.meta.url);
    return { api: load('@duckdb/node-api'), bindings: load('@duckdb/node-bindings') };
  } catch (cause) {
    throw new FaucetError('NOT_SUPPORTED', `cannot load DuckDB for ${process.platform}-${process.arch}`, {
      detail: messageOf(cause).split('\n', 1)[0],
      hint: 'Install faucet again on this machine, without --omit=optional. DuckDB is built for Linux, macOS and Windows, on x64 and arm64.',
      cause,
    });
  }
}
