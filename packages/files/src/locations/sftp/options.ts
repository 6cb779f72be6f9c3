import { type OptionValues, option } from '@faucet/core';

const sftpLogins = {
  password: option.object('A password.', { password: option.string('The password.').secret() }),
  private_key: option.object('A key file.', {
    path: option.string('The private key, in PEM or OpenSSH format.').example('id_ed25519'),
    passphrase: option.string('If the key has one.').secret().optional(),
  }),
};

export const sftpOptions = {
  auth: option
    .wrapped(
      "How to log in. If unset: the URL's password, or else the SSH agent and the keys in ~/.ssh.",
      sftpLogins,
    )
    .optional()
    .example({ type: 'private_key', config: { path: 'id_ed25519' } }),
  known_hosts: option
    .tagged(
      "How the server's key is checked. strict takes only a known one, accept_new also records that of a new host, and insecure takes any.",
      {
        strict: {
          known_hosts_path: option.string('If unset, ~/.ssh/known_hosts.').optional().example('known_hosts'),
        },
        accept_new: {
          known_hosts_path: option.string('If unset, ~/.ssh/known_hosts.').optional().example('known_hosts'),
        },
        fingerprint: {
          sha256: option.string('The one key to take, as ssh-keygen -l shows it.').example('SHA256:...'),
        },
        insecure: {},
      },
      'mode',
    )
    .default({ mode: 'strict' }),
  connect_timeout_secs: option
    .number('How long connecting and logging in may take.', { minimum: 1, maximum: 86_400 })
    .default(30),
  keepalive_interval_secs: option
    .number('How often a quiet server is asked for a sign of life. Three missed ones end the connection.', {
      minimum: 0,
      maximum: 86_400,
    })
    .default(15),
};

export interface SftpSettings extends OptionValues<typeof sftpOptions> {
  readonly host: string;
  readonly port: number;
  readonly username: string | undefined;
}
