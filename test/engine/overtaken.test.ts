// A call that is held up until others have done the work.
import { describe, expect, it } from 'vitest';
import { applyOk, live, NSG_ID, rule, running } from '../day-two/support.ts';
import { address, byName, group, GROUP_ID, nsg, subnet, vnet } from '../support/manifests.ts';
import type { PortCall } from '../support/worker.ts';
import { HOUR, MINUTE, named, SECOND, TESTER, textOf, type World } from '../support/world.ts';
import { holdUp } from './support.ts';

const tableOf = ({ args: [place] }: PortCall) => place.table ?? place;

it.each([
  ['an edge', (call: PortCall) => call.method === 'putAll' && call.args[2][0].key.startsWith('edge|')],
  ['a lock', (call: PortCall) => call.method === 'put' && tableOf(call) === 'control' && call.args[0].key === 'holder'],
])('clears %s that an instance writes as it dies, after its object has gone', async (_link, isHeldUp) => {
  const world = await running([vnet()], { sweep: true, faulty: true });
  const linksOfSubnet = () =>
    [...world.store.rows('links'), ...world.store.rows('control')].filter(({ value }) =>
      (value.from ?? value.key)?.endsWith('Subnet/a'),
    );
  let held: PortCall | undefined;
  world.intercept = (call) => {
    if (held || !isHeldUp(call)) return call.proceed();
    held = call;
    return new Promise(() => {});
  };
  const body = textOf(subnet('a', '10.1.0.0/24'));
  void world.anyWorker().service.submit({ body, caller: TESTER });
  await world.pass(3 * MINUTE);
  expect((await world.delete('VirtualNetworksSubnet/a')).status).toBe('Succeeded');

  const before = linksOfSubnet().length;
  await held!.proceed();
  expect(linksOfSubnet()).toHaveLength(before + 1);
  world.sweeping = false;
  await world.pass(8 * 24 * HOUR);
  world.sweeping = true;
  await world.pass(5 * MINUTE);
  expect(linksOfSubnet()).toEqual([]);
});

/** How many such links there are after each call, once the step that was held up goes on. */
async function countsAfter(world: World, release: () => void, isLink: (address: any) => boolean, table = 'links') {
  const counts = new Set<number>();
  world.intercept = (call) => call.proceed().finally(() => counts.add(world.store.rows(table).filter(isLink).length));
  release();
  await world.pass(SECOND);
  return [...counts];
}

describe.each(['get', 'remove'])('a step that loses its lease during a %s', (method) => {
  const guarded = subnet('a', '10.1.0.0/24', { networkSecurityGroup: byName('NetworkSecurityGroup', 'nsg') });

  it('does not remove an edge that is in use again', async () => {
    const world = await running([nsg(), vnet(), guarded], { sweep: true, faulty: true });
    const isEdge = ({ key }) => /^edge\|.*nsg/.test(key);
    const release = holdUp(world, (call) => call.method === method && isEdge(call.args[0]));
    await world.submit(subnet('a', '10.1.0.0/24'));
    await world.pass(3 * MINUTE);
    await applyOk(world, guarded);
    expect(await countsAfter(world, release, isEdge)).toEqual([1]);
  });

  it('does not release a lock that is held again', async () => {
    const world = await running([vnet()], { sweep: true, faulty: true, arm: { operationMs: 20 * SECOND } });
    const isLock = ({ key }) => key === 'holder';
    const release = holdUp(world, (call) => call.method === method && isLock(call.args[0]));
    await world.submit(subnet('a', '10.1.0.0/24'));
    await world.pass(5 * MINUTE);
    await world.submit(subnet('a', '10.1.2.0/24'));
    await world.pass(SECOND);
    expect(await countsAfter(world, release, isLock, 'control')).toEqual([1]);
  });

  it('does not withdraw a value that is exported again', async () => {
    const exporting = address('ip', {
      operatorSpec: { configMapExpressions: [{ name: 'out', key: 'id', value: 'self.status.id' }] },
    });
    const world = await running([exporting], { sweep: true, faulty: true });
    const isValue = ({ partition }) => partition?.startsWith('outputs:');
    const release = holdUp(world, (call) => call.method === method && isValue(call.args[0]));
    await world.submit(address('ip'));
    await world.pass(3 * MINUTE);
    await applyOk(world, exporting);
    expect(await countsAfter(world, release, isValue, 'control')).toEqual([1]);
  });

  it("does not remove a tombstone's claim, if the object has been declared again", async () => {
    const world = await running([nsg()], { faulty: true });
    await world.delete('NetworkSecurityGroup/nsg');
    await world.pass(8 * 24 * HOUR);
    const isClaim = ({ key }) => /^claim\|.*nsg/.test(key);
    const release = holdUp(world, (call) => call.method === method && isClaim(call.args[0]));
    world.sweeping = true;
    await world.pass(3 * MINUTE);
    await applyOk(world, nsg());
    expect(await countsAfter(world, release, isClaim)).toEqual([1]);
  });
});

