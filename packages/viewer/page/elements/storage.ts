/** A browser may refuse a page its storage. What would be kept there then lasts until a reload. */
export function withStorage<Result>(use: () => Result): Result | undefined {
  try {
    return use();
  } catch (thrown) {
    if (!(thrown instanceof DOMException)) throw thrown;
    return undefined;
  }
}
