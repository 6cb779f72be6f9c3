import { type Batch, type JsonRecords, type Naming, RecordBatch } from '@faucet/core';

/**
 * A step's result as JSON records. `about` has the namings from before the step, which adds `namingCount` more. Those
 * and the columns are the ones of `makeWhole`, which is called only if someone reads them.
 */
export function lazyResult(
  about: Omit<Batch, 'columns'>,
  records: JsonRecords,
  namingCount: number,
  makeWhole: () => Batch,
  fromOf?: Naming['fromOf'],
): Batch {
  let whole: Batch | undefined;
  const wholeResult = (): Batch => (whole ??= makeWhole());
  let { namings } = about;
  for (let count = 0; count < namingCount; count++) {
    const index = namings?.length ?? 0;
    namings = [...(namings ?? []), new LazyNaming(() => wholeResult().namings![index]!, fromOf)];
  }
  return RecordBatch.of({ ...about, namings }, records, () => wholeResult().columns);
}

/** Only a masking step reads a naming. */
class LazyNaming implements Naming {
  /** Each naming's own, so that a copy by `...` has them. */
  static readonly #lazyParts: PropertyDescriptorMap = Object.fromEntries(
    (['fields', 'places', 'renames', 'lookalikes', 'innerKeys'] as const).map((part) => [
      part,
      {
        enumerable: true,
        get(this: LazyNaming): unknown {
          return this.#whole()[part];
        },
      },
    ]),
  );

  declare readonly fields: Naming['fields'];
  readonly #whole: () => Naming;

  constructor(
    whole: () => Naming,
    readonly fromOf: Naming['fromOf'],
  ) {
    this.#whole = whole;
    Object.defineProperties(this, LazyNaming.#lazyParts);
  }
}
