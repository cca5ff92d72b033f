// The only reader of the environment. docs/reference/settings.md describes each setting.
import * as z from 'zod';
import { accessSettings, namespaceSettings, type AccessSettings } from './api/access.ts';
import { identitiesOf } from './api/namespace-settings.ts';
import { isCipherKey, KEY_BYTES } from './azure/cipher.ts';
import { CLOUDS, type Cloud, type Identity } from './azure/clouds.ts';
import { isLoopback, loopbackOrigin } from './azure/loopback.ts';
import { hasType, isGuid, parseArmId } from './model/arm-id.ts';
import { formatPath, type Path } from './model/json.ts';
import { isWebLink } from './model/link.ts';
import type { Timing } from './model/ports.ts';

export interface Config {
  /** Absent when ARM is a loopback server: nothing then asks for a token. */
  identity: Identity | undefined;
  cloud: Cloud;
  arm: { endpoint: string; timeoutMs: number };
  table: { endpoint: string } | { connectionString: string };
  bus: { namespace: string } | { connectionString: string };
  subscription: string | undefined;
  secretKeys: string[];
  access: AccessSettings;
  /** Patterns for the installation's own resources and identity, which no namespace may reach. */
  own: string[];
  /** The function app in ARM, which can say whether its sign-in is on. */
  appId: string | undefined;
  timing: Timing;
  /** Who gets notifications. With `logs`, each is also written to the log. */
  notify: { webhook?: string; topic?: string; logs: boolean };
  metrics: { connectionString: string; signsIn: boolean } | undefined;
}

/** The triggers' `connection`. The host reads this setting, or those that start with it and two underscores. */
export const BUS_CONNECTION = 'ServiceBus';

/** What both queues need. A dead worker's message should come back only after its lease has ended. */
export const QUEUE_SETTINGS = { lockMs: 90_000, maxDeliveryCount: 10 } as const;

const oneOf = <const T extends string>(...values: [T, ...T[]]) =>
  z.enum(values, `must be one of: ${values.join(', ')}`);
const matching = (isValid: (text: string) => boolean, need: string) => z.string().refine(isValid, `must be ${need}`);
const guid = matching(isGuid, 'a GUID');
const list = z.string().transform((text) => text.split(',').map((item) => item.trim()));

function seconds(least: number, most: number, usual: number) {
  const need = `must be a number of seconds from ${least} to ${most}`;
  return z.coerce.number(need).min(least, need).max(most, need).default(usual);
}

const json = z.string().transform((text, context): unknown => {
  try {
    return JSON.parse(text);
  } catch {
    context.addIssue('must be JSON');
    return z.NEVER;
  }
});

