// Lineage asks the catalog about each table of a mirror in turn, and connecting costs more than the question does.
import { Session } from '../connection/session.ts';

/** A look-up that begins so soon after another is one of a series, and its connection waits as long for the next. */
const SERIES_GAP_MS = 100;

export interface CatalogAccess {
  readonly connection_url: string;
  readonly max_connections: number;
}

interface Series {
  endedAt: number;
  readonly idle: Map<Session, NodeJS.Timeout>;
}

const seriesByUrl = new Map<string, Series>();

/** Undefined if none is idle, or the server has ended it. */
async function resume({ idle }: Series, signal: AbortSignal): Promise<Session | undefined> {
  const [[session, timer] = []] = idle;
  if (session === undefined) return undefined;
  idle.delete(session);
  clearTimeout(timer);
  return session.beginAgain(signal).then(
    () => session,
    () => session.close().then(() => undefined),
  );
}

/** Does some work in a transaction that only reads. */
export async function inCatalogSession<Result>(
  { connection_url: url, max_connections }: CatalogAccess,
  signal: AbortSignal,
  work: (session: Session) => Promise<Result>,
): Promise<Result> {
  const series = seriesByUrl.get(url) ?? { endedAt: -Infinity, idle: new Map() };
  seriesByUrl.set(url, series);
  const keeps = max_connections > 1 && performance.now() - series.endedAt < SERIES_GAP_MS;
  const session =
    (await resume(series, signal)) ??
    (await Session.open(url, 'read only', 'cannot read the Postgres catalog', signal));
  try {
    return await work(session);
  } finally {
    if (keeps && (await session.rollBack())) {
      session.ignoreSignal();
      const close = (): void => void (series.idle.delete(session) && session.close());
      series.idle.set(session, setTimeout(close, SERIES_GAP_MS));
    } else await session.close();
    series.endedAt = performance.now();
  }
}
