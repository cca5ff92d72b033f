import { describe, expect, it } from 'vitest';
import { running } from '../day-two/support.ts';
import { address, byName, prefix } from '../support/manifests.ts';
import type { PortCall } from '../support/worker.ts';
import { MINUTE } from '../support/world.ts';

const drawn = (name: string) => address(name, { publicIPPrefix: byName('PublicIPPrefix', 'prefix') });
const takesLeaseOfAddress = ({ method, args: [, row] }: PortCall) =>
  method === 'put' && row.lease && row.key.includes('PublicIPAddress');

describe('the first object that a step wakes', () => {
  it('runs without a message, and the others get theirs', async () => {
    const world = await running([]);
    const woken: string[] = [];
    world.intercept = ({ method, args: [wakeups], proceed }) => {
      if (method === 'wake') woken.push(...wakeups.filter(({ at }) => at === undefined).map(({ key }) => key));
      return proceed();
    };
    expect((await world.apply([prefix(), drawn('a'), drawn('b'), drawn('c')])).status).toBe('Succeeded');
    expect(woken.filter((key) => key.includes('PublicIPAddress'))).toHaveLength(2);
  });

  it('gets a message after all if its step fails, with no help from the sweep', async () => {
    const world = await running([], { faulty: true });
    let failures = 0;
    world.intercept = async (call) => {
      if (takesLeaseOfAddress(call) && failures++ === 0) throw new Error('The table did not answer.');
      return call.proceed();
    };
    expect((await world.apply([prefix(), drawn('a')])).status).toBe('Succeeded');
    expect(failures).toBeGreaterThan(1);
  });

  it('is found by the sweep if the instance dies', async () => {
    const world = await running([], { sweep: true });
    const [first] = world.workers;
    world.intercept = async (call) => {
      const result = await call.proceed();
      if (takesLeaseOfAddress(call)) world.crash(first);
      return result;
    };
    const request = await world.outcome(await world.submit([prefix(), drawn('a')]), 3 * MINUTE);
    expect([first.alive, request.status]).toEqual([false, 'Succeeded']);
  });
});
