import { expect, test } from 'vitest';
import { personalSign } from '../src/index.ts';

test.each([
  ['E-Mail', 'email'],
  ['customerPhoneNumber2', 'phone'],
  ['last_name', 'name'],
  ['DOB', 'birth_date'],
  ['client_ip_address', 'ip_address'],
  ['address_line_1', 'address'],
  ['email_verified'],
  ['has_phone'],
  ['zip'],
  ['name'],
  ['wallet_address'],
])('the name %s', (name, kind) => {
  expect(personalSign(name, [])).toEqual(kind && { kind, by: 'name' });
});

test.each([
  [['call me', 'or write to a@example.com', '', null], 'email'],
  [['078-05-1120'], 'national_id'],
  [['4111 1111 1111 1111'], 'card_number'],
  [['GB82 WEST 1234 5698 7654 32'], 'bank_account'],
  [['+1 (555) 010-0000', '555-010-0000'], 'phone'],
  [['192.0.2.7'], 'ip_address'],
  [['4111111111111112']],
  [['2026-03-01', '1.2.3', '+5', '@name', '1700000000123']],
])('the values %j', (values, kind) => {
  expect(personalSign('x', values)).toEqual(kind && { kind, by: 'values' });
});
