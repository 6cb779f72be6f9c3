import type { PageData } from '../../src/model/page-data.ts';
import { Viewer } from '../../src/view/viewer.ts';
import type { Source } from './source.ts';

export function unpack(base64: string): Promise<PageData> {
  const bytes = Uint8Array.from(atob(base64), (char) => char.charCodeAt(0));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream('gzip'))).json();
}

/** The graph that the page's own file holds. */
export function fileSource(data: PageData): Source {
  const viewer = new Viewer(data);
  return {
    views: (request) => [viewer.view(request)],
    search: async (typed) => viewer.search(typed),
  };
}
