import { readFileSync } from 'node:fs';
import { describe, expect, it } from 'vitest';
import { QUEUE_SETTINGS, readConfig, SETTING_NAMES, type ConfigError } from '../../shared/config.ts';

const GUID = '11111111-2222-3333-4444-555555555555';
const KEY = Buffer.alloc(32, 1).toString('base64');
const COMMON = { AZURE_SUBSCRIPTION_ID: GUID, PLUMBLINE_SECRET_KEYS: KEY };
const DEPLOYED = {
  ...COMMON,
  PLUMBLINE_ACCESS: 'key',
  PLUMBLINE_TABLE_ENDPOINT: 'https://table.invalid/',
  ServiceBus__fullyQualifiedNamespace: 'bus.invalid',
};
const LOCAL = {
  ...COMMON,
  PLUMBLINE_MODE: 'local',
  PLUMBLINE_ACCESS: 'none',
  PLUMBLINE_ARM_ENDPOINT: 'http://localhost:1/',
  PLUMBLINE_TABLE_CONNECTION: 'UseDevelopmentStorage=true',
  ServiceBus: 'Endpoint=sb://localhost:1',
};

function problemsOf(env): string[] {
  try {
    readConfig(env);
    return [];
  } catch (error) {
    return (error as ConfigError).problems;
  }
}

