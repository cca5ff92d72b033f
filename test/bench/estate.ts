// What every measure builds. The group is there already, so nothing declares it.
import { ZERO_SUBSCRIPTION } from '../../sandbox/settings.ts';

export const LOCATION = 'westeurope';
export const GROUP = 'bench';
export const OPERATION_MS = 3000;
export const CALL_MS = 100;
/** A prefix, then an address from it. */
export const LONGEST_CHAIN_MS = 2 * OPERATION_MS;

export const OPERATIONS = { operationMs: OPERATION_MS, retryAfterSeconds: OPERATION_MS / 1000 };

export const groupId = (subscription = ZERO_SUBSCRIPTION) => `/subscriptions/${subscription}/resourceGroups/${GROUP}`;

export const groupSeed = (subscription?: string) => [{ id: groupId(subscription), location: LOCATION }];

export const times = (count: number) => Array.from({ length: count }, (_, index) => index);

const manifest = (kind: string, name: string, spec: object) => ({
  apiVersion: 'network.azure.com/v1api20240301',
  kind,
  metadata: { name },
  spec,
});

export type Declared = ReturnType<typeof manifest>;

const placed = (subscription?: string) => ({
  owner: { armId: groupId(subscription) },
  location: LOCATION,
  tags: { estate: GROUP },
});

/** Each cell is a prefix, three addresses from it, an NSG, a VNet and two subnets. At most 256 cells. */
export function cells(count: number, subscription?: string): Declared[] {
  const place = placed(subscription);
  const sku = { name: 'Standard' };
  return times(count).flatMap((cell) => [
    manifest('PublicIPPrefix', `prefix-${cell}`, { ...place, sku, prefixLength: 29 }),
    ...times(3).map((index) =>
      manifest('PublicIPAddress', `address-${cell}-${index}`, {
        ...place,
        sku,
        publicIPAllocationMethod: 'Static',
        publicIPPrefix: { reference: { group: 'network.azure.com', kind: 'PublicIPPrefix', name: `prefix-${cell}` } },
      }),
    ),
    manifest('NetworkSecurityGroup', `nsg-${cell}`, place),
    manifest('VirtualNetwork', `vnet-${cell}`, { ...place, addressSpace: { addressPrefixes: [`10.${cell}.0.0/16`] } }),
    ...times(2).map((index) =>
      manifest('VirtualNetworksSubnet', `subnet-${cell}-${index}`, {
        owner: { name: `vnet-${cell}` },
        addressPrefix: `10.${cell}.${index}.0/24`,
      }),
    ),
  ]);
}

export function oneVnet(subnets: number): Declared[] {
  return [
    manifest('VirtualNetwork', 'wide', { ...placed(), addressSpace: { addressPrefixes: ['10.0.0.0/8'] } }),
    ...times(subnets).map((index) =>
      manifest('VirtualNetworksSubnet', `wide-${index}`, {
        owner: { name: 'wide' },
        addressPrefix: `10.${index >> 8}.${index % 256}.0/24`,
      }),
    ),
  ];
}

export function oneNsg(rules: number): Declared[] {
  const ends = { sourceAddressPrefix: '10.0.0.0/8', sourcePortRange: '*', destinationAddressPrefix: '*' };
  const spec = { owner: { name: 'guard' }, direction: 'Inbound', access: 'Allow', protocol: 'Tcp', ...ends };
  return [
    manifest('NetworkSecurityGroup', 'guard', placed()),
    ...times(rules).map((index) =>
      manifest('NetworkSecurityGroupsSecurityRule', `guard-${index}`, {
        ...spec,
        priority: 100 + index,
        destinationPortRange: String(1000 + index),
      }),
    ),
  ];
}

export const namesOf = (estate: Declared[]) =>
  estate.map(({ kind, metadata }) => ({ namespace: 'default', kind, name: metadata.name }));
