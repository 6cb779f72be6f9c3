import { existsSync } from 'node:fs';
import type { Impact } from '@faucet/alerts/alert.ts';
import { impactOn, outputsOfJob } from '@faucet/alerts/impact.ts';
import { within } from '@faucet/alerts/time-limit.ts';
import type { Environment } from '@faucet/config';
import { asFaucetError, type Configured, counted, FaucetError } from '@faucet/core';
import { type Graph, loadGraph } from '@faucet/graph';
import { isLineageDisabled, type LineageSettings } from '@faucet/lineage';
import type { HttpOptions } from '@faucet/lineage/transports/http-options.ts';
import type { Pipeline, Session } from '../session.ts';

const READ_SECONDS = 10;
/** A key that may write to the lineage server reads nothing there. */
const READ_KEY = 'FAUCET_LINEAGE_READ_KEY';

interface Origin {
  readonly location: string;
  readonly isServer: boolean;
  readonly token?: string;
}

function originsOf({ definition, options }: Configured<unknown>): Origin[] {
  if (definition.type === 'file') return [{ location: (options as { path: string }).path, isServer: false }];
  if (definition.type !== 'http')
    return ((options as { transports?: Configured<unknown>[] }).transports ?? []).flatMap(originsOf);
  const { url, auth } = options as HttpOptions;
  return [{ location: url, isServer: true, token: auth?.config.token }];
}

const unknown = (why: string): FaucetError => new FaucetError('NOT_FOUND', why);

/** Finds what a row's fault leaves stale, in the events of the file or the server that the row reports to. */
export class Downstream {
  readonly #graphs = new Map<string, Promise<Graph>>();
  #hasSkipped = false;
  #pipeline: Promise<Pipeline | undefined> | undefined;

  constructor(
    private readonly load: () => Promise<Pipeline | undefined>,
    private readonly env: Environment,
    private readonly session: Session,
  ) {}

  /** An undefined row stands for them all. It never throws. */
  async of(rows: readonly (string | undefined)[]): Promise<Impact> {
    try {
      this.#pipeline ??= this.load();
      const pipeline = await this.#pipeline;
      if (pipeline === undefined) throw unknown('the config cannot be read');
      if (isLineageDisabled(this.env)) throw unknown('OPENLINEAGE_DISABLED is true');
      const all = [...pipeline.lineageByRow].filter(([id]) => rows.includes(id) || rows.includes(undefined));
      if (all.length === 0) throw unknown('the pipeline sends no lineage events');
      return await this.#impactOf(all.map(([, settings]) => settings));
    } catch (thrown) {
      return { unknown: asFaucetError(thrown).message };
    }
  }

  async #impactOf(all: readonly LineageSettings[]): Promise<Impact> {
    const { secrets } = this.session;
    const origins = all.flatMap(({ transport }) => originsOf(transport));
    const graph = await this.#graphOf([...new Map(origins.map((each) => [each.location, each])).values()]);
    const outputs = all.map(({ namespace, job_name }) =>
      outputsOfJob(graph, { namespace: secrets.masked(namespace), name: secrets.masked(job_name) }),
    );
    const impact = impactOn(graph, outputs.flat());
    if (impact.stale.length === 0) throw unknown('no lineage event says what it writes');
    const silent = outputs.filter((each) => each.length === 0).length;
    const gaps = [
      silent > 0 && `no lineage event has the outputs of ${counted(silent, 'row')}`,
      this.#hasSkipped && 'some lineage events cannot be read',
      all.some(({ mode }) => mode === 'basic') && 'basic lineage does not name datasets as other tools do',
    ];
    return { ...impact, gap: gaps.filter(Boolean).join('; ') || undefined };
  }

  /** A server has the events of other tools too, so a file beside it would give a false all-clear. */
  #graphOf(origins: readonly Origin[]): Promise<Graph> {
    const id = JSON.stringify(origins);
    if (!this.#graphs.has(id)) this.#graphs.set(id, this.#read(origins));
    return this.#graphs.get(id)!;
  }

  async #read(origins: readonly Origin[]): Promise<Graph> {
    const files = origins.filter(({ isServer, location }) => !isServer && existsSync(location));
    const server = origins.find(({ isServer }) => isServer);
    const read = (from: readonly Origin[], apiKey?: string): Promise<Graph> =>
      within(READ_SECONDS, (signal) =>
        loadGraph({ locations: from.map(({ location }) => location), apiKey, signal }, () => {
          this.#hasSkipped = true;
        }),
      );
    if (server === undefined && files.length > 0) return read(files);
    if (server === undefined)
      throw unknown(
        origins.length > 0 ? 'there are no lineage events yet' : 'its lineage events go to no file or server',
      );
    const apiKey = this.env[READ_KEY]?.trim() || server.token;
    this.session.secrets.add(apiKey ?? '');
    return read([server], apiKey).catch((thrown: unknown) => {
      const { code, message } = asFaucetError(thrown);
      const cure = code === 'PERMISSION_DENIED' ? `; set ${READ_KEY} to a key that may read` : '';
      throw unknown(`the lineage server cannot be read: ${message}${cure}`);
    });
  }
}