it('wakes what waits for a name, if its object went while the request that declares it again was checked', async () => {
  const world = await running([], { arm: { operationMs: 5 * SECOND } });
  await world.call((service) => service.delete([named('ResourceGroup/rg')], TESTER));
  await world.pass(SECOND);
  await world.submit(nsg());
  const release = holdUp(world, (call) => call.method.startsWith('put') && tableOf(call) === 'requests');
  void world.anyWorker().service.submit({ body: textOf(group()), caller: TESTER });
  await world.pass(10 * SECOND);
  expect((await world.status('NetworkSecurityGroup/nsg')).message).toContain('nobody has declared');
  release();
  await world.pass(MINUTE);
  expect((await world.status('NetworkSecurityGroup/nsg')).phase).toBe('Ready');
});

it("leaves someone's rule that replaced ours, though the event was being handled as its object was renamed", async () => {
  const stack = { stack: 'net', prune: true };
  const world = await running([nsg(), rule('web', 100)], {}, stack);
  await world.pass(MINUTE);
  const id = `${NSG_ID}/securityRules/web`;
  const theirs = { properties: live(world, id).properties };
  // The event's handler has then found the object by its claim, and is yet to read its row.
  let hasListed = false;
  const release = holdUp(world, (call) => {
    hasListed ||= call.method === 'list' && call.args[2]?.prefix?.startsWith('claim|');
    return hasListed && tableOf(call) === 'objects';
  });
  world.arm.remove(id, { caller: 'someone-else' });
  world.arm.put(id, theirs, { caller: 'someone-else' });
  await world.pass(SECOND);
  await applyOk(world, [group(), nsg(), rule('renamed', 100, { azureName: 'web' })], stack);
  release();
  await world.pass(5 * MINUTE);
  await world.delete('NetworkSecurityGroupsSecurityRule/renamed');
  expect(world.arm.has(id)).toBe(true);
});

it("deletes a parent whose step read its child before their request had reached the child's row", async () => {
  const world = await running([nsg(), rule('web', 100)]);
  const deletion = ['NetworkSecurityGroup/nsg', 'NetworkSecurityGroupsSecurityRule/web'].map(named);
  // A transaction that meets a conflict writes nothing, and its rows are then written one by one.
  world.intercept = async (call) => {
    if (call.method === 'putAll' && tableOf(call) === 'objects') return 0;
    if (call.method === 'put' && call.args[0].key.endsWith('/web') && !world.store.rows('objects').some(isInUse)) {
      world.queue.wake([{ key: 'default/network.azure.com/NetworkSecurityGroup/nsg' }]);
      await world.stage.sleep(SECOND);
    }
    return call.proceed();
  };
  const isInUse = ({ value }) => value.progress.state.reason === 'InUse';
  const request = await world.call((service) => service.delete(deletion, TESTER));
  expect(world.store.rows('objects').some(isInUse)).toBe(true);
  expect([(await world.outcome(request)).status, world.arm.has(NSG_ID)]).toEqual(['Succeeded', false]);
});

it('owns what a step created after its lease had ended, though someone had replaced the group', async () => {
  const world = await running([], { sweep: true, faulty: true });
  const release = holdUp(world, (call) => call.method === 'send' && call.args[0].method === 'PUT');
  await world.submit(nsg('nsg', { tags: { team: 'shop' } }));
  await world.pass(SECOND);
  world.arm.remove(GROUP_ID, { caller: 'someone-else' });
  world.arm.put(GROUP_ID, { location: 'westeurope' }, { caller: 'someone-else' });
  // The step that takes over cannot read, and so does not send a creation of its own.
  const outage = world.arm.inject({ kind: 'error', method: 'GET', id: NSG_ID, status: 500 });
  await world.stage.run(5 * MINUTE, () => outage.hits > 0);
  release();
  await world.pass(10 * SECOND);
  outage.remove();
  await world.pass(10 * MINUTE);
  expect(await world.status('NetworkSecurityGroup/nsg')).toMatchObject({ phase: 'Ready', origin: 'created' });
});
