import { describe, expect, it } from 'vitest';
import { ArmSimulator } from '../../sandbox/arm/simulator.ts';
import { importResources, manifestsOf } from '../../shared/admit/import.ts';
import { bodyOf, checkSpec, idOf, templateOf } from '../../shared/mapping/template.ts';
import { documentOf } from '../../shared/model/manifest.ts';
import { compare } from '../../shared/diff/index.ts';
import { GROUP, NETWORK, SUBSCRIPTION } from './support.ts';

const location = 'westeurope';
const VNET = `${NETWORK}/virtualNetworks/Core_Net`;
const ZONE = `${NETWORK}/dnsZones/example.org`;
const CLUSTER = `${GROUP}/providers/Microsoft.ContainerService/managedClusters/aks`;
const THING = `${GROUP}/providers/Contoso.Things/things`;
const ELSEWHERE = `${SUBSCRIPTION}/resourceGroups/other/providers/Microsoft.Network/routeTables/shared`;
const ROLE = `${SUBSCRIPTION}/providers/Microsoft.Authorization/roleDefinitions/acdd72a7-3385-48ef-bd42-f606fba81ae7`;
const GUID = '5b0e7c1a-92d4-4f38-8a6b-3c1d9e7f2b40';

const pool = (name, mode, more = {}) => ({ name, mode, count: 1, vmSize: 'Standard_D2s_v5', ...more });
const ESTATE = [
  { id: GROUP, location },
  { id: ELSEWHERE, location },
  { id: `${NETWORK}/networkSecurityGroups/web`, location },
  {
    id: VNET,
    location,
    properties: {
      addressSpace: { addressPrefixes: ['10.8.0.0/16'] },
      subnets: [
        {
          name: 'Nodes',
          properties: {
            addressPrefix: '10.8.0.0/22',
            networkSecurityGroup: { id: `${NETWORK}/networkSecurityGroups/WEB` },
            routeTable: { id: ELSEWHERE },
          },
        },
      ],
    },
  },
  { id: ZONE, location: 'global' },
  { id: `${ZONE}/A/*`, properties: { TTL: 60, ARecords: [{ ipv4Address: '203.0.113.1' }] } },
  {
    id: CLUSTER,
    location,
    identity: { type: 'SystemAssigned' },
    properties: {
      dnsPrefix: 'aks',
      agentPoolProfiles: [
        pool('system', 'System', { vnetSubnetID: `${VNET}/subnets/Nodes` }),
        pool('work', 'User', { enableAutoScaling: true, minCount: 1, maxCount: 5 }),
      ],
    },
  },
  {
    id: `${VNET}/providers/Microsoft.Authorization/roleAssignments/${GUID}`,
    properties: { principalId: GUID, roleDefinitionId: ROLE },
  },
];

function azure(override: (url: string) => any = () => undefined) {
  const simulator = new ArmSimulator({ now: () => 0 });
  simulator.seed(structuredClone(ESTATE));
  const arm = { send: async (request) => override(request.url) ?? simulator.handle(request) } as any;
  return { simulator, arm };
}

const answered = (body, status = 200) => ({ status, headers: {}, body });
const labels = (manifests) => manifests.map(({ kind, metadata }) => `${kind}/${metadata.name}`);
const specOf = (manifests, kind) => manifests.find((manifest) => manifest.kind === kind).spec;
const found = (id, body) => ({ id, apiVersion: '2024-03-01', body: { id, location, ...body } });

