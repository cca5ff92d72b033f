// The setting PLUMBLINE_NAMESPACES. docs/reference/security.md describes it.
import * as z from 'zod';
import { USES, type Use } from '../catalog/reach.ts';
import { isGuid, isWithin, parseArmId } from '../model/arm-id.ts';
import { APP_IDENTITY, DEFAULT_CREDENTIAL, type Actor } from '../model/identities.ts';
import type { AzureIdentity } from '../model/ports.ts';

export const ROLES = ['read', 'plan', 'write', 'secrets'] as const;
export type Role = (typeof ROLES)[number];

/** Roles granted under this name hold in every namespace. */
export const EVERY_NAMESPACE = '*';

export const namespaceName = z
  .string()
  .regex(/^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$/, 'must be at most 63 lower-case letters, digits and inner hyphens');

const guid = z.string().refine(isGuid, 'must be a GUID');
const armId = z.string().refine((id) => parseArmId(id) !== undefined, 'must be an ARM id');

const grantee = z.string().refine((text) => {
  const [, type, id = ''] = /^(oid|group|role):(\S+)$/.exec(text) ?? [];
  return type === 'role' || isGuid(id);
}, 'must be oid:GUID, group:GUID or role:APP_ROLE');

const identityName = z.string().regex(/^[a-z0-9]([-.a-z0-9]{0,61}[a-z0-9])?$/);
const identity = z.union(
  [z.literal('app'), z.strictObject({ clientId: guid, tenantId: guid.optional() })],
  'must be "app", or have a clientId and, if it is federated, a tenantId',
);

/** The form keeps them apart from Plumbline's other queues, and from every queue that takes replies. */
const queueName = z
  .string()
  .regex(/^requests(-[a-z0-9]([-a-z0-9]{0,38}[a-z0-9])?)?$/, 'must be requests, or requests-NAME in lower case');

const namespaceEntry = z.strictObject({
  subscription: guid.optional(),
  scopes: z.array(armId).optional(),
  citeScopes: z.array(armId).optional(),
  allow: z.array(z.strictObject({ to: z.array(namespaceName).min(1), use: z.enum(USES), on: armId })).optional(),
  identities: z.record(identityName, identity).optional(),
  queues: z.array(queueName).optional(),
  roles: z.partialRecord(z.enum(ROLES), z.array(grantee)).optional(),
});

export type NamespaceEntry = z.infer<typeof namespaceEntry>;
export type NamespaceSettings = Record<string, NamespaceEntry>;

export const namespaceSettings = z.record(z.string(), namespaceEntry).superRefine((entries, context) => {
  for (const [name, entry] of Object.entries(entries))
    for (const message of faultsOf(name, entry, entries)) context.addIssue({ code: 'custom', path: [name], message });
});

function* faultsOf(name: string, entry: NamespaceEntry, entries: NamespaceSettings): Generator<string> {
  if (name === EVERY_NAMESPACE) {
    if (Object.keys(entry).some((key) => key !== 'roles'))
      yield 'takes only roles: each namespace lists its own subscription and scopes';
    return;
  }
  if (!namespaceName.safeParse(name).success) return yield 'is not a valid namespace name';
  if (entry.subscription === undefined && entry.scopes === undefined) return yield 'needs a subscription or scopes';
  // One that was forgotten would act as the app, which may be able to do anything.
  if (hasIdentities(entries) && !entry.identities?.[DEFAULT_CREDENTIAL])
    yield `needs identities.${DEFAULT_CREDENTIAL}, as all do once one has identities ("app" is the app's own)`;
  for (const [at, { to, on }] of (entry.allow ?? []).entries()) {
    const covers = (scopes: readonly string[] = []): boolean => scopes.some((scope) => isWithin(on, scope));
    if (!covers(ownScopesOf(entry))) yield `allow[${at}].on is not within its own scopes`;
    for (const other of to.filter((each) => !covers(entries[each]?.citeScopes)))
      yield `allow[${at}].on is not within the citeScopes of ${other}`;
  }
}

export function hasIdentities(entries: NamespaceSettings): boolean {
  return Object.values(entries).some(({ identities }) => identities !== undefined);
}

export function ownScopesOf({ scopes, subscription }: NamespaceEntry): string[] {
  return scopes ?? (subscription ? [`/subscriptions/${subscription}`] : []);
}

/** By name. Where no namespace has been given any, each acts as the app. */
export function identitiesOf({ identities }: NamespaceEntry): Map<string, AzureIdentity> {
  const given = Object.entries(identities ?? { [DEFAULT_CREDENTIAL]: 'app' as const });
  return new Map(given.map(([name, each]) => [name, identityFrom(each)]));
}

export function actorsIn(entries: NamespaceSettings = {}): Actor[] {
  return Object.entries(entries).flatMap(([namespace, { identities = {} }]) =>
    Object.keys(identities).map((credential) => ({ namespace, credential })),
  );
}

function identityFrom(given: z.infer<typeof identity>): AzureIdentity {
  if (given === 'app') return APP_IDENTITY;
  const { clientId, tenantId } = given;
  return tenantId === undefined ? { type: 'managed', clientId } : { type: 'federated', clientId, tenantId };
}

/** What the other namespaces let this one do with their resources. */
export function usesAllowedTo(namespace: string, entries: NamespaceSettings): { use: Use; on: string }[] {
  return Object.values(entries).flatMap(({ allow = [] }) =>
    allow.filter(({ to }) => to.includes(namespace)).map(({ use, on }) => ({ use, on })),
  );
}
