import { type OptionFault, type OptionValues, option } from '@faucet/core';

export const excelReadOptions = {
  sheet: option
    .either(
      'Its name, or its position from 0. If unset, the one sheet that has data.',
      option.string(),
      option.integer('', { minimum: 0 }),
    )
    .optional()
    .example('Orders'),
  has_headers: option
    .boolean('Whether a row names the columns. If not, they are column_0, column_1 and so on.')
    .default(true),
  skip_rows: option
    .integer('Rows to pass over before the header. If unset, those that can only be a title.', { minimum: 0 })
    .optional()
    .example(2),
  skip_footer: option
    .integer(
      'Rows to leave out at the end, not counting empty ones. If unset, those that can only be notes.',
      {
        minimum: 0,
      },
    )
    .optional()
    .example(1),
  merged_cells: option
    .choice('Whether a cell that is merged over several rows belongs to each of them, or to the first.', [
      'repeat',
      'first',
    ])
    .default('repeat'),
  null_values: option
    .list('Text and error cells that mean null.', option.string())
    .default([])
    .example(['#N/A']),
};

export const excelWriteOptions = {
  sheet: option.string("The sheet's name.").default('Sheet1'),
};

export type ExcelReadSettings = OptionValues<typeof excelReadOptions> & { readonly batch_size: number };

export function checkSheetName(name: string): OptionFault[] {
  if (name.length <= 31 && !/[:\\/?*[\]\p{Cc}]|^'|'$/u.test(name)) return [];
  const hint = "It may have 31 characters, none of : \\ / ? * [ ], and no ' at either end.";
  return [{ path: ['sheet'], message: 'is not a name that Excel takes', hint }];
}
