// Changes that take more than a plain PUT, and states that `Succeeded` hides, through the HTTP API.
import { describe, expect, it } from 'vitest';
import { apiWith } from '../api/harness.ts';
import { annotated, byId, group, inGroup, networkId, subnet, vnet } from '../support/manifests.ts';
import { HOUR, MINUTE, SECOND, textOf, World, type WorldOptions } from '../support/world.ts';
import { cluster, CLUSTER_ID, expectAtRest, live, pause, peering, resume, VNET_ID } from './support.ts';

async function serving(objects: object[], options?: WorldOptions) {
  const world = new World(options);
  const service = new Proxy(
    {},
    {
      get:
        (_, name) =>
        (...args) =>
          world.call((real) => real[name](...args)),
    },
  );
  const { call } = apiWith({ mode: 'none' }, service);
  const post = (path: string, body: object[]) => call('POST', path, { body: textOf(body) });
  const submit = async (body: object[]) => {
    const { status, json } = await post('/requests', body);
    expect([status, json.errors]).toEqual([202, undefined]);
    return json;
  };
  const apply = async (body: object[]) => world.outcome(await submit(body));
  const statusOf = async (label: string) => (await call('GET', `/namespaces/default/resources/${label}`)).json.status;
  const planned = async (body: object[]) =>
    (await post('/plan', body)).json.resources.flatMap(({ writes }) =>
      writes.map(({ method, id }) => `${method} ${id.split('/').at(-1)}`),
    );
  expect((await apply([group(), ...objects])).status).toBe('Succeeded');
  await world.pass(5 * SECOND);
  let since = world.arm.log.length;
  /** What has been written since the last call. */
  const written = () =>
    world.arm.log
      .slice(since, (since = world.arm.log.length))
      .filter(({ method, caller }) => method !== 'GET' && caller === 'plumbline')
      .map(({ method, id, status }) => `${method} ${id.split('/').at(-1)}${status >= 400 ? ` ${status}` : ''}`);
  return { world, post, submit, apply, statusOf, planned, written };
}

const arm = (world: World, method: string, id: string, body?: object) =>
  world.arm.handle({ method, url: `${id}?api-version=2024-09-01`, body });
const login = (password: string) => ({
  apiVersion: 'v1',
  kind: 'Secret',
  metadata: { name: 'login' },
  stringData: { password },
});
const [OLD, NEW, THIRD] = ['old-walnut-harbour', 'new-quince-lantern', 'third-medlar-compass'];
const fromLogin = { name: 'login', key: 'password' };

describe("azure-cli 12713: a cluster's service principal", () => {
  const aks = (spec = {}, clientId = 'app') =>
    cluster({ identity: undefined, servicePrincipalProfile: { clientId, secret: fromLogin }, ...spec });
  const RESET = 'POST resetServicePrincipalProfile';
  /** AKS takes a PUT only with the secret that is in force. */
  const isInForce = (world: World, secret: string) => {
    const body = live(world, CLUSTER_ID);
    body.properties.servicePrincipalProfile.secret = secret;
    return arm(world, 'PUT', CLUSTER_ID, body).status === 200;
  };

  it('gets its new secret by the reset action, as planned, before other changes and in secret', async () => {
    const { world, apply, planned, written, post } = await serving([login(OLD), aks()]);
    const next = [login(NEW), aks({ tags: { a: 'b' } })];
    const plan = await post('/plan', next);
    expect(await planned(next)).toEqual([RESET, 'PUT aks']);
    expect((await apply(next)).status).toBe('Succeeded');
    expect(written()).toEqual([RESET, 'PUT aks']);
    await expectAtRest(world);
    expect(JSON.stringify([plan.json, world.logs, world.store.rows('objects')])).not.toMatch(/walnut|quince/);
    expect([isInForce(world, OLD), isInForce(world, NEW)]).toEqual([false, true]);
  });

  it('is swapped for another by the same action', async () => {
    const { world, apply, written } = await serving([login(OLD), aks()]);
    expect((await apply([login(NEW), aks({}, 'other')])).status).toBe('Succeeded');
    expect(written()).toEqual([RESET]);
    expect(live(world, CLUSTER_ID).properties.servicePrincipalProfile).toEqual({ clientId: 'other' });
  });

  it('does not stand in the way of an edit after someone else has reset it', async () => {
    const { world, apply } = await serving([login(OLD), aks()]);
    arm(world, 'POST', `${CLUSTER_ID}/resetServicePrincipalProfile`, { clientId: 'app', secret: THIRD });
    expect((await apply([aks({ tags: { a: 'b' } })])).status).toBe('Succeeded');
    expect(isInForce(world, THIRD)).toBe(true);
  });

  it('waits out a pause, and ends with the last secret despite a crash and an edit on the way', async () => {
    const { world, submit, written, statusOf } = await serving([login(OLD), aks()], { sweep: true });
    await pause(world, {});
    await submit([login(NEW)]);
    await world.pass(MINUTE);
    expect([written(), (await statusOf('ManagedCluster/aks')).phase]).toEqual([[], 'Paused']);
    await resume(world, {});
    while (written().length === 0) await world.pass(100);
    world.crash();
    await submit([login(THIRD)]);
    await world.pass(15 * MINUTE);
    expect((await statusOf('ManagedCluster/aks')).phase).toBe('Ready');
    expect(isInForce(world, THIRD)).toBe(true);
  });
});

