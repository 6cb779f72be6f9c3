import {
  asFaucetError,
  type ErrorMeaning,
  FaucetError,
  messageOf,
  noteQuotedColumns,
  systemCodeOf,
} from '@faucet/core';

const DOES_NOT_FIT: ErrorMeaning = { code: 'VALUE_REJECTED', problem: 'a value does not fit its column' };
const LOST: ErrorMeaning = {
  code: 'CONNECTION_FAILED',
  problem: 'the connection was lost',
  retryable: true,
  hint: "The server's log may say why.",
};
const TOO_LARGE: ErrorMeaning = { code: 'LIMIT_EXCEEDED', hint: "Raise the server's max_allowed_packet." };

/** By the server's error numbers. */
const MEANINGS: readonly [readonly number[], ErrorMeaning][] = [
  [[1045, 1698], { code: 'PERMISSION_DENIED', hint: 'Check the user and password in connection_url.' }],
  [
    [1044, 1142, 1143, 1227],
    { code: 'PERMISSION_DENIED', hint: 'Grant the right to the user in connection_url.' },
  ],
  [
    [1290, 1792, 1836],
    { code: 'PERMISSION_DENIED', hint: 'A source only reads, and a sink needs a server that takes writes.' },
  ],
  [[1046, 1049], { code: 'NOT_FOUND', hint: 'Check the database name in connection_url.' }],
  [[1146], { code: 'NOT_FOUND', hint: 'Check the name, its case and its database.' }],
  [[1052, 1054, 1059, 1060, 1071, 1117, 1118, 1170, 1305, 1356], { code: 'QUERY_FAILED' }],
  [[1064], { code: 'QUERY_FAILED', problem: 'the SQL has a syntax error' }],
  [[1062, 1586], { code: 'VALUE_REJECTED', problem: 'a unique index already has the value' }],
  [[1048, 1364, 1451, 1452, 3819, 4025], { code: 'VALUE_REJECTED' }],
  [[1264, 1265, 1292, 1366, 1406, 1416, 1526, 1690, 3140, 3157, 3988], DOES_NOT_FIT],
  [[1644], { code: 'VALUE_REJECTED', problem: 'a trigger or function raised an error' }],
  [[1213, 1412], { code: 'QUERY_FAILED', retryable: true }],
  [[1205, 1317, 1969, 3024], { code: 'QUERY_FAILED', retryable: true, kind: 'timeout' }],
  [[1040, 1203], { code: 'CONNECTION_FAILED', retryable: true }],
  [[1053, 1927, 4031], LOST],
  [[1021, 1114], { code: 'DISK_FULL', hint: "Free space on the database server's disk." }],
  [[1153], TOO_LARGE],
];

const UNKNOWN: ErrorMeaning = { code: 'QUERY_FAILED', problem: 'the server raised an error' };

function meaningOf(errno: number): ErrorMeaning {
  return MEANINGS.find(([numbers]) => numbers.includes(errno))?.[1] ?? UNKNOWN;
}

/** Whether a warning says that a value was stored otherwise than it was given. */
export function changedValue(errno: number): boolean {
  return meaningOf(errno) === DOES_NOT_FIT;
}

/** Whether the server refused a table for having no primary key: MariaDB's number, then MySQL's. */
export function requiresPrimaryKey(thrown: unknown): boolean {
  return [1173, 3750].includes(errorNumber(thrown));
}

/** Whether the server does not take LOAD DATA LOCAL, or not from this user or for this table. */
export function refusesLoadData(thrown: unknown): boolean {
  return [1045, 1047, 1148, 1227, 1235, 3948, 4166].includes(errorNumber(thrown));
}

/** The server's number for an error that `mysqlError` has explained, or 0. */
export function errorNumber(thrown: unknown): number {
  return (asFaucetError(thrown).cause as { errno?: number } | undefined)?.errno ?? 0;
}

/** `doing` starts the message. */
export function mysqlError(doing: string, thrown: unknown, isLoading: boolean): FaucetError {
  if (thrown instanceof FaucetError) return thrown;
  const { errno = 0, sqlMessage } = thrown as { errno?: number; sqlMessage?: string };
  if (sqlMessage === undefined) return driverError(doing, thrown);
  const { code, problem, ...details } = meaningOf(errno);
  noteQuotedColumns(thrown as object, columnsQuotedBy(errno, sqlMessage));
  return new FaucetError(
    code === 'VALUE_REJECTED' && !isLoading ? 'QUERY_FAILED' : code,
    `${doing}: ${problem ?? sqlMessage} (error ${errno})`,
    {
      ...details,
      detail: problem && sqlMessage,
      cause: thrown,
    },
  );
}

/** Undefined unless the server's words say which. For a duplicate they name only the index. */
function columnsQuotedBy(errno: number, message: string): string[] | undefined {
  return changedValue(errno) ? /['`]([^'`]*)['`] at row \d+$/.exec(message)?.slice(1) : undefined;
}

function driverError(doing: string, thrown: unknown): FaucetError {
  const code = systemCodeOf(thrown) ?? '';
  if (code === 'PROTOCOL_UNREQUESTED_LOCAL_INFILE' || /result of LOCAL INFILE/.test(messageOf(thrown))) {
    return new FaucetError(
      'PERMISSION_DENIED',
      `${doing}: the server asked for a local file, and was refused`,
      {
        hint: 'faucet never sends one. Check that connection_url names your own server.',
      },
    );
  }
  if (/^(ECONNRESET|EPIPE|PROTOCOL_CONNECTION_LOST)$/.test(code) || /closed state/.test(messageOf(thrown)))
    return new FaucetError(LOST.code, `${doing}: ${LOST.problem}`, { ...LOST, cause: thrown });
  return new FaucetError('CONNECTION_FAILED', `${doing}: ${messageOf(thrown)}`, {
    hint: 'Check the host, port and ssl-mode in connection_url, and that the server is up.',
    retryable: !code.startsWith('HANDSHAKE'),
    cause: thrown,
  });
}
