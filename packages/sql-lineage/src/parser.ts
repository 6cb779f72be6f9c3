import { setFlagsFromString } from 'node:v8';
import { messageOf } from '@faucet/core';
import type { ParseResult, SelectStmt, SqlError } from 'libpg-query';
import { Unresolved } from './unresolved.ts';

type Parser = typeof import('./libpg-query.ts');

// The grammar is one huge WASM function. Left alone, V8 optimises it after the first parse, which takes
// 50 MiB and most of a second of CPU and saves nothing. The flags are global, so they are put back.
const BASELINE_COMPILER_ONLY = '--no-wasm-dynamic-tiering --no-wasm-tier-up';
const USUAL_COMPILERS = '--wasm-dynamic-tiering --wasm-tier-up';

let loading: Promise<Parser> | undefined;

async function loadParser(): Promise<Parser> {
  setFlagsFromString(BASELINE_COMPILER_ONLY);
  try {
    const parser = await import('./libpg-query.ts');
    await parser.loadModule();
    return parser;
  } finally {
    setFlagsFromString(USUAL_COMPILERS);
  }
}

function parseWith(parser: Parser, sql: string): ParseResult {
  // V8 compiles each function at its first call, so the flags matter here too.
  setFlagsFromString(BASELINE_COMPILER_ONLY);
  try {
    return parser.parseSync(sql);
  } catch (thrown) {
    // The parser's message quotes the query.
    const fault = new Unresolved('its syntax is not understood', 'NOT_SUPPORTED', messageOf(thrown));
    const position = (thrown as SqlError).sqlDetails?.cursorPosition;
    if (position) fault.location = Buffer.byteLength([...sql].slice(0, position).join(''));
    throw fault;
  } finally {
    setFlagsFromString(USUAL_COMPILERS);
  }
}

export async function parseSelect(sql: string): Promise<SelectStmt> {
  loading ??= loadParser();
  const [first, ...others] = parseWith(await loading, sql).stmts ?? [];
  if (first?.stmt === undefined || others.length > 0 || !('SelectStmt' in first.stmt)) {
    throw new Unresolved('it is not a single SELECT statement');
  }
  return first.stmt.SelectStmt;
}
