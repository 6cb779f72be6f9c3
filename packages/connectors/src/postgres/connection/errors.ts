import {
  type ErrorMeaning,
  FaucetError,
  messageOf,
  noteQuotedColumns,
  publicUrl,
  systemCodeOf,
} from '@faucet/core';

import { DatabaseError } from 'pg';

interface Meaning extends ErrorMeaning {
  /** A hint that makes sense only to a sink. */
  readonly loadHint?: string;
}

/** By SQLSTATE, or by its first two characters. */
const MEANINGS: Record<string, Meaning> = {
  '08': { code: 'CONNECTION_FAILED', retryable: true },
  '0A': { code: 'QUERY_FAILED' },
  '22': { code: 'VALUE_REJECTED', problem: 'a value does not fit its type' },
  '22007': { code: 'VALUE_REJECTED', problem: 'a value does not fit its type', kind: 'type_mismatch' },
  '22P02': {
    code: 'VALUE_REJECTED',
    loadHint:
      "For a CSV file, null_values says which cells are null, and the cast transform reads other spellings. If the value is right, change the column's type.",
    problem: 'a value does not fit its type',
    kind: 'type_mismatch',
  },
  '23': { code: 'VALUE_REJECTED' },
  '25006': {
    code: 'PERMISSION_DENIED',
    hint: 'A source only reads, and a sink needs a server that takes writes.',
  },
  '28': { code: 'PERMISSION_DENIED', hint: 'Check the user and password in connection_url.' },
  '3D': { code: 'NOT_FOUND', hint: 'Check the database name in connection_url.' },
  '3F': { code: 'NOT_FOUND', hint: 'Create the schema, or name another.' },
  '40': { code: 'QUERY_FAILED', retryable: true },
  '42': { code: 'QUERY_FAILED' },
  '42501': { code: 'PERMISSION_DENIED', hint: 'Grant the right to the user in connection_url.' },
  '42601': { code: 'QUERY_FAILED', problem: 'the SQL has a syntax error' },
  '428C9': {
    code: 'WRITE_FAILED',
    hint: 'Put that column in key, or leave its field out with the drop transform.',
  },
  '42P01': { code: 'NOT_FOUND', hint: 'Check the name, its case and its schema.' },
  '53': { code: 'QUERY_FAILED', retryable: true },
  '53100': { code: 'DISK_FULL', hint: "Free space on the database server's disk." },
  '53300': { code: 'CONNECTION_FAILED', retryable: true },
  '54': { code: 'LIMIT_EXCEEDED' },
  '55': { code: 'QUERY_FAILED' },
  '55P03': { code: 'QUERY_FAILED', retryable: true, kind: 'timeout' },
  '57': { code: 'CONNECTION_FAILED', retryable: true, hint: "The server's log may say why." },
  P0001: { code: 'VALUE_REJECTED', problem: 'a trigger or function raised an error' },
  '57014': {
    code: 'QUERY_FAILED',
    retryable: true,
    kind: 'timeout',
    hint: 'The server cancelled it: see its statement_timeout.',
  },
};

const UNKNOWN: Meaning = { code: 'QUERY_FAILED', problem: 'the server raised an error' };

export function serverErrorOf(thrown: unknown): DatabaseError | undefined {
  const cause = thrown instanceof FaucetError ? thrown.cause : thrown;
  return cause instanceof DatabaseError ? cause : undefined;
}

/** Whether the server, or PgBouncer, may have refused only for the connection's encryption or lack of it. */
export function isRefusedEncryption(thrown: unknown): boolean {
  return thrown instanceof DatabaseError && /pg_hba\.conf|^SSL required/.test(thrown.message);
}

/** For what `connectTo` throws, which does not say where it was connecting. */
export function connectingError(url: string, thrown: unknown): FaucetError {
  const doing = `cannot connect to ${publicUrl(url)}`;
  return thrown instanceof FaucetError
    ? new FaucetError(thrown.code, `${doing}: ${thrown.message}`, thrown)
    : postgresError(doing, thrown);
}

