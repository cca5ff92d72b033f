// The cases come from the catalog, so that a kind that is added later is tested too.
import { describe, expect, test } from 'vitest';
import { factsOfType } from '../../shared/catalog/facts.ts';
import { findKind, kindOfType, KINDS, type Kind } from '../../shared/catalog/kinds.ts';
import { cluster } from '../day-two/support.ts';
import { GROUP_ID } from '../support/manifests.ts';
import {
  ACCOUNT_BODY,
  ALL,
  armResource,
  created,
  eventually,
  expectStalled,
  idOf,
  labelOf,
  live,
  location,
} from './fixtures.ts';

const NAME = 'holder1';
const GLOBAL = { location: 'global' };

/** What Azure needs for a new one, beyond a location. */
const BODIES: Record<string, object> = {
  DnsZone: GLOBAL,
  PrivateDnsZone: GLOBAL,
  StorageAccount: ACCOUNT_BODY,
  VirtualNetwork: { properties: { addressSpace: { addressPrefixes: ['10.1.0.0/16'] } } },
  ManagedCluster: {
    identity: cluster().spec.identity,
    properties: { dnsPrefix: 'aks', agentPoolProfiles: cluster().spec.agentPoolProfiles },
  },
};

/** What a parent needs before it can have a child of this kind. */
function bodyFor(child?: Kind): object {
  if (child?.group === 'cdn.azure.com' && child.kind !== 'ProfilesEndpoint')
    return { sku: { name: 'Standard_AzureFrontDoor' } };
  if (child?.kind === 'RegistryReplication') return { sku: { name: 'Premium' } };
  if (child?.armType.endsWith('signalR/replicas')) return { sku: { name: 'Premium_P1' } };
  if (child?.kind.startsWith('ServiceGateway')) return { sku: { name: 'Developer' } };
  if (child?.kind === 'MongodbDatabase') return { kind: 'MongoDB' };
  if (/^Mongodb(Role|User)/.test(child?.kind ?? ''))
    return { kind: 'MongoDB', properties: { capabilities: [{ name: 'EnableMongoRoleBasedAccessControl' }] } };
  if (child?.group !== 'cognitiveservices.azure.com') return {};
  return { kind: 'AIServices', properties: { allowProjectManagement: true } };
}

const parentOf = ({ parent }: Kind) => findKind(parent!.group, parent!.kind)!;
const nameOf = (kind: Kind) => kind.fixedName ?? NAME;
const isTopLevel = (kind: Kind) => kind.parent?.kind === 'ResourceGroup';

function idOfHolder(kind: Kind): string {
  if (isTopLevel(kind)) return idOf(`${kind.armType}/${NAME}`);
  return `${idOfHolder(parentOf(kind))}/${kind.armType.split('/').at(-1)}/${nameOf(kind)}`;
}

/** The holder comes last, after those that it is inside. */
function manifestsOf(kind: Kind, more: object = {}): any[] {
  const body = { ...((isTopLevel(kind) || kind.needsLocation) && { location }), ...BODIES[kind.kind], ...more };
  const owner = isTopLevel(kind) ? { name: 'rg' } : { armId: idOfHolder(parentOf(kind)) };
  const manifest = armResource(kind.kind.toLowerCase(), kind.armType, owner, body, kind.apiVersion);
  manifest.spec.azureName = nameOf(kind);
  return [...(isTopLevel(kind) ? [] : manifestsOf(parentOf(kind), bodyFor(kind))), manifest];
}

async function holderOf(kind: Kind, child?: Kind) {
  if (kind.kind === 'ResourceGroup') return { api: await created([]), label: 'ResourceGroup/rg', id: GROUP_ID };
  const manifests = manifestsOf(kind, bodyFor(child));
  return { api: await created(manifests), label: labelOf(manifests.at(-1)), id: idOfHolder(kind) };
}

/** Its lists of named members that have ids of their own, such as a load balancer's probes. */
function memberListsOf(kind: Kind): string[] {
  const properties = kind.shape().fields.get('properties')?.shape;
  if (properties?.form !== 'object') return [];
  return [...properties.fields.values()].flatMap(({ name, shape, readOnly }) => {
    const item = !readOnly && shape.form === 'list' && shape.of.form === 'object' ? shape.of.fields : undefined;
    return item && ['id', 'name', 'properties'].every((field) => item.has(field)) ? [name] : [];
  });
}

/** Children that a parent's deletion does not look for, as docs/tasks/lifecycle.md says. Place each new kind. */
const UNSEEN = new RegExp(
  `^(${[
    // Grants and links, which hold nothing.
    '.*PrincipalAssignment|RedisEnterpriseDatabaseAccessPolicyAssignment|Product(Api|Group)|ServiceGatewayApi',
    // ARM has no list of them, or one that does not tell them from the parent's own.
    'KeyValue|WorkspacesConnection|VirtualMachineScaleSetsExtension',
  ].join('|')})$`,
);

