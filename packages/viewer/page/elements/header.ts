import { type Child, html } from './dom.ts';
import { icon, iconButton } from './icons.ts';
import { withStorage } from './storage.ts';

const THEME_KEY = 'faucet-lineage-theme';

export function restoreTheme(): void {
  document.documentElement.style.colorScheme = withStorage(() => localStorage.getItem(THEME_KEY)) ?? '';
}

/** The page follows the system until this is called. */
function switchTheme(): void {
  const { style } = document.documentElement;
  const isDark = style.colorScheme
    ? style.colorScheme === 'dark'
    : matchMedia('(prefers-color-scheme: dark)').matches;
  style.colorScheme = isDark ? 'light' : 'dark';
  withStorage(() => localStorage.setItem(THEME_KEY, style.colorScheme));
}

export function header(searchBox: Child, ...end: Child[]): HTMLElement {
  return html(
    'header',
    '',
    html('h1', '', html('span', 'logo', icon('drop')), 'faucet', html('span', 'muted', 'lineage')),
    searchBox,
    html('div', 'header-end', ...end, iconButton('theme', 'Switch between light and dark', switchTheme)),
  );
}
