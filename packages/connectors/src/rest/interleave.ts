/**
 * The items of all the streams as they come, with at most `width` streams begun and not ended. Each stream works on
 * its next item while the last is being used. Whoever stops early must abort the streams' work itself.
 */
export async function* interleave<Item>(
  streams: readonly AsyncIterator<Item>[],
  width: number,
): AsyncGenerator<Item> {
  type Arrival = { readonly stream: AsyncIterator<Item>; readonly result: Promise<IteratorResult<Item>> };
  // Promise.race would keep every item alive for as long as the slowest stream waits.
  const arrivals: Arrival[] = [];
  let wake = (): void => {};
  const ask = (stream: AsyncIterator<Item>): void => {
    const result = stream.next();
    const arrive = (): void => {
      arrivals.push({ stream, result });
      wake();
    };
    result.then(arrive, arrive);
  };
  let begun = Math.min(width, streams.length);
  streams.slice(0, begun).forEach(ask);
  for (let ended = 0; ended < streams.length; ) {
    if (arrivals.length === 0) {
      await new Promise<void>((resolve) => {
        wake = resolve;
      });
    }
    const { stream, result } = arrivals.shift()!;
    const { done, value } = await result;
    if (done) {
      ended++;
      if (begun < streams.length) ask(streams[begun++]!);
    } else {
      ask(stream);
      yield value;
    }
  }
}
