import { type ErrorCode, FaucetError, messageOf, systemCodeOf } from '@faucet/core';

interface Explanation {
  readonly code?: ErrorCode;
  readonly problem: string;
  readonly hint?: string;
}

const NO_SPACE =
  'Free some space and run again. A new file needs room beside the old one until it is complete.';
const NOT_COMPRESSED = 'Fetch the file again, or set compression: none if it is not compressed.';

const EXPLANATIONS: Record<string, Explanation> = {
  ENOENT: {
    code: 'NOT_FOUND',
    problem: 'there is no such file',
    hint: 'A relative path starts at the current folder; ${config.dir} is the folder of the config.',
  },
  ENOTDIR: { code: 'NOT_FOUND', problem: 'a part of the path is not a folder' },
  EEXIST: { problem: 'a part of the path is not a folder' },
  EISDIR: { problem: 'it is a folder', hint: 'Name a file in it.' },
  EACCES: { code: 'PERMISSION_DENIED', problem: 'permission denied' },
  EPERM: { code: 'PERMISSION_DENIED', problem: 'permission denied' },
  EROFS: { code: 'PERMISSION_DENIED', problem: 'the file system is read-only' },
  ENOSPC: { code: 'DISK_FULL', problem: 'the disk is full', hint: NO_SPACE },
  EDQUOT: { code: 'DISK_FULL', problem: 'the disk quota is used up', hint: NO_SPACE },
  EFBIG: { code: 'DISK_FULL', problem: 'the file is over the size that the system allows' },
  EPIPE: {
    problem: 'its reader stopped before the last row',
    hint: 'Check why the program that reads it ended.',
  },
  Z_DATA_ERROR: { code: 'BAD_INPUT', problem: 'it is not valid gzip', hint: NOT_COMPRESSED },
  Z_BUF_ERROR: { code: 'BAD_INPUT', problem: 'the gzip data is cut short', hint: NOT_COMPRESSED },
  ZSTD_DATA_ERROR: { code: 'BAD_INPUT', problem: 'it is not valid zstd', hint: NOT_COMPRESSED },
  ZSTD_BUF_ERROR: { code: 'BAD_INPUT', problem: 'the zstd data is cut short', hint: NOT_COMPRESSED },
};

export function fileError(action: 'read' | 'write', path: string, thrown: unknown): FaucetError {
  if (thrown instanceof FaucetError) return thrown;
  const { code, problem, hint } = EXPLANATIONS[systemCodeOf(thrown) ?? ''] ?? { problem: messageOf(thrown) };
  const fallback = action === 'read' ? 'READ_FAILED' : 'WRITE_FAILED';
  return new FaucetError(code ?? fallback, `cannot ${action} ${path}: ${problem}`, { hint, cause: thrown });
}

/** For `.catch`: throws the fault as a `fileError`. */
export function failing(action: 'read' | 'write', path: string): (thrown: unknown) => never {
  return (thrown) => {
    throw fileError(action, path, thrown);
  };
}

/** For `.catch`: a missing file gives undefined, and any other fault stays one. */
export function unlessMissing(thrown: unknown): undefined {
  if (systemCodeOf(thrown) === 'ENOENT') return undefined;
  throw thrown;
}

export function badLine(file: string, line: number, problem: string, hint?: string): FaucetError {
  return new FaucetError('BAD_INPUT', `${file} line ${line}: ${problem}`, { hint });
}

export function badFile(name: string, problem: string, hint?: string): FaucetError {
  return new FaucetError('BAD_INPUT', `cannot read ${name}: ${problem}`, { hint });
}

/** For whatever a decoder throws at bytes that make no sense. */
export function damaged(name: string, part: string, thrown: unknown): FaucetError {
  if (thrown instanceof FaucetError) return thrown;
  return new FaucetError('BAD_INPUT', `cannot read ${name}: ${part} is damaged`, {
    detail: messageOf(thrown),
    hint: 'Fetch or write the file again.',
    cause: thrown,
  });
}
