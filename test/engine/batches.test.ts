// How a new or adopted parent and its members keep together, and keep their turn.
import { describe, expect, it } from 'vitest';
import { ALWAYS, enqueue } from '../../shared/state/index.ts';
import { sent } from '../admission/support.ts';
import { NSG_ID, rule, running, VNET_ID } from '../day-two/support.ts';
import { address, annotated, byId, byName, group, nsg, subnet, vnet } from '../support/manifests.ts';
import { MINUTE, named, SECOND, TESTER, World } from '../support/world.ts';
import { staleReads } from './support.ts';

it('takes its members along when a new parent comes after more than its group', async () => {
  const world = new World();
  const parent = annotated(vnet(), { 'plumbline.dev/depends-on': 'PublicIPAddress/ip' });
  await world.apply([group(), address('ip'), parent, subnet('a', '10.1.0.0/24'), subnet('b', '10.1.1.0/24')]);
  expect(sent(world)).toEqual(['PUT rg', 'PUT ip', 'PUT vnet']);
});

it('keeps the lock that a member took over from its parent through its operation', async () => {
  const world = await running([], { arm: { operationMs: 20 * SECOND } });
  world.arm.put(VNET_ID, { location: 'westeurope', properties: vnet().spec });
  await world.submit([vnet('vnet', { tags: { team: 'shop' } }), subnet('a', '10.1.0.0/24')]);
  await world.stage.run(60 * SECOND, () => sent(world).includes('PUT a'));
  const request = await world.apply(subnet('b', '10.1.1.0/24'));
  expect([request.status, world.refusedWrites()]).toEqual(['Succeeded', []]);
});

it('does not write a network while a rule is being written in an NSG that its subnet cites', async () => {
  const cited = { networkSecurityGroup: byName('NetworkSecurityGroup', 'nsg') };
  const world = await running([nsg(), vnet(), subnet('a', '10.1.0.0/24', cited)], {
    arm: { operationMs: 20 * SECOND },
  });
  await world.submit([rule('web', 100), rule('api', 101)]);
  await world.pass(SECOND);
  const request = await world.apply(vnet('vnet', { tags: { team: 'shop' } }));
  expect([request.status, world.refusedWrites()]).toEqual(['Succeeded', []]);
});

it('keeps a batch together while its parent is tried again', async () => {
  const cited = { networkSecurityGroup: byName('NetworkSecurityGroup', 'nsg') };
  const world = await running([nsg(), vnet(), subnet('a', '10.1.0.0/24'), subnet('b', '10.1.1.0/24')], {
    concurrency: 1,
  });
  const since = world.arm.log.length;
  world.arm.inject({ kind: 'error', method: 'PUT', status: 400, code: 'ReferencedResourceNotProvisioned', count: 1 });
  await world.apply([
    vnet('vnet', { tags: { team: 'shop' } }),
    subnet('a', '10.1.0.0/24', cited),
    subnet('b', '10.1.1.0/24', cited),
  ]);
  expect(sent(world, since)).toEqual(['PUT vnet', 'PUT vnet', 'PUT vnet']);
});

it('owns a member that it made again in a parent that someone had only just replaced', async () => {
  const world = await running([vnet(), subnet('a', '10.1.0.0/24')], { events: false });
  world.arm.remove(VNET_ID);
  world.arm.put(VNET_ID, { location: 'westeurope', properties: vnet().spec });
  await world.call((service) => service.reconcile(named('VirtualNetworksSubnet/a'), TESTER));
  await world.stage.run(5 * MINUTE, () => sent(world).includes('PUT a'));
  const request = await world.delete('VirtualNetworksSubnet/a');
  expect([request.status, world.arm.has(`${VNET_ID}/subnets/a`)]).toEqual(['Succeeded', false]);
});

it('owns members that share a write of a parent that someone replaced just after we made it', async () => {
  const world = await running([nsg()], { events: false });
  world.arm.remove(NSG_ID);
  world.arm.put(NSG_ID, { location: 'westeurope' });
  await world.apply([rule('web', 100), rule('api', 101)]);
  await world.reconcile('NetworkSecurityGroup/nsg');
  await world.reconcile('NetworkSecurityGroupsSecurityRule/web');
  expect(await world.status('NetworkSecurityGroupsSecurityRule/web')).toMatchObject({
    phase: 'Ready',
    origin: 'created',
  });
});

it('keeps a batch together when its lock comes free between two of its steps', async () => {
  const cited = { networkSecurityGroup: byName('NetworkSecurityGroup', 'nsg') };
  const world = await running([nsg(), rule('a', 100), rule('b', 101), vnet()]);
  await world.submit(subnet('one', '10.1.0.0/24', cited));
  await world.stage.run(MINUTE, () => sent(world).includes('PUT one'));
  const since = world.arm.log.length;
  let tries = 0;
  world.intercept = async (call) => {
    // The first rule is in line behind the subnet, which has finished when the second asks.
    if (call.method === 'put' && call.args[0].key === 'holder' && ++tries === 2) await world.stage.sleep(10 * SECOND);
    return call.proceed();
  };
  await world.apply([rule('a', 200), rule('b', 201)]);
  expect(sent(world, since)).toEqual(['PUT nsg']);
});

