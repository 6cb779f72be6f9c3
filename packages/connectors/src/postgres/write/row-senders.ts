import { asFaucetError, type FaucetError, type RowPlaces } from '@faucet/core';
import { COPY_NULL, unescapeCopyText } from '@faucet/files/bytes/copy-text.ts';
import { refusalOfRow } from '@faucet/tables/write/fit-values.ts';
import { type CopyStreamQuery, from as copyFrom } from 'pg-copy-streams';
import { HEADER, TRAILER } from '../binary/cells.ts';
import { serverErrorOf } from '../connection/errors.ts';
import { nameList, type Session } from '../connection/session.ts';

/** More than the sockets between us and the server hold, so a refused row is still remembered. */
const REMEMBERED_BYTES = 16 * 1024 * 1024;
/** `COPY t, line 3, column c: "..."`, in whatever language the server speaks. */
const COPY_CONTEXT = /^COPY .*?, \S+ (\d+)(?:, \S+ (.*))?/m;

interface SentBatch {
  readonly firstLine: number;
  readonly byteCount: number;
  readonly places: () => RowPlaces;
}

/** One COPY statement, kept open for as long as the columns stay the same. */
class OpenCopy {
  readonly #stream: CopyStreamQuery;
  readonly #sent: SentBatch[] = [];
  #rememberedBytes = 0;
  #nextLine = 1;
  #failure: FaucetError | undefined;
  #failWaiter: ((error: FaucetError) => void) | undefined;

  constructor(
    private readonly session: Session,
    readonly statement: string,
    private readonly columns: readonly string[],
    private readonly isBinary: boolean,
  ) {
    this.#stream = session.client.query(copyFrom(statement));
    this.#stream.on('error', (thrown) => {
      this.#failure ??= this.#explain(thrown);
      this.#failWaiter?.(this.#failure);
    });
    if (isBinary) this.#stream.write(HEADER);
  }

  async write(rows: Buffer, places: RowPlaces): Promise<void> {
    this.#sent.push({ firstLine: this.#nextLine, byteCount: rows.length, places: packPlaces(places) });
    this.#nextLine += places.numbers.length;
    this.#rememberedBytes += rows.length;
    while (this.#rememberedBytes - this.#sent[0]!.byteCount > REMEMBERED_BYTES)
      this.#rememberedBytes -= this.#sent.shift()!.byteCount;
    await this.#step((done) => this.#stream.write(rows, done));
    // The stream calls back while the socket may still hold the bytes, which the caller will overwrite.
    const socket = this.session.client.connection.stream;
    if (socket.writableLength > 0) await this.#step((done) => socket.write('', done));
  }

  async end(): Promise<void> {
    if (this.isBinary) await this.#step((done) => this.#stream.write(TRAILER, done));
    await this.#step((done) => this.#stream.end(done));
  }

  // After a server error the stream never calls back, and throws if it is touched.
  #step(act: (done: () => void) => void): Promise<void> {
    return new Promise((resolve, reject) => {
      if (this.#failure !== undefined) throw this.#failure;
      this.#failWaiter = reject;
      act(() => resolve());
    });
  }

  #explain(thrown: unknown): FaucetError {
    const error = this.session.explain(thrown);
    const server = serverErrorOf(error);
    const context = error.retryable ? null : COPY_CONTEXT.exec(server?.where ?? '');
    const line = Number(context?.[1]);
    const batch = this.#sent.findLast(({ firstLine }) => firstLine <= line);
    if (batch === undefined) return error;
    const column =
      server?.column ?? this.columns.find((name) => `${context?.[2] ?? ''}:`.startsWith(`${name}:`));
    return refusalOfRow(error, batch.places(), line - batch.firstLine, column);
  }
}

