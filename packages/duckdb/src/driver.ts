import type * as Api from '@duckdb/node-api';
import type * as Bindings from '@duckdb/node-bindings';
import { FaucetError, messageOf } from '@faucet/core';

export interface Driver {
  readonly api: typeof Api;
  /** DuckDB's C interface, which reaches the memory of a vector. */
  readonly bindings: typeof Bindings;
}

/** DuckDB takes 100 MB and a third of a second to load, so nothing imports it before this is called. */
export async function loadDriver(): Promise<Driver> {
  try {
    const api = await import('@duckdb/node-api');
    const { default: bindings } = await import('@duckdb/node-bindings');
    return { api, bindings };
  } catch (cause) {
    throw new FaucetError('NOT_SUPPORTED', `cannot load DuckDB for ${process.platform}-${process.arch}`, {
      detail: messageOf(cause).split('\n', 1)[0],
      hint: 'Install faucet again on this machine, without --omit=optional. DuckDB is built for Linux, macOS and Windows, on x64 and arm64.',
      cause,
    });
  }
}
