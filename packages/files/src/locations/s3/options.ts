import { isHttpUrl, type Option, type OptionFault, type OptionValues, option } from '@faucet/core';

export const bucketOptions = {
  bucket: option.string('The name of the bucket.').syntax('path').example('shop-lake'),
  region: option
    .string("The bucket's region. If unset, AWS_REGION, AWS_DEFAULT_REGION or the profile gives it.")
    .optional()
    .example('eu-west-1'),
  endpoint_url: option
    .string('The address of a server other than AWS.')
    .syntax('url')
    .optional()
    .example('http://127.0.0.1:9000'),
};

export type BucketOptions = OptionValues<typeof bucketOptions>;

export interface BucketAccess extends BucketOptions {
  /** Requests are not signed, as for a public bucket. */
  readonly anonymous?: boolean;
}

export const prefixOption = (description: string): Option<string> =>
  option.string(description, { allowEmpty: true }).syntax('path').example('orders/');

export function checkLocation(options: BucketOptions & { prefix?: string; key?: string }): OptionFault[] {
  const faults: OptionFault[] = [];
  const hint = 'For s3://shop-lake/orders/, write bucket: shop-lake and prefix: orders/.';
  if (options.bucket.includes('/') && !options.bucket.startsWith('arn:'))
    faults.push({ path: ['bucket'], message: 'must be the name alone', hint });
  for (const key of ['prefix', 'key'] as const) {
    if (/^s3[an]?:\/\//i.test(options[key] ?? ''))
      faults.push({ path: [key], message: 'must not be a URL', hint });
  }
  if (options.endpoint_url !== undefined && !isHttpUrl(URL.parse(options.endpoint_url)))
    faults.push({
      path: ['endpoint_url'],
      message: 'must be an http or https URL',
      hint: 'Write it as https://host:port.',
    });
  return faults;
}

/** A sink makes up the end of each key, so a prefix that is a file's name would not give that file. */
export function checkNewKeys(prefix: string): OptionFault[] {
  if (!/\.(parquet|jsonl?|csv)(\.gz|\.zst)?$/i.test(prefix)) return [];
  const hint = 'Each run adds objects named <prefix><uuid><extension>. Give a folder, such as orders/.';
  return [{ path: ['prefix'], message: "is a file's name, but only starts the keys", hint }];
}
