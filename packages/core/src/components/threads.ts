// What passes between a run and its worker threads. All of it is plain data, since a thread gets a copy.

/** Says how to make a scanner, a transform or an encoder again in another thread. */
export interface Recipe {
  readonly type: string;
  readonly options: unknown;
}

/** What a lane does to its rows, when a worker thread can do the same. */
export interface LaneRecipe {
  readonly transforms: readonly Recipe[];
  readonly encoder: Recipe;
}

/** The worker threads of one process, which all its runs share. */
export interface Threads {
  /** Whether it pays to hand over ranges whose cells are only copied or looked at. */
  readonly takesLightWork: boolean;
  /** How much of a file one thread takes at a time. */
  readonly rangeBytes: number;
  /**
   * Lends the threads that are idle, each set to this job. It gives none until the files that were offered, of which this
   * one has `fileBytes`, are worth starting a thread for.
   */
  lend(job: unknown, fileBytes: number): readonly LentThread[];
}

export interface LentThread {
  /**
   * Undefined if the thread could not do the range, which the caller then does itself. Parts that are not in shared memory
   * are given away. `room` is shared memory for the output.
   */
  run(parts: readonly Uint8Array[], room?: Uint8Array): Promise<unknown>;
  giveBack(): void;
}
