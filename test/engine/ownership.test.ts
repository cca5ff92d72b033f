// Ours must not be taken for someone else's, nor theirs for ours.
import { describe, expect, it } from 'vitest';
import { live, pause, resume, running, VNET_ID, writesOf } from '../day-two/support.ts';
import { rule } from '../simulation/graph.ts';
import { annotated, group, GROUP_ID, network, networkId, nsg, subnet, vnet } from '../support/manifests.ts';
import { MINUTE, named, SECOND, TESTER, World } from '../support/world.ts';
import { staleReads } from './support.ts';

const NSG_ID = networkId('networkSecurityGroups/nsg');
const SUBNET_ID = `${VNET_ID}/subnets/a`;
const THEIRS = { location: 'westeurope' };
const TIMEOUT = { status: 0, headers: {}, body: { error: { code: 'Timeout' } } };
const ours = () => nsg('nsg', { tags: { team: 'ours' } });

/** The next PUT gets no answer, and reaches Azure only when `land` is called. */
function holdNextWrite(world: World) {
  const held = { land: undefined as (() => Promise<unknown>) | undefined };
  const pass = world.intercept;
  world.intercept = async (call) => {
    if (held.land || call.method !== 'send' || call.args[0].method !== 'PUT') return pass(call);
    held.land = call.proceed;
    return TIMEOUT;
  };
  return held;
}

describe('a stale read of a resource that has been deleted', () => {
  it('does not make a subnet adopted when it follows a 404', async () => {
    const world = await running([vnet(), subnet('a', '10.1.0.0/24')]);
    await world.pass(MINUTE);
    staleReads(world, SUBNET_ID, [undefined, live(world, SUBNET_ID)]);
    expect(await writesOf(world, () => world.arm.remove(SUBNET_ID), MINUTE)).toEqual(['PUT a']);
    expect(await world.status('VirtualNetworksSubnet/a')).toMatchObject({ phase: 'Ready', origin: 'created' });
  });

  it('does not make a subnet adopted when its network has been made again', async () => {
    const world = await running([vnet(), subnet('a', '10.1.0.0/24')], { events: false });
    staleReads(world, SUBNET_ID, [live(world, SUBNET_ID)]);
    world.arm.remove(VNET_ID);
    expect(await writesOf(world, () => world.reconcile('VirtualNetwork/vnet'), MINUTE)).toEqual(['PUT vnet', 'PUT a']);
    expect(await world.status('VirtualNetworksSubnet/a')).toMatchObject({ phase: 'Ready', origin: 'created' });
  });

  it('does not make a deletion leave the one that we made in its place', async () => {
    const world = await running([ours()]);
    const first = live(world, NSG_ID);
    await writesOf(world, () => world.arm.remove(NSG_ID), 5 * SECOND);
    staleReads(world, NSG_ID, [first]);
    await world.delete('NetworkSecurityGroup/nsg');
    expect(live(world, NSG_ID)).toBeUndefined();
  });
});

it('makes a resource again whose deletion is called off too late, though a stale read still shows it', async () => {
  const world = await running([ours()]);
  const before = live(world, NSG_ID);
  await world.call((service) => service.delete([named('NetworkSecurityGroup/nsg')], TESTER));
  await world.stage.run(MINUTE, () => world.writes().at(-1)?.method === 'DELETE');
  staleReads(world, NSG_ID, [before, before]);
  const request = await world.apply(ours());
  expect([request.status, world.arm.has(NSG_ID)]).toEqual(['Succeeded', true]);
});