it('writes members apart that the plan showed apart, though they queue for their parent together', async () => {
  const world = await running([nsg(), rule('first', 100), rule('other', 101)], { arm: { operationMs: 20 * SECOND } });
  const after = annotated(rule('later', 102), {
    'plumbline.dev/depends-on': 'NetworkSecurityGroupsSecurityRule/first',
  });
  const manifests = [rule('first', 100), rule('other', 111), after];
  // Both wait for the lock that this write holds.
  await world.submit(rule('earlier', 199));
  const { resources } = await world.plan(manifests);
  const planned = new Set(resources.flatMap(({ writes }) => writes.map(({ id }) => id)));
  await world.pass(SECOND / 10);
  const since = world.arm.log.length;
  await world.apply(manifests);
  expect(
    world
      .writes(since)
      .map(({ id }) => id)
      .sort(),
  ).toEqual([...planned].sort());
});

it('plans no shared write for a member that cites an id that is missing, and says what it will wait for', async () => {
  const world = await running([vnet()]);
  const cited = { networkSecurityGroup: byId(NSG_ID) };
  const manifests = [subnet('a', '10.1.0.0/24'), subnet('b', '10.1.1.0/24', cited)];
  const { warnings, resources } = await world.plan(manifests);
  expect(warnings).toMatchObject([{ code: 'NotInAzure', resource: 'VirtualNetworksSubnet/b' }]);
  expect(resources.find(({ name }) => name === 'a')!.writes).toEqual([{ method: 'PUT', id: `${VNET_ID}/subnets/a` }]);

  world.arm.put(NSG_ID, { location: 'westeurope' });
  expect((await world.plan(manifests)).warnings).toEqual([]);
});

it('does not warn of a wait for an id that the object already holds, since its step will not wait', async () => {
  const world = await running([vnet()], { events: false });
  world.arm.put(NSG_ID, { location: 'westeurope' });
  const cited = { networkSecurityGroup: byId(NSG_ID) };
  await world.apply(subnet('a', '10.1.0.0/24', cited));
  staleReads(world, NSG_ID, Array(9).fill(undefined));
  const changed = subnet('a', '10.1.0.0/24', { ...cited, privateEndpointNetworkPolicies: 'Enabled' });
  expect((await world.plan([changed])).warnings).toEqual([]);
  expect((await world.apply(changed)).status).toBe('Succeeded');
});

it('shares writes among members whose parent is declared only by a later request', async () => {
  const world = await running([]);
  const request = await world.submit(Array.from({ length: 10 }, (_, at) => rule(`rule${at}`, 100 + at)));
  await world.pass(MINUTE);
  await world.apply(nsg());
  expect((await world.outcome(request)).status).toBe('Succeeded');
  expect(sent(world).length).toBeLessThan(5);
});

it.each([3000, 3500])('keeps a batch together when an NSG that it drops ends a write of %i ms', async (operationMs) => {
  const cited = { networkSecurityGroup: byName('NetworkSecurityGroup', 'nsg') };
  const subnets = (spec = {}) => [subnet('a', '10.1.0.0/24', spec), subnet('b', '10.1.1.0/24', spec)];
  const kept = subnet('c', '10.1.2.0/24', cited);
  const world = await running([nsg(), vnet(), ...subnets(cited), kept], { arm: { operationMs } });
  await world.pass(MINUTE);
  const since = world.arm.log.length;
  await world.apply([nsg('nsg', { tags: { team: 'shop' } }), ...subnets()]);
  expect(sent(world, since)).toEqual(['PUT nsg', 'PUT vnet']);
});

describe('subnets that come to cite an NSG', () => {
  const cited = { networkSecurityGroup: byName('NetworkSecurityGroup', 'nsg') };
  const SLOW = { arm: { operationMs: 10 * SECOND } };
  const base = [group(), nsg(), rule('kept', 100), vnet()];
  const subnets = (a = {}, b = {}) => [subnet('a', '10.1.0.0/24', a), subnet('b', '10.1.1.0/24', b)];

  it('share a write after queueing for its lock', async () => {
    const world = new World(SLOW);
    await world.apply([...base, ...subnets()]);
    const since = world.arm.log.length;
    await world.submit(rule('web', 101));
    await world.pass(SECOND);
    await world.apply(subnets(cited, cited));
    expect(sent(world, since)).toEqual(['PUT web', 'PUT vnet']);
  });

  it('share a write though each is woken by itself as the lock is released', async () => {
    const world = new World(SLOW);
    await world.apply([...base, ...subnets()]);
    const since = world.arm.log.length;
    await world.submit(rule('web', 101));
    await world.pass(SECOND);
    const request = await world.submit(subnets(cited, cited));
    await world.pass(SECOND);
    const keys = ['a', 'b'].map((name) => `default/network.azure.com/VirtualNetworksSubnet/${name}`);
    world.intercept = async (call) => {
      const result = await call.proceed();
      if (call.method === 'remove' && call.args[0].key === 'holder') await enqueue(world.ports, keys.splice(0), ALWAYS);
      // The step that misses the lock is still running when the other looks for siblings.
      if (call.method === 'put' && call.args[0].key === 'holder') await world.stage.sleep(result ? 10 : 100);
      return result;
    };
    await world.outcome(request);
    expect(sent(world, since)).toEqual(['PUT web', 'PUT vnet']);
  });

  it.each([
    ['at once', []],
    ['after its new objects', [address('ip')]],
  ])('share a write with their siblings when the request deletes one of its rules %s', async (_, added) => {
    const world = new World(SLOW);
    await world.apply([...base, rule('web', 101), ...subnets()], { stack: 'net' });
    const since = world.arm.log.length;
    const changed = subnets(cited, { privateEndpointNetworkPolicies: 'Enabled' });
    await world.apply([...base, ...added, ...changed], { stack: 'net', prune: true });
    expect(sent(world, since).slice(added.length)).toEqual(['DELETE web', 'PUT vnet']);
  });
});