describe('importing a group', () => {
  it('gives what people made, with references by name inside and by id outside', async () => {
    const { manifests, warnings } = await importResources(azure().arm, GROUP, 'team');
    expect(warnings).toEqual([]);
    expect(labels(manifests).sort()).toEqual([
      'DnsZone/example.org',
      'DnsZonesARecord/example.org-wildcard',
      'ManagedCluster/aks',
      'ManagedClustersAgentPool/aks-work',
      'NetworkSecurityGroup/web',
      'ResourceGroup/hub',
      `RoleAssignment/${GUID}`,
      'VirtualNetwork/core-net',
      'VirtualNetworksSubnet/core-net-nodes',
    ]);
    expect(manifests[0].metadata.annotations).toEqual({ 'plumbline.dev/subscription': SUBSCRIPTION.split('/')[2] });
    expect(specOf(manifests, 'VirtualNetworksSubnet')).toMatchObject({
      azureName: 'Nodes',
      owner: { name: 'core-net' },
      networkSecurityGroup: { reference: { kind: 'NetworkSecurityGroup', name: 'web' } },
      routeTable: { reference: { armId: ELSEWHERE } },
    });
    expect(specOf(manifests, 'ManagedCluster').agentPoolProfiles).toMatchObject([
      { name: 'system', vnetSubnetReference: { name: 'core-net-nodes' } },
    ]);
    expect(specOf(manifests, 'ManagedClustersAgentPool')).not.toHaveProperty('count');
    expect(specOf(manifests, 'RoleAssignment').owner).toMatchObject({ kind: 'VirtualNetwork', name: 'core-net' });
  });

  it('only reads, and gives manifests that are accepted and change nothing', async () => {
    const { arm, simulator } = azure();
    const { manifests } = await importResources(arm, GROUP, 'team');
    expect(new Set(simulator.log.map(({ method }) => method))).toEqual(new Set(['GET']));

    const idOfRef = ({ kind, name }) => {
      const template = templateOf(manifests.find((other) => other.kind === kind && other.metadata.name === name)!);
      return idOf(template, template.owner ? idOfRef((template.owner as any).ref) : SUBSCRIPTION);
    };
    for (const manifest of manifests) {
      expect(checkSpec(documentOf(manifest)).findings).toEqual([]);
      const id = idOfRef({ kind: manifest.kind, name: manifest.metadata.name });
      const wanted = bodyOf(templateOf(manifest), (input) =>
        input.type === 'object' ? idOfRef(input.ref) : undefined,
      );
      expect(compare({ id, wanted, live: simulator.get(id) as any, ignore: [] }).changes).toEqual([]);
    }
  });

  it('follows pages, finds the version of an unknown type, and takes nothing from outside', async () => {
    const { arm } = azure((url) => {
      if (url.includes('/resources?')) return answered({ value: [{ id: ELSEWHERE }], nextLink: '/page/2' });
      if (url === '/page/2') return answered({ value: [{ id: `${THING}/t` }] });
      if (url.includes('/providers/contoso.things?'))
        return answered({
          resourceTypes: [{ resourceType: 'Things', apiVersions: ['2025-01-01-preview', '2023-05-01'] }],
        });
      const properties = { size: 2, adminPassword: 'hunter2', provisioningState: 'Succeeded' };
      return url === `${THING}/t?api-version=2023-05-01`
        ? answered({ id: `${THING}/t`, name: 't', location, properties })
        : undefined;
    });
    const { manifests, warnings } = await importResources(arm, GROUP, 'team');
    expect(labels(manifests)).toEqual(['ResourceGroup/hub', 'ArmResource/t']);
    expect(manifests[1].spec).toEqual({
      type: 'Contoso.Things/things',
      apiVersion: '2023-05-01',
      owner: { group: 'resources.azure.com', kind: 'ResourceGroup', name: 'hub' },
      body: { location, properties: { size: 2 } },
    });
    expect(warnings).toEqual([
      expect.stringContaining('leaves out properties.adminPassword'),
      expect.stringContaining('review'),
    ]);
  });

  it.each([GROUP, `${THING}/t`])('fails for %s while the versions of an unknown type cannot be read', async (id) => {
    const { arm } = azure((url) => {
      if (url.includes('/resources?')) return answered({ value: [{ id: `${THING}/t` }] });
      return url.includes('/providers/contoso.things?') ? answered({ error: { code: 'ServerBusy' } }, 503) : undefined;
    });
    await expect(importResources(arm, id, 'team')).rejects.toMatchObject({
      findings: [{ code: 'Unreadable', fix: 'Run the import again in a minute.' }],
    });
  });

  it("does not take a proxy's 404 for an unknown provider", async () => {
    const { arm } = azure((url) => {
      if (url.includes('/resources?')) return answered({ value: [{ id: `${THING}/t` }] });
      return url.includes('/providers/contoso.things?') ? answered('<html>Not Found</html>', 404) : undefined;
    });
    await expect(importResources(arm, GROUP, 'team')).rejects.toMatchObject({ findings: [{ code: 'Unreadable' }] });
  });

  it('warns of what it may not read, and fails on a passing fault', async () => {
    const failing = (status, code) =>
      azure((url) => (url.startsWith(ZONE) ? answered({ error: { code } }, status) : undefined));
    const { warnings } = await importResources(failing(403, 'AuthorizationFailed').arm, GROUP, 'team');
    expect(warnings).toEqual([expect.stringContaining(`Left out ${ZONE}`)]);
    await expect(importResources(failing(503, 'ServiceUnavailable').arm, GROUP, 'team')).rejects.toThrow(ZONE);
  });
});