describe("TF 11673: a VPN connection's shared key", () => {
  const ID = networkId('connections/office');
  const connection = (tags = {}) => ({
    apiVersion: 'plumbline.dev/v1',
    kind: 'ArmResource',
    metadata: { name: 'office' },
    spec: {
      type: 'Microsoft.Network/connections',
      apiVersion: '2024-03-01',
      owner: { group: 'resources.azure.com', kind: 'ResourceGroup', name: 'rg' },
      body: {
        location: 'westeurope',
        tags,
        properties: { connectionType: 'IPsec', sharedKey: { valueFrom: { secretKeyRef: fromLogin } } },
      },
    },
  });
  const keyOf = (world: World) => (arm(world, 'GET', `${ID}/sharedkey`).body as any).value;

  it('is set at its own endpoint, and shown nowhere', async () => {
    const { world, apply, planned, written, statusOf } = await serving([login(OLD), connection()]);
    expect(await planned([login(NEW), connection()])).toEqual(['PUT sharedkey']);
    expect((await apply([login(NEW), connection()])).status).toBe('Succeeded');
    expect([written(), keyOf(world)]).toEqual([['PUT sharedkey'], NEW]);
    const shown = [await statusOf('ArmResource/office'), world.logs, world.store.rows('objects')];
    expect(JSON.stringify(shown)).not.toMatch(/walnut|quince/);
  });

  it.each([{ kind: 'fail' }, { kind: 'error', status: 500 }])('is not taken for applied after %o', async (fault) => {
    const { world, apply } = await serving([login(OLD), connection()]);
    world.arm.inject({ ...fault, method: 'PUT', count: 1 } as any);
    expect((await apply([login(NEW), connection({ a: 'b' })])).status).toBe('Succeeded');
    expect([keyOf(world), live(world, ID).tags]).toEqual([NEW, { a: 'b' }]);
  });
});

