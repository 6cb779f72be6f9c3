import { FaucetError } from '@faucet/core';
import { describe, expect, it } from 'vitest';
import { load, withSource } from './support.ts';

const SOUND = withSource('csv', ['path: a.csv']);
const notifications = (more = '') => `notifications:
  - name: ops
    channel: {type: webhook, config: {url: "\${env:HOOK}"}}
${more}`;
const OPS = notifications();
const env = { HOOK: 'https://chat.invalid/ops' };

/** Whom a config that fails to load would alert. */
async function alerted(text, request) {
  const found = [];
  const onAlertSettings = ({ pipeline, notifications }) =>
    found.push(...notifications.map(({ channel }) => `${pipeline} ${channel.config.url}`));
  await expect(load(text, { env, onAlertSettings, ...request })).rejects.toBeInstanceOf(FaucetError);
  return found;
}

describe('a config that cannot be read', () => {
  const json = `{"name": "orders", "notifications": [{"name": "ops", "channel": {"type": "webhook", "config": {"url": "${env.HOOK}"}}}],}`;
  it.each([
    ['an open bracket before them', `name: orders\nsla: {min_rows_per_run: 1\n${OPS}${SOUND}`],
    ['an open quote after them', `${OPS}name: orders\n${SOUND}vars: {a: "b}\n`],
    ['a tab', `name: orders\n${SOUND}\ttransforms: []\n${OPS}`],
    ['a merge conflict', `name: orders\n${OPS}<<<<<<< HEAD\n${SOUND}=======\n>>>>>>> main\n`],
    ['a code fence', `\`\`\`yaml\nname: orders\n${SOUND}${OPS}\`\`\`\n`],
    ['an anchor in another block', `vars: {n: &n orders}\npipeline: [\nname: *n\n${OPS}`],
    ['a missing include', `name: orders\npipeline: !include gone.yaml\n${OPS}`],
    ['a missing base', `extends: [gone.yaml, b.yaml]\nname: orders\n`, { files: { 'b.yaml': OPS } }],
    ['a broken base', `extends: b.yaml\nname: orders\n`, { files: { 'b.yaml': `${OPS}sla: [` } }],
    ['an unknown profile', `name: orders\n${SOUND}${OPS}`, { profile: 'prod' }],
    ['a profile', `${OPS}profiles: {prod: {name: orders}}\npipeline: [`, { profile: 'prod' }],
    ['a missing env file', `name: orders\n${SOUND}${OPS}`, { envFile: 'gone.env' }],
    ['a trailing comma in JSON', json, { path: 'faucet.json' }],
    ['a window that is no number', `name: orders\n${SOUND}${notifications('    dedupe_window_secs: 1h')}`],
    ['an unknown event', `name: orders\n${SOUND}${notifications('    on: [run_failed]')}`],
    ['an unknown key', `name: orders\n${SOUND}${notifications('    when: always')}`],
  ])('still says whom to alert, with %s', async (_, text, request) => {
    expect(await alerted(text, request)).toEqual([`orders ${env.HOOK}`]);
  });

  it('alerts nobody whose channel does not parse, or is missing', async () => {
    expect(await alerted(`${SOUND}${OPS.replace('}}', '}')}`)).toEqual([]);
    expect(await alerted(`${SOUND}notifications: [{name: ops, on: [x]}, {on: 1}, 3]`)).toEqual([]);
  });
});