/** A setting is part of its parent, and has no deletion of its own to refuse. */
function isOneOfAKind(kind: Kind) {
  const { isSetting, isOnlyReset } = factsOfType(kind.armType);
  return Boolean(kind.fixedName || isSetting || isOnlyReset);
}

const CHILDREN = KINDS.filter((child) => child.parent && !UNSEEN.test(child.kind) && !isOneOfAKind(child))
  .filter((child) => !isOneOfAKind(parentOf(child)))
  .map((child) => [child.parent!.kind, child.kind, parentOf(child), child] as const);
const MEMBERS = KINDS.filter(({ parent }) => parent?.kind === 'ResourceGroup').flatMap((kind) =>
  memberListsOf(kind).map((list) => [kind.kind, list, kind] as const),
);

const SUBSCRIPTIONS = 'providers/Microsoft.EventGrid/eventSubscriptions';
/** Children that the catalog has no kind for, or has only as an extension. */
const BEYOND_KINDS = Object.entries({
  'KeyVault/vaults': ['secrets', 'keys'],
  'EventGrid/topics': [SUBSCRIPTIONS],
  'EventGrid/domains': [SUBSCRIPTIONS],
  'EventGrid/domains/topics': [SUBSCRIPTIONS],
  'EventHub/namespaces': ['schemagroups'],
  'ServiceBus/namespaces/queues': ['authorizationRules'],
  'DataFactory/factories': ['pipelines', 'datasets', 'dataflows', 'linkedservices', 'triggers'],
  'DocumentDB/databaseAccounts': ['sqlRoleDefinitions'],
  'App/managedEnvironments': ['daprComponents', 'storages'],
  'Cdn/profiles/endpoints': ['customDomains'],
}).flatMap(([type, paths]) => paths.map((path) => [type, path]));

test('the catalog gives the cases', () => {
  expect(CHILDREN.map(([parent, child]) => `${parent} ${child}`)).toContain('Fleet FleetsMember');
  expect(MEMBERS.map(([parent, list]) => `${parent} ${list}`)).toContain('LoadBalancer probes');
});

describe('is not deleted until what someone else put in it has gone:', () => {
  test.each(CHILDREN)('a %s with a %s', async (_, __, parent, child) => {
    const { api, label, id } = await holderOf(parent, child);
    const childId =
      id === GROUP_ID ? idOf(`${child.armType}/theirs`) : `${id}/${child.armType.split('/').at(-1)}/theirs`;
    api.arm.put(childId, id === GROUP_ID ? { location } : {}, { force: true });
    const request = await api.delete(label, ALL);
    expect(live(api, childId), 'The child').toBeDefined();
    expectStalled(request, label, 'NotEmpty', 'theirs');
    api.arm.remove(childId, { force: true });
    await eventually(api, () => !live(api, id));
  });

  test.each(BEYOND_KINDS)('a %s with its %s', async (type, path) => {
    const { api, label, id } = await holderOf(kindOfType(`Microsoft.${type}`)!);
    api.arm.put(`${id}/${path}/theirs`, {}, { force: true });
    expectStalled(await api.delete(label, ALL), label, 'NotEmpty', 'theirs');
    api.arm.remove(`${id}/${path}/theirs`, { force: true });
    await eventually(api, () => !live(api, id));
  });

  test.each(MEMBERS)('a %s with one of its %s', async (_, list, parent) => {
    const { api, label, id } = await holderOf(parent);
    const before = live(api, id).properties[list] ?? [];
    const setList = (items) => api.arm.edit(id, { properties: { [list]: items } }, { force: true });
    setList([...before, { name: 'theirs', properties: {} }]);
    const request = await api.delete(label, ALL);
    expect(live(api, id), 'The parent').toBeDefined();
    expectStalled(request, label, 'NotEmpty', 'theirs');
    setList(before);
    await eventually(api, () => !live(api, id));
  });
});

test.each([
  ['ApiManagement/service', 'users/1', {}],
  ['ApiManagement/service', 'groups/developers', { builtIn: true }],
  ['ApiManagement/service', 'loggers/azuremonitor', {}],
  ['ApiManagement/service', 'diagnostics/azuremonitor', {}],
  ['DBforPostgreSQL/flexibleServers', 'backups/backup_638', { backupType: 'Full', source: 'Automatic' }],
  ['DocumentDB/databaseAccounts', 'sqlRoleDefinitions/reader', { type: 'BuiltInRole' }],
  ['Sql/servers', 'keys/ServiceManaged', {}],
])('a %s goes with %s, which Azure made', async (type, path, properties) => {
  const { api, label, id } = await holderOf(kindOfType(`Microsoft.${type}`)!);
  api.arm.seed([{ id: `${id}/${path}`, properties }]);
  expect((await api.delete(label, ALL)).json.status).toBe('Succeeded');
  expect(live(api, id)).toBeUndefined();
});