describe('peerings', () => {
  const HUB_ID = networkId('virtualNetworks/hub');
  const [UP, DOWN] = [`${VNET_ID}/virtualNetworkPeerings/vnet-to-hub`, `${HUB_ID}/virtualNetworkPeerings/hub-to-vnet`];
  const label = (id: string) => `VirtualNetworksVirtualNetworkPeering/${id.split('/').at(-1)}`;
  const space = (...addressPrefixes: string[]) => ({ addressSpace: { addressPrefixes } });
  const hub = vnet('hub', space('10.2.0.0/16'));
  const grown = vnet('hub', space('10.2.0.0/16', '10.3.0.0/16'));
  const PAIR = [vnet(), hub, peering('vnet', 'hub'), peering('hub', 'vnet')];
  const to = (id: string, more = {}) => ({ properties: { remoteVirtualNetwork: { id }, ...more } });
  const states = (world: World) =>
    [UP, DOWN]
      .map((id) => live(world, id)?.properties)
      .map((each) => `${each?.peeringState} ${each?.peeringSyncLevel}`);
  const WORKING = ['Connected FullyInSync', 'Connected FullyInSync'];

  it('TF 18444: a request that grows a network syncs the far side, as planned, before it succeeds', async () => {
    const { world, apply, planned, written } = await serving(PAIR);
    const next = PAIR.with(1, grown);
    expect(await planned(next)).toEqual(['PUT hub', 'PUT vnet-to-hub?syncRemoteAddressSpace=true']);
    expect((await apply(next)).status).toBe('Succeeded');
    expect([written(), states(world)]).toEqual([['PUT hub', 'PUT vnet-to-hub'], WORKING]);
    await expectAtRest(world);
  });

  it('are synced when only the network is applied, inline ones too', async () => {
    const inline = vnet('vnet', {
      virtualNetworkPeerings: [{ name: 'vnet-to-hub', remoteVirtualNetwork: byId(HUB_ID) }],
    });
    const { world, apply, statusOf } = await serving([inline, hub, peering('hub', 'vnet')]);
    await apply([grown]);
    await world.pass(2 * MINUTE);
    expect([states(world), (await statusOf(label(DOWN))).reason]).toEqual([WORKING, 'Succeeded']);
  });

  it('are synced by the hourly check when no event tells of a network that is not ours', async () => {
    const { world, apply } = await serving([vnet()], { events: false, sweep: true });
    world.arm.put(HUB_ID, { location: 'westeurope', properties: space('10.2.0.0/16') });
    world.arm.put(DOWN, to(VNET_ID));
    await apply([peering('vnet', 'hub', { remoteVirtualNetwork: byId(HUB_ID) })]);
    await world.pass(2 * HOUR);
    world.arm.edit(HUB_ID, { properties: space('10.2.0.0/16', '10.3.0.0/16') });
    expect(states(world)).toEqual(['Connected LocalNotInSync', 'Connected RemoteNotInSync']);
    await world.pass(1.3 * HOUR);
    expect(states(world)).toEqual(WORKING);
  });

  it("say what the far side's owner must do, and leave their half alone", async () => {
    const { world, apply, statusOf, written } = await serving([vnet(), hub, peering('hub', 'vnet')]);
    expect(await statusOf(label(DOWN))).toMatchObject({ phase: 'Ready', reason: 'PeeringInitiated' });
    world.arm.put(UP, to(HUB_ID));
    expect((await apply([grown, peering('hub', 'vnet')])).status).toBe('Failed');
    expect(await statusOf(label(DOWN))).toMatchObject({ phase: 'Stalled', reason: 'RemotePeeringNotInSync' });
    expect(written()).toEqual(['PUT hub']);

    world.arm.remove(UP);
    await world.pass(MINUTE);
    expect(await statusOf(label(DOWN))).toMatchObject({ phase: 'Stalled', reason: 'PeeringInitiated' });
    world.arm.put(UP, to(HUB_ID));
    await world.pass(5 * MINUTE);
    expect([states(world), (await statusOf(label(DOWN))).phase]).toEqual([WORKING, 'Ready']);
  });

  it.each([
    ['', PAIR],
    [
      ' though one comes after the other',
      PAIR.with(2, annotated(PAIR[2], { 'plumbline.dev/depends-on': label(DOWN) })),
    ],
  ])('TF 14051: are both connected again after either is deleted outside%s', async (_, objects) => {
    const { world, statusOf, written } = await serving(objects);
    for (const [lost, survivor] of [
      [UP, DOWN],
      [DOWN, UP],
    ]) {
      world.arm.remove(lost);
      await world.pass(3 * MINUTE);
      expect(written()).toEqual([survivor, lost].map((id) => `PUT ${id.split('/').at(-1)}`));
      expect(states(world)).toEqual(WORKING);
      for (const id of [UP, DOWN])
        expect(await statusOf(label(id))).toMatchObject({ phase: 'Ready', reason: 'Succeeded' });
    }
  });

  it('are not repaired during a pause', async () => {
    const { world, written } = await serving(PAIR);
    await pause(world, {});
    world.arm.remove(UP);
    await world.pass(3 * MINUTE);
    expect(written()).toEqual([]);
    await resume(world, {});
    await world.pass(3 * MINUTE);
    expect(states(world)).toEqual(WORKING);
  });

  it('back off, and stall with the cure, if a repair does not help', async () => {
    const { world, statusOf, written } = await serving(PAIR);
    const body = live(world, UP);
    world.arm.pin(UP, { ...body, etag: undefined, properties: { ...body.properties, peeringState: 'Disconnected' } });
    await world.reconcile(label(UP));
    await world.pass(HOUR);
    expect(await statusOf(label(UP))).toMatchObject({ phase: 'Stalled', reason: 'PeeringDisconnected' });
    expect(written().length).toBeLessThan(15);
  });

  it('are synced in a hub that offers its gateway, though the spoke comes after the hub', async () => {
    const { world, apply } = await serving([
      vnet(),
      hub,
      subnet('gw', '10.2.0.0/27', { owner: { name: 'hub' }, azureName: 'GatewaySubnet' }),
    ]);
    const ipConfigurations = [{ name: 'a', properties: { subnet: { id: `${HUB_ID}/subnets/GatewaySubnet` } } }];
    world.arm.put(networkId('virtualNetworkGateways/gw'), { location: 'westeurope', properties: { ipConfigurations } });
    const pair = (more = {}) => [
      peering('vnet', 'hub', { useRemoteGateways: true, ...more }),
      peering('hub', 'vnet', { allowGatewayTransit: true }),
    ];
    expect((await apply(pair())).status).toBe('Succeeded');
    expect((await apply([grown, ...pair({ allowForwardedTraffic: true })])).status).toBe('Succeeded');
    expect(states(world)).toEqual(WORKING);
  });

  it('are not Ready, and not written, while disconnected under drift: report', async () => {
    const reporting = annotated(peering('hub', 'vnet'), { 'plumbline.dev/drift': 'report' });
    const { world, statusOf, written } = await serving(PAIR.with(3, reporting));
    world.arm.remove(UP);
    await world.pass(3 * MINUTE);
    expect(await statusOf(label(DOWN))).toMatchObject({ phase: 'Stalled', reason: 'PeeringDisconnected' });
    expect(await statusOf(label(UP))).toMatchObject({ phase: 'Stalled', reason: 'RemotePeeringIsDisconnected' });
    expect(written()).toEqual([]);
  });

  it("ResourceModules 731: a second spoke with the first one's range is refused, be the first declared or live", async () => {
    const second = [vnet('twin'), peering('twin', 'hub')];
    const declared = await serving(PAIR);
    const found = await serving([hub]);
    found.world.arm.put(VNET_ID, { location: 'westeurope', properties: space('10.1.0.0/16') });
    found.world.arm.put(DOWN, to(VNET_ID));
    for (const { post, written } of [declared, found]) {
      expect(await post('/requests', second)).toMatchObject({ status: 422, codes: ['PeersOverlap'] });
      expect(written()).toEqual([]);
    }
    const intoPeer = vnet('hub', space('10.2.0.0/16', '10.1.128.0/24'));
    expect((await found.post('/requests', [intoPeer])).codes).toEqual(['PeeredNetworksOverlap']);
  });

  it('cannot use a remote gateway beside an own one', async () => {
    const { world, post } = await serving([vnet(), hub, subnet('gw', '10.1.0.0/27', { azureName: 'GatewaySubnet' })]);
    const ipConfigurations = [{ name: 'a', properties: { subnet: { id: `${VNET_ID}/subnets/GatewaySubnet` } } }];
    world.arm.put(networkId('virtualNetworkGateways/own'), {
      location: 'westeurope',
      properties: { ipConfigurations },
    });
    const { codes } = await post('/requests', [peering('vnet', 'hub', { useRemoteGateways: true })]);
    expect(codes).toContain('RemoteGatewayConflict');
  });
});

