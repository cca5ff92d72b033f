import { describe, expect, it } from 'vitest';
import {
  address,
  annotated,
  byId,
  byName,
  group,
  GROUP_ID,
  inGroup,
  networkId,
  nsg,
  prefix,
  subnet,
  vnet,
} from '../support/manifests.ts';
import { MINUTE, World } from '../support/world.ts';
import {
  actingAs,
  applied,
  assignment,
  cluster,
  CLUSTER_ID,
  identity,
  lastBody,
  pool,
  refused,
  sent,
  systemPool,
} from './support.ts';

const waiving = (manifest, codes) => annotated(manifest, { 'plumbline.dev/skip-checks': codes });
const outbound = (loadBalancerProfile, spec = {}) => cluster({ networkProfile: { loadBalancerProfile }, ...spec });
const through = (reference, more = {}, spec = {}) =>
  outbound({ outboundIPs: { publicIPs: [reference] }, ...more }, spec);
const inSubnet = {
  agentPoolProfiles: [systemPool({ vnetSubnetReference: byName('VirtualNetworksSubnet', 'nodes').reference })],
};
const ownAddress = byName('PublicIPAddress', 'out');
const scaling = (maxCount) => systemPool({ count: undefined, enableAutoScaling: true, minCount: 3, maxCount });
const VAGUE = 'InvalidLoadBalancerProfileOutboundIPs';

