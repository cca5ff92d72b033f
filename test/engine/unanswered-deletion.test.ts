// A DELETE that gets no answer, and may land later or already have landed.
import { describe, expect, it } from 'vitest';
import { live, NSG_ID, rule, running } from '../day-two/support.ts';
import { account as storageAccount, ACCOUNT_BODY, ACCOUNT_ID } from '../simulation/stores.ts';
import { GROUP_ID, nsg } from '../support/manifests.ts';
import type { PortCall } from '../support/worker.ts';
import { MINUTE, named, SECOND, TESTER, type World } from '../support/world.ts';
import { holdUp, staleReads } from './support.ts';

const ACCOUNT = 'StorageAccount/acct1';
const account = storageAccount();
const reported = { ...account, metadata: { ...account.metadata, annotations: { 'plumbline.dev/drift': 'report' } } };
const isDelete = (call: PortCall) => call.method === 'send' && call.args[0].method === 'DELETE';
const methodsOf = (world: World, since: number) => world.writes(since).map(({ method }) => method);

async function startDeleting(world: World) {
  const request = await world.call((service) => service.delete([named(ACCOUNT)], TESTER, { allowDelete: [ACCOUNT] }));
  await world.pass(SECOND);
  return request;
}

async function heldUpDeletion() {
  const world = await running([account], { sweep: true, faulty: true, events: false });
  const since = world.arm.log.length;
  const release = holdUp(world, isDelete);
  await startDeleting(world);
  return { world, since, release };
}

describe("a data store's deletion that is called off while its DELETE is held up", () => {
  it('ends with the store made again', async () => {
    const { world, since, release } = await heldUpDeletion();
    const request = await world.submit(account);
    await world.pass(110 * SECOND);
    release();
    expect((await world.outcome(request)).status).toBe('Succeeded');
    expect(methodsOf(world, since)).toEqual(['DELETE', 'PUT']);
  });

  it('does so though reads still show the store when the DELETE can no longer land', async () => {
    const { world, since, release } = await heldUpDeletion();
    await world.submit(account);
    await world.pass(110 * SECOND);
    const [stale, staleUntil] = [live(world, ACCOUNT_ID), world.clock.now() + 25 * SECOND];
    release();
    world.intercept = async (call) =>
      call.method === 'send' && call.args[0].method === 'GET' && world.clock.now() < staleUntil
        ? { status: 200, headers: {}, body: stale }
        : call.proceed();
    await world.pass(5 * MINUTE);
    expect(methodsOf(world, since)).toEqual(['DELETE', 'PUT']);
  });

  it('says in the history that the deletion took effect, and blames no one else', async () => {
    const { world, release } = await heldUpDeletion();
    const request = await world.submit(account);
    await world.pass(110 * SECOND);
    release();
    await world.outcome(request);
    const history = JSON.stringify(await world.history(ACCOUNT));
    expect(history).toContain('A deletion that got no answer has taken effect, and its data is gone.');
    expect(history).not.toContain('Drifted');
  });
});

it.each([
  ['got an answer', (call: PortCall) => call.proceed()],
  ['got none', (call: PortCall) => call.proceed().then(() => ({ status: 502, headers: {} }))],
])('makes again what it has deleted, though drift is only reported, if the DELETE %s', async (_, send) => {
  const world = await running([reported], { sweep: true, events: false });
  let request;
  world.intercept = async (call) => {
    if (!isDelete(call)) return call.proceed();
    request = await world.anyWorker().service.submit({ body: JSON.stringify(reported), caller: TESTER });
    return send(call);
  };
  await startDeleting(world);
  expect((await world.outcome(request!)).status).toBe('Succeeded');
  expect(world.arm.has(ACCOUNT_ID)).toBe(true);
});

it('still only reports drift after a deletion that Azure took, but did not carry out', async () => {
  const world = await running([reported], { sweep: true });
  world.arm.put(ACCOUNT_ID, { ...ACCOUNT_BODY, sku: { name: 'Standard_GRS' } }, { caller: 'someone-else' });
  await world.pass(MINUTE);
  world.intercept = async (call) => (isDelete(call) ? { status: 200, headers: {} } : call.proceed());
  await startDeleting(world);
  await world.apply(reported);
  expect(live(world, ACCOUNT_ID).sku.name).toBe('Standard_GRS');
});

describe('a first DELETE that lands after a second has succeeded', () => {
  async function deletedByRetry() {
    const world = await running([account], { sweep: true, events: false });
    let first: PortCall | undefined;
    world.intercept = async (call) => {
      if (first || !isDelete(call)) return call.proceed();
      first = call;
      return { status: 504, headers: {} };
    };
    const stored = live(world, ACCOUNT_ID);
    const landsAt = world.clock.now() + 110 * SECOND;
    const deletion = await startDeleting(world);
    while (world.arm.has(ACCOUNT_ID)) await world.pass(SECOND);
    async function land() {
      await world.pass(landsAt - world.clock.now());
      await first!.proceed();
      await world.pass(5 * MINUTE);
    }
    return { world, deletion, stored, land };
  }

  it('does not take what the object has made since', async () => {
    const { world, land } = await deletedByRetry();
    await world.submit(account);
    await land();
    expect(world.arm.has(ACCOUNT_ID)).toBe(true);
  });

  it('leaves the store if someone recovers it meanwhile', async () => {
    const { world, stored } = await deletedByRetry();
    await world.pass(30 * SECOND);
    const since = world.arm.log.length;
    staleReads(world, ACCOUNT_ID, Array(20).fill(stored));
    await world.pass(5 * MINUTE);
    expect(methodsOf(world, since)).toEqual([]);
  });

  it('keeps the deletion open for as long as it may land', async () => {
    const { world, deletion, land } = await deletedByRetry();
    await world.pass(30 * SECOND);
    expect((await world.status(ACCOUNT)).phase).not.toBe('Gone');
    await land();
    expect((await world.outcome(deletion)).status).toBe('Succeeded');
  });
});

it("leaves someone's rule that replaced ours, once Azure has reported our unanswered DELETE", async () => {
  const world = await running([nsg(), rule('web', 100)], { sweep: true, faulty: true });
  await world.pass(MINUTE);
  const id = `${NSG_ID}/securityRules/web`;
  const theirs = { properties: live(world, id).properties };
  world.intercept = async (call) => {
    const answer = await call.proceed();
    if (!isDelete(call)) return answer;
    world.intercept = (next) => next.proceed();
    return new Promise(() => {});
  };
  await world.call((service) => service.delete([named('NetworkSecurityGroupsSecurityRule/web')], TESTER, {}));
  await world.pass(30 * SECOND);
  expect(world.arm.has(id)).toBe(false);
  world.arm.put(id, theirs, { caller: 'someone-else' });
  await world.pass(10 * MINUTE);
  expect(world.arm.has(id)).toBe(true);
});

it("leaves someone's group that appears while a first DELETE of ours may still land", async () => {
  const world = await running([], { sweep: true, events: false });
  await world.pass(MINUTE);
  world.intercept = async (call) => {
    if (!isDelete(call)) return call.proceed();
    world.intercept = (next) => next.proceed();
    return { status: 504, headers: {} };
  };
  await world.call((service) => service.delete([named('ResourceGroup/rg')], TESTER, {}));
  while (world.arm.has(GROUP_ID)) await world.pass(SECOND);
  await world.pass(40 * SECOND);
  world.arm.put(GROUP_ID, { location: 'westeurope' }, { caller: 'someone-else' });
  await world.pass(10 * MINUTE);
  expect(world.arm.has(GROUP_ID)).toBe(true);
});
