import { closeSync, openSync, readSync } from 'node:fs';
import { getBOMEncoding } from '@exodus/bytes/encoding-lite.js';
import { FaucetError, messageOf, quoted, systemCodeOf } from '@faucet/core';

const PART_BYTES = 64 * 1024;

export interface TextFileRules {
  /** What messages call it, such as `config file`. */
  readonly role: string;
  readonly maxBytes: number;
  /** The hint for when it is not there. */
  readonly ifMissing: string;
}

/** Reads UTF-8, or the UTF-16 that a BOM announces. Its errors never quote the contents. */
export function readTextFile(path: string, rules: TextFileRules): string {
  const subject = `the ${rules.role} ${quoted(path)}`;
  try {
    const bytes = readAtMost(path, rules.maxBytes + 1);
    if (bytes.length > rules.maxBytes) {
      throw new FaucetError(
        'LIMIT_EXCEEDED',
        `${subject} is past the limit of ${rules.maxBytes / 2 ** 20} MiB`,
      );
    }
    return new TextDecoder(getBOMEncoding(bytes) ?? 'utf-8', { fatal: true }).decode(bytes);
  } catch (cause) {
    throw cause instanceof FaucetError ? cause : explain(cause, subject, rules);
  }
}

/** A pipe has no size to ask for, and may have no end. */
function readAtMost(path: string, most: number): Buffer {
  const file = openSync(path, 'r');
  try {
    const parts: Buffer[] = [];
    for (let length = 0; length < most; ) {
      const part = Buffer.allocUnsafe(PART_BYTES);
      const count = readSync(file, part);
      if (count === 0) break;
      parts.push(part.subarray(0, count));
      length += count;
    }
    return Buffer.concat(parts);
  } finally {
    closeSync(file);
  }
}

function explain(cause: unknown, subject: string, rules: TextFileRules): FaucetError {
  switch (systemCodeOf(cause)) {
    case 'ENOENT':
    case 'ENOTDIR':
      return new FaucetError('NOT_FOUND', `${subject} does not exist`, { hint: rules.ifMissing, cause });
    case 'EISDIR':
      return new FaucetError('READ_FAILED', `${subject} is a folder`, { hint: 'Name a file in it.', cause });
    case 'EACCES':
      return new FaucetError('PERMISSION_DENIED', `${subject} may not be read by this user`, { cause });
    case 'ERR_ENCODING_INVALID_ENCODED_DATA':
      return new FaucetError('BAD_INPUT', `${subject} is not valid UTF-8`, {
        hint: 'Save it as UTF-8.',
        cause,
      });
    default:
      return new FaucetError('READ_FAILED', `${subject} cannot be read: ${messageOf(cause)}`, { cause });
  }
}
