/** Catalogs write a local path as `/a`, `file:/a` or `file:///a`. Undefined for any other location. */
export function localPathOf(location: string): string | undefined {
  return /^(?:file:(?:\/\/)?)?(\/.*)$/s.exec(location)?.[1];
}

export function bucketOf(location: string): string | undefined {
  return /^s3[an]?:\/\/([^/]+)/.exec(location)?.[1];
}

export function under(folder: string, name: string): string {
  return `${folder.replace(/\/+$/, '')}/${name}`;
}