it.each([
  ['before the next read', 0, []],
  ['after a stale read', 1.5 * SECOND, []],
  ['after a 404', 1.5 * SECOND, [undefined]],
])('makes a resource again whose unanswered deletion is called off %s', async (_, waitMs, first) => {
  const world = await running([ours()], { events: false });
  const before = live(world, NSG_ID);
  world.intercept = async ({ method, args: [request], proceed }) => {
    if (method !== 'send' || request.method !== 'DELETE') return proceed();
    await proceed();
    const reads = [...first, ...Array(20).fill(before)];
    staleReads(world, NSG_ID, reads);
    void world.stage.sleep(10 * SECOND).then(() => reads.splice(0));
    return TIMEOUT;
  };
  await world.call((service) => service.delete([named('NetworkSecurityGroup/nsg')], TESTER));
  await world.stage.run(MINUTE, () => world.writes().at(-1)?.method === 'DELETE');
  await world.pass(waitMs);
  const request = await world.apply(ours());
  expect([request.status, world.arm.has(NSG_ID), world.writes().at(-1)?.method]).toEqual(['Succeeded', true, 'PUT']);
});

describe('a new group that a stale read misses', () => {
  const tagged = (name: string) => group('rg', { tags: { [name]: 'yes' } });

  async function isDeletedWithItsObject(world: World) {
    await world.pass(5 * MINUTE);
    await world.delete('ResourceGroup/rg');
    return !world.arm.has(GROUP_ID);
  }

  async function afterUnansweredUpdate() {
    const world = new World({ events: false });
    await world.apply(tagged('first'));
    const held = holdNextWrite(world);
    await world.submit(tagged('second'));
    await world.stage.run(MINUTE, () => held.land !== undefined);
    const reads = [undefined];
    staleReads(world, GROUP_ID, reads);
    await world.stage.run(MINUTE, () => reads.length === 0);
    return world;
  }

  it('stays ours after an update that got no answer and had no effect', async () => {
    expect(await isDeletedWithItsObject(await afterUnansweredUpdate())).toBe(true);
  });

  it("is someone else's if it comes back with other content", async () => {
    const world = await afterUnansweredUpdate();
    world.arm.remove(GROUP_ID);
    world.arm.put(GROUP_ID, THEIRS);
    expect(await isDeletedWithItsObject(world)).toBe(false);
  });

  it('is not known by what it was before an update that Azure took', async () => {
    const world = new World({ events: false });
    await world.apply(group());
    await world.submit(tagged('ours'));
    world.intercept = async ({ method, args: [request], proceed }) => {
      const answer = await proceed();
      if (method === 'send' && request.method === 'PUT') await replace();
      return answer;
    };
    const replace = async () => {
      world.arm.remove(GROUP_ID);
      await world.anyWorker().service.pause({}, TESTER);
      void world.stage.sleep(MINUTE).then(() => world.arm.put(GROUP_ID, { ...THEIRS, tags: { owner: 'them' } }));
      world.intercept = (call) => call.proceed();
    };
    await world.pass(2 * MINUTE);
    await resume(world, {});
    expect(await isDeletedWithItsObject(world)).toBe(false);
  });

  it('stays ours if the clock of the step that made it was slow', async () => {
    const world = new World({ events: false });
    world.workers[0].skewMs = -18 * SECOND;
    await world.apply(tagged('first'));
    world.workers[0].skewMs = 18 * SECOND;
    await pause(world, {});
    staleReads(world, GROUP_ID, [undefined]);
    await world.submit(tagged('first'));
    await world.pass(SECOND);
    await resume(world, {});
    expect(await isDeletedWithItsObject(world)).toBe(true);
  });
});

it("does not take what an earlier write brings back, by landing late, for Azure's own value", async () => {
  const tagged = (version: string) => group('rg', { tags: { version } });
  const world = new World({ events: false });
  await world.apply(tagged('1'));
  const held = holdNextWrite(world);
  await world.apply(tagged('2'));
  const second = live(world, GROUP_ID);
  await world.submit(tagged('3'));
  staleReads(world, GROUP_ID, [second, second]);
  await world.pass(10 * SECOND);
  await held.land!();
  await world.pass(5 * MINUTE);
  expect([(await world.status('ResourceGroup/rg')).phase, live(world, GROUP_ID).tags]).toEqual([
    'Ready',
    { version: '3' },
  ]);
});

