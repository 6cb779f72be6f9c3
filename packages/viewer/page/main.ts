import type { PageData } from '../src/page-data.ts';
import { App } from './app.ts';
import { restoreTheme } from './header.ts';

function unpack(base64: string): Promise<PageData> {
  const bytes = Uint8Array.from(atob(base64), (char) => char.charCodeAt(0));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream('gzip'))).json();
}

restoreTheme();
new App(await unpack(document.getElementById('data')!.textContent)).start(document.body);
