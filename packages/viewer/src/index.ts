export { lineagePage, livePage } from './html.ts';
export { type Found, LONGEST_SEARCH, type View, type ViewRequest } from './view/view.ts';
export { Viewer } from './view/viewer.ts';