describe('importing a resource', () => {
  it('brings its children, and names its owner by id', async () => {
    const { manifests } = await importResources(azure().arm, ZONE, 'team');
    expect(manifests.map(({ spec }) => spec!.owner)).toEqual([{ armId: GROUP }, { name: 'example.org' }]);
  });

  it.each([
    ['hub', 422, 'MalformedArmId'],
    [SUBSCRIPTION, 422, 'UnsupportedScope'],
    [`${NETWORK}/routeTables/none`, 404, 'NotFound'],
    [`${SUBSCRIPTION}/resourceGroups/nodes`, 422, 'ManagedResourceGroup'],
  ])('refuses %s', async (id, status, code) => {
    const { arm } = azure((url) =>
      url.includes('/nodes?') ? answered({ id, managedBy: CLUSTER, properties: {} }) : undefined,
    );
    await expect(importResources(arm, id, 'team')).rejects.toMatchObject({ status, findings: [{ code }] });
  });
});

describe('manifestsOf', () => {
  it('makes names valid and unique', () => {
    const tables = ['A_b', 'a-B', '_Größe_'].map((name) => found(`${NETWORK}/routeTables/${name}`, {}));
    const { manifests } = manifestsOf(tables, 'team');
    expect(manifests.map(({ metadata, spec }) => [metadata.name, spec!.azureName])).toEqual([
      ['gro-e', '_Größe_'],
      ['a-b', 'a-B'],
      ['a-b-2', 'A_b'],
    ]);
  });

  it('leaves out the reference that would close a cycle', () => {
    const citing = (name, other) => found(`${THING}/${name}`, { properties: { peer: { id: `${THING}/${other}` } } });
    const { manifests, warnings } = manifestsOf([citing('a', 'b'), citing('b', 'a')], 'team');
    expect(manifests.map(({ spec }: any) => spec.body.properties?.peer.reference.name)).toEqual(['b', undefined]);
    expect(warnings[0]).toContain('cycle');
  });

  it('leaves out secrets, addresses that Azure chose, and what Kubernetes made', () => {
    const { manifests } = manifestsOf(
      [
        found(CLUSTER, { properties: { windowsProfile: { adminUsername: 'ops', adminPassword: 'hunter2' } } }),
        found(`${NETWORK}/publicIPAddresses/mine`, { properties: { ipAddress: '203.0.113.5' } }),
        found(`${NETWORK}/publicIPAddresses/service`, { tags: { 'k8s-azure-service': 'default/web' } }),
      ],
      'team',
    );
    expect(labels(manifests)).toEqual(['ManagedCluster/aks', 'PublicIPAddress/mine']);
    expect(JSON.stringify(manifests)).not.toMatch(/hunter2|203\.0\.113\.5/);
  });
});
