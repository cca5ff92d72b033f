import { expect, it } from 'vitest';
import { sent } from '../admission/support.ts';
import { running } from '../day-two/support.ts';
import { byName, nsg, subnet, vnet } from '../support/manifests.ts';
import { MINUTE, SECOND } from '../support/world.ts';

const called = (name: string, spec = {}) => subnet(name, '10.1.0.0/24', { azureName: 'a', ...spec });

it('keeps siblings waiting while the operation of a renamed object runs', async () => {
  const world = await running([vnet()], { arm: { operationMs: 20 * SECOND } });
  await world.submit(called('old'));
  await world.pass(SECOND);
  const request = await world.apply([called('new'), subnet('b', '10.1.1.0/24')], { takeOver: true });
  expect([request.status, world.refusedWrites()]).toEqual(['Succeeded', []]);
});

it('leaves no edge behind when a rename is taken back before any step has run', async () => {
  const cited = { networkSecurityGroup: byName('NetworkSecurityGroup', 'absent') };
  const world = await running([vnet()]);
  await world.submit(called('old', cited));
  await world.pass(SECOND);
  const edgesToAbsent = () => world.store.rows('links').filter(({ value }) => value.to?.endsWith('/absent'));
  expect(edgesToAbsent()).toHaveLength(1);

  world.intercept = async (call) => (call.method === 'wake' ? undefined : call.proceed());
  await world.submit(called('new'), { takeOver: true });
  world.intercept = (call) => call.proceed();
  expect((await world.apply(called('old'), { takeOver: true })).status).toBe('Succeeded');
  await world.pass(MINUTE);
  expect(edgesToAbsent()).toEqual([]);
});

it('does not let the old name of a leader take its earlier batch along', async () => {
  const all = (name: string, spec = {}) => [
    called(name, spec),
    subnet('b', '10.1.1.0/24', spec),
    subnet('c', '10.1.2.0/24', spec),
  ];
  const world = await running([vnet()]);
  await world.apply(all('a').slice(0, 2));
  const since = world.arm.log.length;
  await world.apply([nsg(), ...all('a2', { networkSecurityGroup: byName('NetworkSecurityGroup', 'nsg') })], {
    takeOver: true,
  });
  expect(sent(world, since)).toEqual(['PUT nsg', 'PUT vnet']);
});

it('holds what the old name began to use while the rename was being admitted', async () => {
  const cited = { networkSecurityGroup: byName('NetworkSecurityGroup', 'nsg') };
  const world = await running([vnet(), nsg()], { arm: { operationMs: 20 * SECOND } });
  // The old name's write starts after admission has read its row, and before it stores the rename.
  world.intercept = async (call) => {
    if (call.method === 'send' && call.args[0].url.includes('/subnets/a?')) await world.stage.sleep(SECOND);
    return call.proceed();
  };
  await world.submit(called('old', cited));
  const slowReads = world.intercept;
  world.intercept = async (call) => {
    const table = call.args[0]?.table ?? call.args[0];
    if (table === 'requests' && call.method.startsWith('put')) await world.stage.sleep(5 * SECOND);
    return slowReads(call);
  };
  await world.submit(called('new'), { takeOver: true });
  world.intercept = (call) => call.proceed();
  await world.pass(SECOND);
  const request = await world.delete('NetworkSecurityGroup/nsg');
  expect([request.status, world.refusedWrites()]).toEqual(['Succeeded', []]);
});

const SKIP = { 'serviceoperator.azure.com/reconcile-policy': 'skip' };

it.each([
  [
    'a tombstone whose step is still to run',
    async (world, loseMessages) => {
      await world.apply(called('first'));
      loseMessages('/first');
      await world.apply(called('second'), { takeOver: true });
      await world.delete('VirtualNetworksSubnet/second');
    },
  ],
  [
    'a read-only object',
    async (world, loseMessages) => {
      await world.submit({ ...called('first'), metadata: { name: 'first', annotations: SKIP } });
      await world.pass(SECOND);
      loseMessages('/first');
    },
  ],
])('refuses a second object for a resource, before any step of a first that replaced %s', async (_, prepare) => {
  const world = await running([vnet()]);
  await prepare(world, (name) => {
    world.intercept = (call) => {
      if (call.method === 'wake') call.args[0] = call.args[0].filter(({ key }) => !key.endsWith(name));
      return call.proceed();
    };
  });
  await world.submit(called('first'));
  const { findings } = await world.refusal(called('second'));
  expect(findings.map(({ code }) => code)).toEqual(['AlreadyManaged']);
});
