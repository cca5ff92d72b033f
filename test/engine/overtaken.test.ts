// A call that is held up until others have done the work, by an instance that dies as soon as it lands.
import { expect, it } from 'vitest';
import { running } from '../day-two/support.ts';
import { subnet, vnet } from '../support/manifests.ts';
import type { PortCall } from '../support/worker.ts';
import { HOUR, MINUTE, TESTER, textOf } from '../support/world.ts';

const tableOf = ({ args: [place] }: PortCall) => place.table ?? place;

it.each([
  ['an edge', (call: PortCall) => call.method === 'putAll' && call.args[2][0].key.startsWith('edge|')],
  ['a lock', (call: PortCall) => call.method === 'put' && tableOf(call) === 'control' && call.args[0].key === 'holder'],
])('clears %s that is written after its object has gone', async (_link, isHeldUp) => {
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