export function copySender(session: Session, quotedTable: string): RowSender {
  let copy: OpenCopy | undefined;

  async function finish(): Promise<void> {
    const ending = copy;
    copy = undefined;
    await ending?.end();
  }

  return {
    finish,
    async load(columns: readonly string[], rows: Buffer, places: RowPlaces, isBinary = false): Promise<void> {
      const statement = `copy ${quotedTable} (${nameList(columns)}) from stdin${isBinary ? ' (format binary)' : ''}`;
      if (copy?.statement !== statement) await finish();
      copy ??= new OpenCopy(session, statement, columns, isBinary);
      await copy.write(rows, places);
    },
  };
}

/** Sends rows of COPY text to a table. */
export interface RowSender {
  /** Resolves once `rows` may be overwritten. Only COPY takes binary rows. */
  load(columns: readonly string[], rows: Buffer, places: RowPlaces, isBinary?: boolean): Promise<void>;
  /** Waits until the server has taken or refused all that was sent. Loading may go on afterwards. */
  finish(): Promise<void>;
}

const MOST_PARAMETERS = 65_535;

type Row = (string | null)[];

/** Multi-row INSERTs, for what COPY cannot load: views, and tables with rules or row-level security. */
export function insertSender(session: Session, quotedTable: string): RowSender {
  function insert(columns: readonly string[], rows: readonly Row[]): Promise<unknown> {
    const tuples = rows.map(
      (row, index) => `(${row.map((_, cell) => `$${index * row.length + cell + 1}`).join(',')})`,
    );
    const into = `${quotedTable} (${nameList(columns)})`;
    return session.query(
      `insert into ${into} overriding system value values ${tuples.join(',')}`,
      rows.flat(),
    );
  }

  /** The server does not say which row of a statement it refused, so they are tried one at a time. */
  async function blameRow(
    columns: readonly string[],
    rows: readonly Row[],
    places: RowPlaces,
    first: number,
  ): Promise<void> {
    await session.query('rollback to savepoint faucet_rows');
    for (const [index, row] of rows.entries()) {
      await insert(columns, [row]).catch((thrown: unknown) => {
        const server = serverErrorOf(thrown);
        const column = server?.column ?? columns[Number(/\$(\d+)/.exec(server?.where ?? '')?.[1]) - 1];
        throw refusalOfRow(asFaucetError(thrown), places, first + index, column);
      });
    }
  }

  return {
    finish: async () => {},
    async load(columns: readonly string[], text: Buffer, places: RowPlaces): Promise<void> {
      const lines = text.toString('utf8', 0, text.length - 1).split('\n');
      const rows = lines.map((line) =>
        line.split('\t').map((cell) => (cell === COPY_NULL ? null : unescapeCopyText(cell))),
      );
      const rowsPerStatement = Math.floor(MOST_PARAMETERS / columns.length);
      for (let first = 0; first < rows.length; first += rowsPerStatement) {
        const some = rows.slice(first, first + rowsPerStatement);
        await session.query('savepoint faucet_rows');
        await insert(columns, some).catch(async (thrown: unknown) => {
          if (asFaucetError(thrown).code === 'VALUE_REJECTED') await blameRow(columns, some, places, first);
          throw thrown;
        });
        await session.query('release savepoint faucet_rows');
      }
    },
  };
}

/**
 * Keeps places in little memory, and gives the function that restores them. Whole lists of numbers that outlive their
 * batch make V8 double its young generation again and again.
 */
export function packPlaces({ numbers, serials, ...rest }: RowPlaces): () => RowPlaces {
  const restoreNumbers = packNumbers(numbers);
  const restoreSerials = serials && packNumbers(serials);
  return () => ({ ...rest, numbers: restoreNumbers(), serials: restoreSerials?.() });
}

/** Only those are kept that are not one more than the number before. */
function packNumbers(numbers: ArrayLike<number>): () => number[] {
  const { length } = numbers;
  const jumps = new Map<number, number>();
  for (let row = 0; row < length; row++)
    if (row === 0 || numbers[row] !== numbers[row - 1]! + 1) jumps.set(row, numbers[row]!);
  return () => {
    let last = 0;
    return Array.from({ length }, (_, row) => (last = jumps.get(row) ?? last + 1));
  };
}
