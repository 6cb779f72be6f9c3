// What the tests of the lineage page look at and do, whether it is a file or served.

import { expect } from 'vitest';
import { event, lineage, table } from '../../packages/graph/test/support.ts';

export const box = (page, label) => page.getByRole('group', { name: label, exact: true });
export const row = (page, dataset, column) =>
  box(page, `Dataset ${dataset}`).locator('.row', { has: page.getByText(column, { exact: true }) });
export const heading = (page) => page.locator('h2').textContent();
export const section = (page, name) => page.getByRole('region', { name, exact: true }).innerText();
/** A section's entries, each on one line, with all its pages shown. */
export async function entries(page, name) {
  const region = page.getByRole('region', { name, exact: true });
  for (const more of await region.getByRole('button', { name: /^Show \d+ more$/ }).all()) await more.click();
  return (await region.getByRole('listitem').allInnerTexts()).map((text) => text.replace(/\s+/g, ' ').trim());
}
export const labelsOf = (page, selector) =>
  page.$$eval(selector, (boxes) => boxes.map((each) => each.ariaLabel.replace('Dataset ', '')).sort());
/** The texts that do not fit their elements. */
export const cutOff = (page, selector) =>
  page.$$eval(selector, (all) =>
    all
      .filter((each) => each.scrollWidth > each.clientWidth || each.scrollHeight > each.clientHeight + 1)
      .map((each) => each.textContent),
  );
export const hashOf = (page) =>
  page.evaluate(() => Object.fromEntries(new URLSearchParams(location.hash.slice(1))));
export const cursor = (page) =>
  page.evaluate(
    () =>
      `${document.activeElement.closest('.box')?.ariaLabel}: ${document.activeElement.querySelector('.title, .name')?.textContent}`,
  );

/** The lit datasets and columns, as `label` and `label [column]`. */
export const lit = (page) =>
  page.$$eval('.dataset.lit', (boxes) =>
    boxes
      .flatMap((each) => {
        const label = each.ariaLabel.replace('Dataset ', '');
        const columns = [...each.querySelectorAll('.row.lit .name')];
        return columns.length === 0 ? [label] : columns.map((column) => `${label} [${column.textContent}]`);
      })
      .sort(),
  );

export async function press(page, ...keys) {
  for (const key of keys) await page.keyboard.press(key);
}

export async function find(page, text) {
  await press(page, '/');
  await page.keyboard.insertText(text);
  await press(page, 'Enter');
}

/** Inside the graph's window, and under no legend, note or panel. */
export async function expectOnScreen(locator) {
  const hidden = await locator.evaluateAll((elements) =>
    elements.map((element) => {
      const { left, right, top, bottom } = element.getBoundingClientRect();
      const corners = [left + 1, right - 1].flatMap((x) => [top + 1, bottom - 1].map((y) => [x, y]));
      return corners.every(([x, y]) => document.elementFromPoint(x, y)?.closest('.viewport'))
        ? []
        : [element.textContent];
    }),
  );
  expect(hidden.length).toBeGreaterThan(0);
  expect(hidden.flat()).toEqual([]);
}

export const markup = `</script><!--<script>alert(1)</script><img src=x onerror="alert(2)">'&amp;#%=+`;

/** A run and a failure with `markup` wherever an event has text. */
export function hostileEvents() {
  const owned = {
    ownership: { owners: [{ name: markup }] },
    documentation: { description: `${markup}\nnext` },
  };
  const fields = [markup, '__proto__', 'a\u202eb\n', 'w'.repeat(5000)].map((name) => ({
    name,
    type: markup,
    description: markup,
  }));
  const output = table(markup, {
    ...owned,
    schema: { fields },
    ...lineage({ [markup]: ['__proto__.constructor'] }),
    tags: { tags: [{ key: markup, value: markup }] },
  });
  return [
    event(markup, ['__proto__'], [output], { facets: { ...owned, sql: { query: markup } } }),
    event(markup, [], [], { type: 'FAIL', at: 1, runFacets: { errorMessage: { message: markup } } }),
  ];
}
