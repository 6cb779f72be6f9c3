import { counted } from '@faucet/core';
import type { Graph } from '@faucet/graph';
import { html } from './elements/dom.ts';
import { icon, iconButton } from './elements/icons.ts';

const THEME_KEY = 'faucet-lineage-theme';

/** A browser may refuse a file its storage. The theme then lasts until a reload. */
function withStorage(use: (storage: Storage) => void): void {
  try {
    use(localStorage);
  } catch (thrown) {
    if (!(thrown instanceof DOMException)) throw thrown;
  }
}

export function restoreTheme(): void {
  withStorage((storage) => {
    document.documentElement.style.colorScheme = storage.getItem(THEME_KEY) ?? '';
  });
}

/** The page follows the system until this is called. */
function switchTheme(): void {
  const { style } = document.documentElement;
  const isDark = style.colorScheme
    ? style.colorScheme === 'dark'
    : matchMedia('(prefers-color-scheme: dark)').matches;
  style.colorScheme = isDark ? 'light' : 'dark';
  withStorage((storage) => storage.setItem(THEME_KEY, style.colorScheme));
}

export function header({ datasets, jobs }: Graph, searchBox: HTMLElement): HTMLElement {
  return html(
    'header',
    '',
    html('h1', '', html('span', 'logo', icon('drop')), 'faucet', html('span', 'muted', 'lineage')),
    searchBox,
    html(
      'div',
      'header-end',
      html('span', 'muted', `${counted(datasets.length, 'dataset')} · ${counted(jobs.length, 'job')}`),
      iconButton('theme', 'Switch between light and dark', switchTheme),
    ),
  );
}