it('gives up a resource that someone has replaced, once reads agree for long enough', async () => {
  const world = await running([ours()]);
  world.arm.remove(NSG_ID);
  world.arm.put(NSG_ID, THEIRS);
  expect(await writesOf(world, () => {}, 20 * SECOND)).toEqual([]);
  expect(await world.status('NetworkSecurityGroup/nsg')).toMatchObject({ reason: 'Confirming', origin: 'created' });
  await world.pass(20 * SECOND);
  expect(await world.status('NetworkSecurityGroup/nsg')).toMatchObject({ phase: 'Ready', origin: 'adopted' });
});

describe("while a resource may be someone else's", () => {
  it('a stale read that shows ours does not bring the deletion on', async () => {
    const world = await running([ours()], { events: false });
    const first = live(world, NSG_ID);
    world.arm.remove(NSG_ID);
    world.arm.put(NSG_ID, THEIRS);
    const deleteAgain = () => world.call((service) => service.delete([named('NetworkSecurityGroup/nsg')], TESTER));
    await writesOf(world, deleteAgain, 5 * SECOND);
    staleReads(world, NSG_ID, [first]);
    expect(await writesOf(world, deleteAgain, 2 * MINUTE)).toEqual([]);
  });

  it('it does not go with its parent', async () => {
    const id = `${NSG_ID}/securityRules/web`;
    const web = network('NetworkSecurityGroupsSecurityRule', 'web', { owner: { name: 'nsg' }, ...rule(100) });
    const world = await running([nsg(), annotated(web, { 'plumbline.dev/drift': 'report' })]);
    await world.pass(MINUTE);
    await writesOf(world, () => world.arm.remove(id));
    await writesOf(world, () => world.arm.put(id, { properties: rule(200) }), 10 * SECOND);
    expect(await writesOf(world, () => world.delete('NetworkSecurityGroup/nsg'))).toEqual([]);
    expect((await world.status('NetworkSecurityGroup/nsg')).reason).toBe('NotEmpty');
  });
});

describe('a creation that timed out, and lands at last', () => {
  it('leaves nothing behind, though a second worked and its deletion was asked for', async () => {
    const world = await running([]);
    const held = holdNextWrite(world);
    await world.apply(ours());
    const deletion = await world.call((service) => service.delete([named('NetworkSecurityGroup/nsg')], TESTER));
    await world.pass(20 * SECOND);
    await held.land!();
    expect((await world.outcome(deletion)).status).toBe('Succeeded');
    expect(live(world, NSG_ID)).toBeUndefined();
  });

  it('is ours, though a stale read showed the one before it meanwhile', async () => {
    const world = await running([ours()]);
    const first = live(world, NSG_ID);
    staleReads(world, NSG_ID, [undefined, first, first]);
    const held = holdNextWrite(world);
    expect(await writesOf(world, () => world.arm.remove(NSG_ID), 10 * SECOND)).toEqual([]);
    await held.land!();
    await world.pass(5 * MINUTE);
    expect(await world.status('NetworkSecurityGroup/nsg')).toMatchObject({ phase: 'Ready', origin: 'created' });
  });
});

it('a stale 404 does not make a group adopted whose last write dropped a tag and got no answer', async () => {
  const tagged = (tags: object) => group('rg', { tags });
  const world = new World({ events: false });
  await world.apply(tagged({ old: 'yes' }));
  world.arm.inject({ kind: 'timeout', method: 'PUT', count: 1 });
  await world.apply(tagged({ new: 'yes' }));
  await pause(world, {});
  staleReads(world, GROUP_ID, [undefined]);
  await world.call((service) => service.reconcile(named('ResourceGroup/rg'), TESTER));
  await world.pass(SECOND);
  await resume(world, {});
  await world.pass(5 * MINUTE);
  expect(await world.status('ResourceGroup/rg')).toMatchObject({ phase: 'Ready', origin: 'created' });
});