const MISTAKES = [
  {
    why: 'an outbound id of type publicIP',
    others: [address('out')],
    culprit: through(byId(networkId('publicIP/out'))),
    code: 'OutboundIPWrongType',
    words: [/publicIP\/out/, /publicIPAddresses/],
    azure: VAGUE,
  },
  {
    why: 'a Basic outbound address',
    seed: [
      {
        id: networkId('publicIPAddresses/old'),
        location: 'westeurope',
        sku: { name: 'Basic' },
        properties: { publicIPAllocationMethod: 'Static' },
      },
    ],
    culprit: through(byId(networkId('publicIPAddresses/old'))),
    code: 'OutboundIPBasicSku',
    words: [/\bold\b.*Basic/, /Standard/],
    azure: VAGUE,
  },
  {
    why: 'an outbound prefix with an address drawn from it',
    others: [prefix(), address('drawn', { publicIPPrefix: byName('PublicIPPrefix', 'prefix') })],
    culprit: outbound({ outboundIPPrefixes: { publicIPPrefixes: [byName('PublicIPPrefix', 'prefix')] } }),
    code: 'OutboundPrefixHasAddresses',
    words: [/PublicIPAddress\/drawn/, /outboundIPs\.publicIPs/],
    azure: VAGUE,
  },
  {
    why: 'an outbound address in another region',
    others: [address('out', { location: 'northeurope' })],
    culprit: through(ownAddress),
    code: 'OutboundIPWrongRegion',
    words: [/northeurope/],
    azure: VAGUE,
  },
  {
    why: '7,104 ports a node for 15 nodes on one address',
    others: [address('out')],
    culprit: through(ownAddress, { allocatedOutboundPorts: 7104 }, { agentPoolProfiles: [scaling(15)] }),
    code: 'SnatPortsExceeded',
    words: [/7,104 ports x \(15 nodes/, /2 outbound addresses/],
    azure: 'InvalidLoadBalancerProfileAllocatedOutboundPorts',
  },
  {
    why: 'a subnet inside the default service range',
    others: [vnet('vnet', { addressSpace: { addressPrefixes: ['10.0.0.0/16'] } }), subnet('nodes', '10.0.1.0/24')],
    culprit: cluster(inSubnet),
    code: 'ServiceCidrOverlap',
    words: [/10\.0\.0\.0\/16/, /default/, /10\.0\.1\.0\/24/],
    azure: 'ServiceCidrOverlapExistingSubnetsCidr',
  },
  {
    why: "a managed NAT gateway with the user's own subnet",
    others: [vnet(), subnet('nodes', '10.1.1.0/24')],
    culprit: cluster({ ...inSubnet, networkProfile: { outboundType: 'managedNATGateway' } }),
    code: 'OutboundTypeMismatch',
    words: [/userAssignedNATGateway/],
    azure: 'InvalidParameter',
  },
];

describe.each(MISTAKES)('$why', ({ seed = [], others = [], culprit, code, words, azure }) => {
  const newWorld = () => {
    const world = new World();
    world.arm.seed(seed);
    return world;
  };
  const expectExplained = ({ message, fix }: any) => words.forEach((each) => expect(`${message} ${fix}`).toMatch(each));

  it('is refused in the request that brings it all', async () => {
    const { status, errors } = await refused(newWorld(), [culprit, group(), ...others]);
    const own = errors.filter(({ resource }) => resource === 'ManagedCluster/aks');
    expect([status, own]).toMatchObject([422, [{ code, line: expect.any(Number) }]]);
    expectExplained(own[0]);
  });

  it('is refused against stored objects, and against Azure alone', async () => {
    const world = newWorld();
    await applied(world, [group(), ...others]);
    expect((await refused(world, culprit)).codes).toEqual([code]);

    const names = others.map(({ kind, metadata }) => `${kind}/${metadata.name}`);
    const ids = new Map<string, string>();
    for (const name of names) ids.set(name, (await world.status(name)).id);
    const byIds = JSON.stringify(culprit, (_, value) =>
      ids.has(`${value?.kind}/${value?.name}`) ? { armId: ids.get(`${value.kind}/${value.name}`) } : value,
    );
    const stranger = new World({ stage: world.stage, name: 'stranger' });
    expect((await refused(stranger, [group(), JSON.parse(byIds)])).codes).toEqual([code]);
  });

  it("meets Azure's own error when waived, and status explains it", async () => {
    const world = newWorld();
    await applied(world, [group(), ...others]);
    expect((await world.apply(waiving(culprit, code))).status).toBe('Failed');
    const status = await world.status('ManagedCluster/aks');
    expect(status).toMatchObject({ phase: 'Stalled', reason: azure });
    expectExplained(status);
  });

  it('reaches Azure when waived in the request that brings it all', async () => {
    // An address that it does not cite would otherwise race it.
    const after = [group(), ...others].map(({ kind, metadata }) => `${kind}/${metadata.name}`).join(', ');
    const last = annotated(culprit, { 'plumbline.dev/skip-checks': code, 'plumbline.dev/depends-on': after });
    const request = await newWorld().apply([last, group(), ...others]);
    expect(request.resources.filter(({ phase }) => phase === 'Stalled')).toHaveLength(1);
  });
});

describe('defaults', () => {
  it('give a pool scale sets and an autoscaled one its minCount, inline or not', async () => {
    const world = new World();
    const extra = pool('extra', { count: undefined, enableAutoScaling: true, minCount: 2, maxCount: 4 });
    await applied(world, [group(), cluster({ agentPoolProfiles: [scaling(5)] }), extra]);
    expect(lastBody(world, 'aks').properties.agentPoolProfiles).toMatchObject([
      { type: 'VirtualMachineScaleSets', count: 3 },
    ]);
    expect(lastBody(world, 'extra').properties).toMatchObject({ type: 'VirtualMachineScaleSets', count: 2 });
  });
});

describe('an identity with no right on the outbound address', () => {
  const objects = [group(), identity(), address('out'), through(ownAddress, {}, actingAs())];

  it('is warned of, explained when Azure refuses, and cured by the assignment', async () => {
    const world = new World({ arm: { enforceClusterRights: true } });
    const request = await world.apply(objects);
    expect(request.warnings).toMatchObject([{ code: 'ClusterIdentityLacksRole' }]);
    expect(request.warnings[0].fix).toMatch(new RegExp(`Network Contributor.*${networkId('publicIPAddresses/out')}`));
    expect(await world.status('ManagedCluster/aks')).toMatchObject({
      reason: 'LinkedAuthorizationFailed',
      fix: request.warnings[0].fix,
    });

    expect((await applied(world, [...objects, assignment()])).warnings).toEqual([]);
  });
});

describe('a fixed field', () => {
  it.each([
    [
      'inline',
      (vmSize) => cluster({ agentPoolProfiles: [systemPool(), systemPool({ name: 'work', vmSize })] }),
      'spec.agentPoolProfiles[1].vmSize',
    ],
    ['on its own', (vmSize) => pool('work', { vmSize }), 'spec.vmSize'],
  ])('of a pool %s is refused with both values, and is Ready once put back', async (_, sized, path) => {
    const world = new World();
    const base = path === 'spec.vmSize' ? [group(), cluster()] : [group()];
    await applied(world, [...base, sized('Standard_D4s_v5')]);
    const { errors } = await refused(world, sized('Standard_D8s_v5'));
    expect(errors).toMatchObject([
      { code: 'FixedFieldChanged', path, message: expect.stringMatching(/D4s_v5.*D8s_v5/) },
    ]);
    const since = world.arm.log.length;
    await applied(world, sized('Standard_D4s_v5'));
    expect(sent(world, since)).toEqual([]);
  });

  it.each([
    ['spec.azureName', nsg('nsg', { azureName: 'renamed' })],
    ['spec.owner', nsg('nsg', { owner: { name: 'other' } })],
    ['spec.owner', nsg('nsg', { owner: { name: 'undeclared' } })],
    ['spec.location', nsg('nsg', { location: 'northeurope' })],
  ])('%s is refused', async (path, changed) => {
    const world = new World();
    await applied(world, [group(), group('other'), nsg()]);
    expect((await refused(world, changed)).errors).toMatchObject([{ code: 'FixedFieldChanged', path }]);
  });

  it('is not changed by another spelling', async () => {
    const world = new World();
    await applied(world, [group(), nsg()]);
    await applied(
      world,
      nsg('nsg', { azureName: 'NSG', owner: { armId: GROUP_ID.toUpperCase() }, location: 'West Europe' }),
    );
    expect(sent(world)).toEqual(['PUT rg', 'PUT nsg']);
  });

  it('can be corrected while Azure has refused to create the resource', async () => {
    const world = new World();
    world.arm.inject({ kind: 'deny', equals: { location: 'northeurope' } });
    expect((await world.apply([group(), nsg('nsg', { location: 'northeurope' })])).status).toBe('Failed');
    await applied(world, nsg('nsg', { azureName: 'better' }));
  });
});

describe('what runs already', () => {
  const rule = (name, priority) => ({ name, priority, direction: 'Inbound', access: 'Allow', protocol: 'Tcp' });
  const pools = [systemPool({ type: 'AvailabilitySet' })];
  const old = (spec = {}) => cluster({ agentPoolProfiles: pools, ...spec });
  const running = () => {
    const world = new World();
    const properties = { dnsPrefix: 'aks', agentPoolProfiles: pools };
    world.arm.seed([{ id: CLUSTER_ID, location: 'westeurope', identity: { type: 'SystemAssigned' }, properties }]);
    return world;
  };

  it('would be refused if it were new', async () => {
    expect((await refused(new World(), [group(), old()])).codes).toEqual(['AvailabilitySetRetired']);
  });

  it('is adopted, and edited elsewhere', async () => {
    const world = running();
    await applied(world, [group(), old()]);
    expect(sent(world)).toEqual([]);
    await applied(world, old({ tags: { team: 'shop' } }));
    expect(sent(world)).toEqual(['PUT aks']);
  });

  it('excuses no new mistake, even one of the same code', async () => {
    const world = new World();
    const rules = [rule('a', 100), rule('b', 100)];
    const securityRules = rules.map(({ name, ...properties }) => ({ name, properties }));
    const id = networkId('networkSecurityGroups/nsg');
    world.arm.seed([{ id, location: 'westeurope', properties: { securityRules } }]);
    const { warnings } = await applied(world, [group(), nsg('nsg', { securityRules: rules })]);
    expect(warnings).toMatchObject([{ code: 'RulePriorityConflict', message: expect.stringContaining('already') }]);

    const { errors } = await refused(world, nsg('nsg', { securityRules: [...rules, rule('c', 200), rule('d', 200)] }));
    expect(errors).toMatchObject([{ code: 'RulePriorityConflict', message: expect.stringContaining('200') }]);
  });

  it('is not blocked while its group is yet to be declared', async () => {
    expect((await running().submit(old())).warnings.map(({ code }) => code)).toContain('AvailabilitySetRetired');
    expect((await refused(new World(), old())).codes).toEqual(['AvailabilitySetRetired']);
  });

  it('makes room when the same request prunes it', async () => {
    const world = new World();
    const drawing = (...names) => [
      group(),
      prefix('prefix', { prefixLength: 31 }),
      ...names.map((name) => address(name, { publicIPPrefix: byName('PublicIPPrefix', 'prefix') })),
    ];
    await applied(world, drawing('a', 'b'), { stack: 's' });
    expect((await refused(world, drawing('a', 'c'), { stack: 's' })).codes).toEqual(['PrefixFull']);
    await world.submit(drawing('a', 'c'), { stack: 's', prune: true });
    await world.pass(10 * MINUTE);
    expect((await world.status('PublicIPAddress/c')).phase).toBe('Ready');
  });

  it.each([
    ['NAT gateway', (name) => inGroup('NatGateway', name, { publicIpAddresses: [ownAddress] })],
    ['cluster', (name) => ({ ...through(ownAddress), metadata: { name } })],
  ])('gives way to a request that replaces a %s on the same address', async (_, holder) => {
    const world = new World();
    await applied(world, [group(), address('out'), holder('first')], { stack: 's' });
    await applied(world, [group(), address('out'), holder('second')], { stack: 's', prune: true });
  });

  it('is not blocked by a newcomer, which takes the blame', async () => {
    const world = new World();
    const before = [group(), vnet(), subnet('old', '10.1.0.0/24')];
    await applied(world, before);
    await world.pass(MINUTE);
    const { errors } = await refused(world, [subnet('new', '10.1.0.0/25'), ...before]);
    expect(errors).toMatchObject([{ code: 'SubnetsOverlap', resource: 'VirtualNetworksSubnet/new' }]);
  });
});