describe('settings', () => {
  it('use the managed identity when deployed, in the chosen cloud', () => {
    expect(readConfig({ ...DEPLOYED, AZURE_CLIENT_ID: GUID, PLUMBLINE_CLOUD: 'AzureUSGovernment' })).toEqual({
      identity: { type: 'managed', clientId: GUID },
      cloud: 'AzureUSGovernment',
      notify: { logs: false },
      arm: { endpoint: 'https://management.usgovcloudapi.net', timeoutMs: 20_000 },
      table: { endpoint: 'https://table.invalid' },
      bus: { namespace: 'bus.invalid' },
      subscription: GUID,
      secretKeys: [KEY],
      access: { mode: 'key' },
      own: expect.arrayContaining([GUID, '/subscriptions/*/resourceGroups/plumbline-*']),
      timing: { leaseMs: 60_000, sweepGraceMs: 60_000, resyncMs: 3_600_000 },
    });
  });

  it('have no identity locally unless Azure is asked for, and export no metrics', () => {
    const insights = { APPLICATIONINSIGHTS_CONNECTION_STRING: 'InstrumentationKey=1' };
    expect(readConfig({ ...LOCAL, ...insights })).toMatchObject({ identity: undefined, metrics: undefined });
    expect(readConfig({ ...LOCAL, PLUMBLINE_ARM_ENDPOINT: 'azure' }).identity?.type).toBe('developer');
    expect(readConfig({ ...DEPLOYED, ...insights }).metrics?.connectionString).toBe('InstrumentationKey=1');
  });

  it.each([
    ['True', true],
    [undefined, false],
  ])("pass on Entra ID's roles, and that the platform's sign-in is %s", (enabled, platformAuthEnabled) => {
    const namespaces = { a: { subscription: GUID, roles: { read: ['role:Reader'] } } };
    const entra = {
      PLUMBLINE_ACCESS: 'entra',
      PLUMBLINE_TENANT_ID: GUID,
      PLUMBLINE_NAMESPACES: JSON.stringify(namespaces),
    };
    const { access } = readConfig({ ...DEPLOYED, ...entra, WEBSITE_AUTH_ENABLED: enabled });
    expect(access).toEqual({ mode: 'entra', tenantId: GUID, namespaces, platformAuthEnabled });
  });

  it('are all named at once, bad and missing alike, and never quoted', () => {
    const problems = problemsOf({
      PLUMBLINE_SECRET_KEYS: 'hunter2',
      PLUMBLINE_LEASE_SECONDS: 'long',
      PLUMBLINE_ACCESS: ' ',
    });
    expect(problems.map((problem) => problem.split(':')[0]).sort()).toEqual([
      'AZURE_SUBSCRIPTION_ID',
      'PLUMBLINE_ACCESS',
      'PLUMBLINE_LEASE_SECONDS',
      'PLUMBLINE_SECRET_KEYS',
      'PLUMBLINE_TABLE_ENDPOINT',
      'ServiceBus__fullyQualifiedNamespace',
    ]);
    expect(problems.join()).not.toContain('hunter2');
  });

  it.each([
    ['no sign-in when deployed', { ...DEPLOYED, PLUMBLINE_ACCESS: 'none' }, /^PLUMBLINE_ACCESS/],
    ['local mode in Azure', { ...LOCAL, WEBSITE_SITE_NAME: 'app' }, /^PLUMBLINE_MODE/],
    ['a shared key when deployed', { ...DEPLOYED, ServiceBus: LOCAL.ServiceBus }, /^ServiceBus: is only/],
    ['a misspelt name', { ...DEPLOYED, PLUMBLINE_NAMESPACE: '{}' }, /^PLUMBLINE_NAMESPACE: is not a setting/],
    ['a table over plain HTTP', { ...DEPLOYED, PLUMBLINE_TABLE_ENDPOINT: 'http://t.invalid' }, /^PLUMBLINE_TABLE_E/],
    ['Entra ID with no tenant', { ...DEPLOYED, PLUMBLINE_ACCESS: 'entra', PLUMBLINE_NAMESPACES: '{}' }, /TENANT_ID/],
    ['namespaces that are not JSON', { ...DEPLOYED, PLUMBLINE_NAMESPACES: '{a' }, /NAMESPACES: must be JSON/],
    ['a bad scope', { ...DEPLOYED, PLUMBLINE_NAMESPACES: '{"a":{"scopes":["x"]}}' }, /NAMESPACES\.a\.scopes\[0\]/],
    ['an unread vault', { ...DEPLOYED, PLUMBLINE_SECRET_KEYS: '@Microsoft.KeyVault(VaultName=v)' }, /Key Vault/],
    ['a bad second key', { ...DEPLOYED, PLUMBLINE_SECRET_KEYS: `${KEY}, abc` }, /32 bytes/],
    ['a lease that two calls can outlast', { ...DEPLOYED, PLUMBLINE_LEASE_SECONDS: '40' }, /less than half/],
    ['an unknown cloud', { ...DEPLOYED, PLUMBLINE_CLOUD: 'Mars' }, /AzureChinaCloud/],
    ['a local run that names no ARM', { ...LOCAL, PLUMBLINE_ARM_ENDPOINT: '' }, /ARM_ENDPOINT: is not set/],
    ['ARM off loopback', { ...LOCAL, PLUMBLINE_ARM_ENDPOINT: 'http://127.0.0.1.invalid' }, /loopback/],
    ['loopback as a user name', { ...LOCAL, PLUMBLINE_ARM_ENDPOINT: 'http://localhost@arm.invalid' }, /loopback/],
  ])('refuse %s', (_case, env, problem) => {
    expect(problemsOf(env)).toEqual([expect.stringMatching(problem)]);
  });

  it('are each in the manual', () => {
    const manual = readFileSync('docs/reference/settings.md', 'utf8');
    expect(SETTING_NAMES.filter((name) => !manual.includes(`\`${name}\``))).toEqual([]);
  });
});

it('host.json lets a step outlast no limit before its lease', () => {
  const { functionTimeout, extensions } = JSON.parse(readFileSync('host.json', 'utf8'));
  const ms = (span: string) => Date.parse(`1970-01-01T${span}Z`);
  const longest = readConfig({ ...DEPLOYED, PLUMBLINE_LEASE_SECONDS: '240' }).timing.leaseMs;
  expect(problemsOf({ ...DEPLOYED, PLUMBLINE_LEASE_SECONDS: '241' })).toHaveLength(1);
  expect(ms(functionTimeout)).toBeGreaterThan(longest);
  expect(ms(extensions.serviceBus.maxAutoLockRenewalDuration)).toBeGreaterThan(ms(functionTimeout));
  expect(QUEUE_SETTINGS.lockMs).toBeGreaterThan(readConfig(DEPLOYED).timing.leaseMs);
  // The lock of a prefetched message runs out with nobody to renew it.
  expect(extensions.serviceBus.prefetchCount).toBe(0);
});
