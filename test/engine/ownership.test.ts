// Ours must not be taken for someone else's, nor theirs for ours.
import { describe, expect, it } from 'vitest';
import { live, running, VNET_ID, writesOf } from '../day-two/support.ts';
import { networkId, nsg, subnet, vnet } from '../support/manifests.ts';
import { MINUTE, named, SECOND, TESTER, type World } from '../support/world.ts';

const NSG_ID = networkId('networkSecurityGroups/nsg');
const SUBNET_ID = `${VNET_ID}/subnets/a`;
const THEIRS = { location: 'westeurope' };
const ours = () => nsg('nsg', { tags: { team: 'ours' } });

/** The next reads of `id` get these, where undefined is a 404. */
function staleReads(world: World, id: string, bodies: (object | undefined)[]) {
  world.intercept = async ({ method, args: [request], proceed }) => {
    const isRead = method === 'send' && request.method === 'GET' && request.url.startsWith(`${id}?`);
    if (!isRead || bodies.length === 0) return proceed();
    const body = bodies.shift();
    return { status: body ? 200 : 404, headers: {}, body: body ?? { error: { code: 'NotFound' } } };
  };
}

describe('a stale read of a resource that has been deleted', () => {
  it('does not make a subnet adopted when it follows a 404', async () => {
    const world = await running([vnet(), subnet('a', '10.1.0.0/24')]);
    staleReads(world, SUBNET_ID, [undefined, live(world, SUBNET_ID)]);
    expect(await writesOf(world, () => world.arm.remove(SUBNET_ID))).toEqual(['PUT a']);
    expect(await world.status('VirtualNetworksSubnet/a')).toMatchObject({ phase: 'Ready', origin: 'created' });
  });

  it('does not make a subnet adopted when its network has been made again', async () => {
    const world = await running([vnet(), subnet('a', '10.1.0.0/24')], { events: false });
    staleReads(world, SUBNET_ID, [live(world, SUBNET_ID)]);
    world.arm.remove(VNET_ID);
    expect(await writesOf(world, () => world.reconcile('VirtualNetwork/vnet'))).toEqual(['PUT vnet', 'PUT a']);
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

it('gives up a resource that someone has replaced, once reads agree for long enough', async () => {
  const world = await running([ours()]);
  world.arm.remove(NSG_ID);
  world.arm.put(NSG_ID, THEIRS);
  expect(await writesOf(world, () => {}, 20 * SECOND)).toEqual([]);
  expect(await world.status('NetworkSecurityGroup/nsg')).toMatchObject({ reason: 'Confirming', origin: 'created' });
  await world.pass(20 * SECOND);
  expect(await world.status('NetworkSecurityGroup/nsg')).toMatchObject({ phase: 'Ready', origin: 'adopted' });
});

describe('after a creation that timed out, a second that worked, and our deletion', () => {
  async function deleted() {
    const world = await running([]);
    let land: (() => Promise<unknown>) | undefined;
    world.intercept = async ({ method, args: [request], proceed }) => {
      if (land || method !== 'send' || request.method !== 'PUT') return proceed();
      land = proceed;
      return { status: 0, headers: {}, body: { error: { code: 'Timeout' } } };
    };
    await world.apply(ours());
    await world.call((service) => service.delete([named('NetworkSecurityGroup/nsg')], TESTER));
    await world.pass(20 * SECOND);
    expect(live(world, NSG_ID)).toBeUndefined();
    return { world, land: land! };
  }

  it('deletes what the first makes when it lands at last', async () => {
    const { world, land } = await deleted();
    await land();
    expect(await writesOf(world, () => {}, 5 * MINUTE)).toEqual(['DELETE nsg']);
  });

  it('leaves what someone else makes meanwhile', async () => {
    const { world } = await deleted();
    expect(await writesOf(world, () => world.arm.put(NSG_ID, THEIRS), 5 * MINUTE)).toEqual([]);
  });
});