describe('a state of its own', () => {
  it('a stopped cluster is not Ready and not written, and gets its changes once it runs', async () => {
    const { world, apply, statusOf, written } = await serving([cluster()]);
    arm(world, 'POST', `${CLUSTER_ID}/stop`);
    await world.pass(2 * MINUTE);
    expect(await statusOf('ManagedCluster/aks')).toMatchObject({ phase: 'Stalled', reason: 'Stopped' });
    expect((await apply([cluster({ tags: { a: 'b' } })])).status).toBe('Failed');
    expect(written()).toEqual([]);
    arm(world, 'POST', `${CLUSTER_ID}/start`);
    await world.pass(5 * MINUTE);
    expect([(await statusOf('ManagedCluster/aks')).phase, live(world, CLUSTER_ID).tags]).toEqual(['Ready', { a: 'b' }]);
  });

  it('a private endpoint is Ready only while its connection is approved', async () => {
    const ID = networkId('privateEndpoints/db');
    const { world, apply, statusOf, written } = await serving([vnet(), subnet('a', '10.1.0.0/24')]);
    world.arm.put(networkId('privateLinkServices/theirs'), { location: 'westeurope' });
    const privateLinkServiceConnections = [
      { name: 'c', privateLinkServiceReference: { armId: networkId('privateLinkServices/theirs') } },
    ];
    await apply([
      inGroup('PrivateEndpoint', 'db', { subnet: byId(`${VNET_ID}/subnets/a`), privateLinkServiceConnections }),
    ]);
    written();
    for (const [status, reason] of [
      ['Pending', 'ConnectionPending'],
      ['Rejected', 'ConnectionRejected'],
      ['Approved', 'Succeeded'],
    ]) {
      world.arm.edit(
        ID,
        (body: any) =>
          (body.properties.privateLinkServiceConnections[0].properties.privateLinkServiceConnectionState = { status }),
      );
      await world.pass(MINUTE);
      expect((await statusOf('PrivateEndpoint/db')).reason).toBe(reason);
    }
    expect(written()).toEqual([]);
  });
});
