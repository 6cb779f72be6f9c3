import { setImmediate as nextTurn } from 'node:timers/promises';
import { type Batch, RawCells, type SourceMessage } from '@faucet/core';

type Rows = Extract<SourceMessage, { kind: 'rows' }>;

/** The messages, with the batches that were cut from one chunk of input as one. No cell is copied. */
export async function* withJoinedBatches(
  messages: AsyncIterable<SourceMessage>,
): AsyncGenerator<SourceMessage> {
  const all = joining(messages);
  try {
    for (let next = all.next(); ; ) {
      const { done, value } = await next;
      if (done) return;
      // The next rows are read when the step first waits for its engine. Any other message may last only until then.
      const ahead = value.kind === 'rows' ? nextTurn().then(() => all.next()) : undefined;
      ahead?.catch(() => {});
      yield value;
      next = ahead ?? all.next();
    }
  } finally {
    await all.return(undefined);
  }
}

async function* joining(messages: AsyncIterable<SourceMessage>): AsyncGenerator<SourceMessage> {
  const held: Rows[] = [];
  for await (const message of messages) {
    const [first] = held;
    if (first && !(message.kind === 'rows' && canJoin(first, message))) yield joined(held.splice(0));
    if (message.kind === 'rows' && canJoin(message, message)) held.push(message);
    else yield message;
  }
  if (held.length > 0) yield joined(held);
}

function canJoin({ stream, batch }: Rows, next: Rows): boolean {
  const { columns, places } = next.batch;
  if (stream !== next.stream || places.file !== batch.places.file) return false;
  if (columns.length === 0 || columns.length !== batch.columns.length) return false;
  return batch.columns.every(({ field, cells }, index) => {
    const other = columns[index]!;
    if (field !== other.field || !(cells instanceof RawCells && other.cells instanceof RawCells))
      return false;
    return cells.chunk === other.cells.chunk && cells.encoding === other.cells.encoding;
  });
}

function joined(all: readonly Rows[]): Rows {
  const first = all[0]!;
  if (all.length === 1) return first;
  const rowCount = all.reduce((sum, { batch }) => sum + batch.rowCount, 0);
  function fill<List extends Int32Array | Float64Array>(
    list: List,
    partOf: (batch: Batch) => ArrayLike<number>,
  ): List {
    let at = 0;
    for (const { batch } of all) {
      list.set(partOf(batch), at);
      at += (batch.rowCount * list.length) / rowCount;
    }
    return list;
  }
  const columns = first.batch.columns.map(({ field, cells }, index) => {
    const bounds = fill(
      new Int32Array(2 * rowCount),
      (batch) => (batch.columns[index]!.cells as RawCells).bounds,
    );
    return { field, cells: new RawCells((cells as RawCells).chunk, bounds, (cells as RawCells).encoding) };
  });
  const numbers = fill(new Float64Array(rowCount), ({ places }) => places.numbers);
  return {
    ...first,
    batch: { ...first.batch, columns, rowCount, places: { ...first.batch.places, numbers } },
  };
}
