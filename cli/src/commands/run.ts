import { type RunFlags, runLoaded } from '../run-loaded.ts';
import { load, type Session } from '../session.ts';

export function run(session: Session, path: string | undefined, flags: RunFlags): Promise<number> {
  return runLoaded(
    session,
    flags,
    () => load(path, flags, session),
    async (thrown) => (await import('../failed-load.ts')).reportFailedLoad(session, path, flags, thrown),
  );
}