/** For the errors whose SQLSTATE is too broad. */
function meaningByMessage(thrown: DatabaseError): Meaning | undefined {
  if (thrown.code === '08P01' && thrown.message.includes('authentication failed')) return MEANINGS['28'];
  if (thrown.code === '28000' && isRefusedEncryption(thrown))
    return {
      code: 'PERMISSION_DENIED',
      hint: "The server's pg_hba.conf must allow this machine, user and database with this sslmode.",
    };
  if (thrown.code === '28000' && thrown.message.includes('certificate'))
    return {
      code: 'PERMISSION_DENIED',
      hint: "Check sslcert and sslkey, and that the certificate is the user's.",
    };
  if (thrown.code === '08P01' && thrown.message.includes('statement pooling'))
    return {
      code: 'NOT_SUPPORTED',
      hint: "faucet works in transactions. Set the pooler's pool_mode to transaction or session.",
    };
  if (thrown.code === '08P01' && thrown.message.includes('unsupported startup parameter'))
    return {
      code: 'NOT_SUPPORTED',
      hint: 'The pooler does not pass it on. Remove it from the URL and PGOPTIONS, and use ALTER ROLE to set it.',
    };
  return undefined;
}

/** `doing` starts the message, as in "cannot read from Postgres". */
export function postgresError(doing: string, thrown: unknown, isLoading = false): FaucetError {
  if (thrown instanceof FaucetError) return thrown;
  if (!(thrown instanceof DatabaseError)) return connectionError(doing, thrown);
  const state = thrown.code ?? '';
  const { code, retryable, kind, hint, loadHint, ...meaning } =
    meaningByMessage(thrown) ?? MEANINGS[state] ?? MEANINGS[state.slice(0, 2)] ?? UNKNOWN;
  // RAISE can give any SQLSTATE a message of the user's own.
  const problem = thrown.routine === 'exec_stmt_raise' ? UNKNOWN.problem : meaning.problem;
  // The server's own hint is safe to pass on where its message is.
  const withheld = problem === undefined ? [thrown.detail] : [thrown.message, thrown.detail, thrown.hint];
  noteQuotedColumns(thrown, columnsQuotedBy(thrown));
  return new FaucetError(code, `${doing}: ${problem ?? thrown.message} (SQLSTATE ${state})`, {
    detail: withheld.filter(Boolean).join('. ') || undefined,
    hint: (problem === undefined ? thrown.hint : undefined) ?? (isLoading ? loadHint : undefined) ?? hint,
    retryable,
    kind,
    cause: thrown,
  });
}

/** Undefined unless the server's words say which. In another language than English they never do. */
function columnsQuotedBy({ code = '', routine, detail, where }: DatabaseError): string[] | undefined {
  if (routine === 'exec_stmt_raise') return undefined;
  if (code === '42601') return [];
  const key = code.startsWith('23') ? /^Key \(([^()]*)\)=/.exec(detail ?? '') : null;
  if (key !== null) return key[1]!.split(', ').map((name) => name.replace(/^"(.*)"$/, '$1'));
  const cell = code.startsWith('22') ? /^COPY [^,]*, line \d+, column ([^:]*): "/.exec(where ?? '') : null;
  return cell?.slice(1);
}

function connectionError(doing: string, thrown: unknown): FaucetError {
  const message = messageOf(thrown);
  if (message.startsWith('Unknown authenticationOk message type')) {
    return new FaucetError(
      'NOT_SUPPORTED',
      `${doing}: the server wants a Kerberos login, by GSSAPI or SSPI`,
      {
        hint: "Allow a password or a client certificate for this user in the server's pg_hba.conf.",
        cause: thrown,
      },
    );
  }
  const wasLost =
    /^(ECONNRESET|EPIPE)$/.test(systemCodeOf(thrown) ?? '') || /terminated|not queryable/.test(message);
  return new FaucetError('CONNECTION_FAILED', `${doing}: ${wasLost ? 'the connection was lost' : message}`, {
    hint: wasLost
      ? "The server's log may say why."
      : 'Check the host, port and sslmode in connection_url, and that the server is up.',
    retryable: true,
    cause: thrown,
  });
}
