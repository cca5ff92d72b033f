import { readFileSync } from 'node:fs';
import { describe, expect, it } from 'vitest';
import { findKind, kindOfType, KINDS } from '../../shared/catalog/kinds.ts';
import { wireShapeOf } from '../../shared/catalog/wire.ts';
import { kindsPage } from '../../tools/catalog/kinds-page.ts';

it('docs/reference/kinds.md is what `npm run catalog:page` gives', () => {
  expect(readFileSync('docs/reference/kinds.md', 'utf8')).toBe(kindsPage());
});

describe('kinds', () => {
  it('each has a name and a type of its own, a body, and an owner unless it needs none', () => {
    for (const kind of KINDS) {
      expect(findKind(kind.group, kind.kind)).toBe(kind);
      expect(kindOfType(kind.armType.toUpperCase())).toBe(kind);
      expect(kind.shape().fields.get('id')?.readOnly, kind.kind).toBe(true);
    }
    const unowned = KINDS.filter(({ parent, extension }) => !parent && !extension).map(({ kind }) => kind);
    expect(unowned).toEqual(['ResourceGroup', 'Alias']);
  });
});

describe('wire shapes', () => {
  const at = (type, path) =>
    path.split('.').reduce((shape, step) => (step === '[]' ? shape.item() : shape.field(step)), wireShapeOf(type));

  it.each([
    ['Network/virtualNetworks', 'properties.subnets.[]', { isReference: false, readOnly: false }],
    ['Network/virtualNetworks', 'properties.subnets.[].properties.routeTable', { isReference: true }],
    ['Network/networkSecurityGroups', 'properties.subnets.[]', { isReference: true, readOnly: true }],
    ['Network/privateLinkServices', 'properties.loadBalancerFrontendIpConfigurations.[]', { isReference: true }],
    ['Network/azureFirewalls', 'properties.managementIpConfiguration', { isReference: false }],
    ['Network/publicIPAddresses', 'PROPERTIES.publicipallocationmethod', { isEnum: true }],
    ['Network/dnsZones/A', 'properties.fqdn', { readOnly: true }],
    ['Network/routeTables', 'tags', { isMap: true }],
    ['Network/firewallPolicies/ruleCollectionGroups', 'properties.ruleCollections.[].action.type', { isEnum: true }],
    ['Storage/storageAccounts', 'properties.primaryEndpoints', { readOnly: true }],
    ['ContainerService/managedClusters', 'properties.windowsProfile.adminPassword', { secret: true }],
  ])('%s %s is %j', (type, path, expected) => {
    expect(at(`Microsoft.${type}`, path)).toMatchObject(expected);
  });

  it('knows nothing of other types and fields', () => {
    expect(wireShapeOf('Contoso.Things/things')).toBeUndefined();
    expect(at('Microsoft.Network/routeTables', 'constructor')).toBeUndefined();
  });
});