const SETTINGS = z.object({
  PLUMBLINE_MODE: oneOf('deployed', 'local').default('deployed'),
  PLUMBLINE_CLOUD: oneOf(...(Object.keys(CLOUDS) as [Cloud, ...Cloud[]])).default('AzureCloud'),
  PLUMBLINE_ARM_ENDPOINT: matching(
    (text) => text === 'azure' || loopbackOrigin(text) !== undefined,
    '"azure", or a loopback address such as http://127.0.0.1:8080',
  ).optional(),
  AZURE_SUBSCRIPTION_ID: guid.optional(),
  AZURE_CLIENT_ID: guid.optional(),

  PLUMBLINE_TABLE_ENDPOINT: matching(
    (text) => /^https:\/\/[a-z0-9.-]+\/?$/i.test(text),
    'like https://ACCOUNT.table.core.windows.net',
  ).optional(),
  PLUMBLINE_TABLE_CONNECTION: matching(
    (text) => /(^|;)(AccountName|TableEndpoint|UseDevelopmentStorage)=/.test(text),
    'a storage connection string',
  ).optional(),
  ServiceBus__fullyQualifiedNamespace: matching(
    (text) => /^[a-z0-9-]+(\.[a-z0-9-]+)+$/i.test(text),
    'like NAME.servicebus.windows.net',
  ).optional(),
  ServiceBus: matching((text) => /(^|;)Endpoint=sb:\/\//.test(text), 'a Service Bus connection string').optional(),

  PLUMBLINE_SECRET_KEYS: list
    .refine((keys) => keys.every(isCipherKey), `must be keys of ${KEY_BYTES} bytes in base64, with commas between`)
    .optional(),
  PLUMBLINE_ACCESS: oneOf('key', 'entra', 'none').optional(),
  PLUMBLINE_TENANT_ID: guid.optional(),
  PLUMBLINE_APP_ID: matching((id) => hasType(id, 'Microsoft.Web/sites'), 'the ARM id of a function app').optional(),
  PLUMBLINE_NAMESPACES: json.pipe(namespaceSettings).optional(),
  PLUMBLINE_OWN_RESOURCES: list
    .refine(
      (items) => items.every((item) => isGuid(item) || parseArmId(item)),
      'must be ARM ids and GUIDs, with commas between',
    )
    .optional(),

  PLUMBLINE_NOTIFY_WEBHOOK: matching(
    isWebLink,
    'a URL such as https://HOST/PATH, with no user name or password',
  ).optional(),
  PLUMBLINE_NOTIFY_TOPIC: matching(
    (text) =>
      /^[a-z0-9]([\w.-]{0,258}[a-z0-9])?$/i.test(text) && !/^(steps|(undelivered-)?requests(-.*)?)$/i.test(text),
    "the name of a topic in the app's Service Bus namespace, and not of one of its queues",
  ).optional(),

  PLUMBLINE_LEASE_SECONDS: seconds(1, 240, 60),
  PLUMBLINE_ARM_TIMEOUT_SECONDS: seconds(0.1, 120, 20),
  PLUMBLINE_SWEEP_GRACE_SECONDS: seconds(0, 3600, 60),
  PLUMBLINE_RESYNC_SECONDS: seconds(1, 7 * 24 * 3600, 3600),

  APPLICATIONINSIGHTS_CONNECTION_STRING: z.string().optional(),
  APPLICATIONINSIGHTS_AUTHENTICATION_STRING: z.string().optional(),
  // The platform sets these.
  WEBSITE_RESOURCE_GROUP: z.string().optional(),
  WEBSITE_SITE_NAME: z.string().optional(),
  WEBSITE_AUTH_ENABLED: z.string().optional(),
});

type Settings = z.infer<typeof SETTINGS>;
export type SettingName = keyof Settings;
type Given = Partial<Record<SettingName, string>>;

export const SETTING_NAMES = Object.keys(SETTINGS.shape) as SettingName[];

const ALWAYS: SettingName[] = ['PLUMBLINE_SECRET_KEYS', 'PLUMBLINE_ACCESS'];
const LOCAL_ONLY: SettingName[] = ['PLUMBLINE_TABLE_CONNECTION', 'ServiceBus', 'PLUMBLINE_ARM_ENDPOINT'];

export const REQUIRED_SETTINGS: Record<Settings['PLUMBLINE_MODE'], SettingName[]> = {
  deployed: [...ALWAYS, 'PLUMBLINE_TABLE_ENDPOINT', 'ServiceBus__fullyQualifiedNamespace'],
  local: [...ALWAYS, ...LOCAL_ONLY],
};

/** Names settings and never quotes their values, which may be secret. */
export class ConfigError extends Error {
  override readonly name = 'ConfigError';
  readonly problems: string[];

  constructor(problems: string[]) {
    super(['Plumbline cannot start with these settings:', ...problems.map((problem) => `- ${problem}.`)].join('\n'));
    this.problems = problems;
  }
}

/** Throws one error that names every bad or missing setting. An empty value counts as none. */
export function readConfig(env: NodeJS.ProcessEnv = process.env): Config {
  const given: Given = Object.fromEntries(SETTING_NAMES.map((name) => [name, env[name]?.trim() || undefined]));
  const parsed = SETTINGS.safeParse(given);
  const problems = [
    ...(parsed.error?.issues ?? []).map(({ path, message }) => {
      const isUnresolved = given[path[0] as SettingName]?.startsWith('@Microsoft.KeyVault(');
      const fault = isUnresolved ? "is a Key Vault reference that the app's identity could not resolve" : message;
      return `${formatPath(path as Path)}: ${fault}`;
    }),
    ...missing(given),
    ...(given.PLUMBLINE_MODE === 'local' ? unsafeLocally(given) : unsafeDeployed(given, env)),
    ...unsafeTiming(given),
    ...unsafeReceiver(given),
    ...(parsed.data ? unusableIdentities(parsed.data) : []),
  ];
  if (!parsed.success || problems.length > 0) throw new ConfigError(problems);
  return toConfig(parsed.data);
}

function missing(given: Given): string[] {
  const required = [...REQUIRED_SETTINGS[given.PLUMBLINE_MODE === 'local' ? 'local' : 'deployed']];
  if (given.PLUMBLINE_ACCESS === 'entra') required.push('PLUMBLINE_TENANT_ID', 'PLUMBLINE_NAMESPACES');
  else if (!given.PLUMBLINE_NAMESPACES) required.push('AZURE_SUBSCRIPTION_ID');
  return required.filter((name) => !given[name]).map((name) => `${name}: is not set`);
}

function unsafeLocally(given: Given): string[] {
  return given.WEBSITE_SITE_NAME ? ['PLUMBLINE_MODE: cannot be local in Azure'] : [];
}

function unsafeDeployed(given: Given, env: NodeJS.ProcessEnv): string[] {
  // A misspelt PLUMBLINE_NAMESPACES would lift every limit without a word.
  const unknown = Object.keys(env).filter((name) => /^PLUMBLINE_/i.test(name) && !Object.hasOwn(given, name));
  return [
    ...LOCAL_ONLY.filter((name) => given[name]).map((name) => `${name}: is only for PLUMBLINE_MODE=local`),
    ...(given.PLUMBLINE_ACCESS === 'none' ? ['PLUMBLINE_ACCESS: can be none only with PLUMBLINE_MODE=local'] : []),
    ...(namesAnotherApp(given) ? ['PLUMBLINE_APP_ID: names another app than this one'] : []),
    ...unknown.map((name) => `${name}: is not a setting of the function app`),
  ];
}

/** With settings copied from another app, that app's sign-in would vouch for headers that nothing checks here. */
function namesAnotherApp({ PLUMBLINE_ACCESS: access, PLUMBLINE_APP_ID: id, WEBSITE_SITE_NAME: site }: Given): boolean {
  const name = access === 'entra' ? parseArmId(id ?? '')?.name : undefined;
  return name !== undefined && site !== undefined && name.toLowerCase() !== site.toLowerCase();
}

function unusableIdentities(settings: Settings): string[] {
  const entries = Object.values(settings.PLUMBLINE_NAMESPACES ?? {});
  const types = entries.flatMap((entry) => [...identitiesOf(entry).values()].map(({ type }) => type));
  if (settings.PLUMBLINE_ARM_ENDPOINT === 'azure' && types.some((type) => type !== 'app'))
    return ['PLUMBLINE_NAMESPACES: has identities that only a deployed app can sign in as; use "app" for each here'];
  if (settings.PLUMBLINE_MODE === 'deployed' && types.includes('federated') && !settings.AZURE_CLIENT_ID)
    return ['AZURE_CLIENT_ID: is not set, and a federated identity can trust only a user-assigned one'];
  return [];
}

/** A sandbox must not page anyone, and a deployment must not send its events in the clear. */
function unsafeReceiver({
  PLUMBLINE_MODE: mode,
  PLUMBLINE_NOTIFY_WEBHOOK: webhook,
  PLUMBLINE_NOTIFY_TOPIC: topic,
}: Given): string[] {
  if (webhook && topic) return ['PLUMBLINE_NOTIFY_TOPIC: cannot be set together with PLUMBLINE_NOTIFY_WEBHOOK'];
  if (!webhook || !isWebLink(webhook)) return [];
  const { protocol, hostname } = new URL(webhook);
  if (mode !== 'local') return protocol === 'https:' ? [] : ['PLUMBLINE_NOTIFY_WEBHOOK: must be an https URL'];
  return isLoopback(hostname) ? [] : ['PLUMBLINE_NOTIFY_WEBHOOK: must be on loopback with PLUMBLINE_MODE=local'];
}

/** A step reads and then writes under one lease. */
function unsafeTiming(given: Given): string[] {
  const timing = SETTINGS.pick({ PLUMBLINE_LEASE_SECONDS: true, PLUMBLINE_ARM_TIMEOUT_SECONDS: true }).safeParse(given);
  if (!timing.success || 2 * timing.data.PLUMBLINE_ARM_TIMEOUT_SECONDS < timing.data.PLUMBLINE_LEASE_SECONDS) return [];
  return ['PLUMBLINE_ARM_TIMEOUT_SECONDS: must be less than half of PLUMBLINE_LEASE_SECONDS'];
}

function toConfig(settings: Settings): Config {
  const isLocal = settings.PLUMBLINE_MODE === 'local';
  const cloud = settings.PLUMBLINE_CLOUD;
  const loopback = loopbackOrigin(settings.PLUMBLINE_ARM_ENDPOINT ?? '');
  const identity: Identity = isLocal
    ? { type: 'developer', cloud }
    : { type: 'managed', clientId: settings.AZURE_CLIENT_ID };
  const insights = isLocal ? undefined : settings.APPLICATIONINSIGHTS_CONNECTION_STRING;
  return {
    identity: loopback ? undefined : identity,
    cloud,
    arm: { endpoint: loopback ?? CLOUDS[cloud].arm, timeoutMs: settings.PLUMBLINE_ARM_TIMEOUT_SECONDS * 1000 },
    table: isLocal
      ? { connectionString: settings.PLUMBLINE_TABLE_CONNECTION ?? '' }
      : { endpoint: settings.PLUMBLINE_TABLE_ENDPOINT?.replace(/\/$/, '') ?? '' },
    bus: isLocal
      ? { connectionString: settings.ServiceBus ?? '' }
      : { namespace: settings.ServiceBus__fullyQualifiedNamespace ?? '' },
    subscription: settings.AZURE_SUBSCRIPTION_ID,
    secretKeys: settings.PLUMBLINE_SECRET_KEYS ?? [],
    access: accessSettings.parse({
      mode: settings.PLUMBLINE_ACCESS,
      namespaces: settings.PLUMBLINE_NAMESPACES,
      tenantId: settings.PLUMBLINE_TENANT_ID,
      platformAuthEnabled: settings.WEBSITE_AUTH_ENABLED?.toLowerCase() === 'true',
    }),
    appId: settings.PLUMBLINE_APP_ID,
    own: settings.PLUMBLINE_OWN_RESOURCES ?? (isLocal ? [] : likelyOwn(settings)),
    timing: {
      leaseMs: settings.PLUMBLINE_LEASE_SECONDS * 1000,
      sweepGraceMs: settings.PLUMBLINE_SWEEP_GRACE_SECONDS * 1000,
      resyncMs: settings.PLUMBLINE_RESYNC_SECONDS * 1000,
    },
    notify: { webhook: settings.PLUMBLINE_NOTIFY_WEBHOOK, topic: settings.PLUMBLINE_NOTIFY_TOPIC, logs: isLocal },
    metrics: insights
      ? { connectionString: insights, signsIn: settings.APPLICATIONINSIGHTS_AUTHENTICATION_STRING !== undefined }
      : undefined,
  };
}

/**
 * For an app that was not told its own resources. Flex Consumption does not give the name of the app's group, so every
 * group that is named as the template names its own counts, in every subscription.
 */
function likelyOwn(settings: Settings): string[] {
  const groups = '/subscriptions/*/resourceGroups';
  const site = settings.WEBSITE_SITE_NAME;
  const names = {
    'Microsoft.Storage/storageAccounts': settings.PLUMBLINE_TABLE_ENDPOINT?.split(/[/.]+/)[1],
    'Microsoft.ServiceBus/namespaces': settings.ServiceBus__fullyQualifiedNamespace?.split('.')[0],
    'Microsoft.Web/sites': site,
    'Microsoft.EventGrid/systemTopics/*/eventSubscriptions': site,
  };
  return [
    `${groups}/plumbline-*`,
    settings.WEBSITE_RESOURCE_GROUP && `${groups}/${settings.WEBSITE_RESOURCE_GROUP}`,
    settings.AZURE_CLIENT_ID,
    ...Object.entries(names).map(([type, name]) => name && `${groups}/*/providers/${type}/${name}`),
  ].flatMap((pattern) => pattern ?? []);
}
