// Someone deletes a resource at about the time of a write of ours, and its event comes early, late or not at all.
import { describe, expect, it } from 'vitest';
import { live, NSG_ID, rule, ruleSpec, running, VNET_ID, writesOf } from '../day-two/support.ts';
import { account, ACCOUNT_BODY, ACCOUNT_ID } from '../simulation/stores.ts';
import { group, GROUP_ID, nsg, subnet, vnet } from '../support/manifests.ts';
import { MINUTE, named, SECOND, TESTER, type World } from '../support/world.ts';
import { staleReads } from './support.ts';

const RULE_ID = `${NSG_ID}/securityRules/web`;
/** A clock that is behind schedules its polls in the past, so time must pass in the calls themselves. */
const SLOW_CALLS = { latencyMs: { arm: 100, store: 10 } };
const THEM = { caller: 'someone-else' };

/** Keeps back the events of others' changes until the answer is called. */
function holdEvents(world: World) {
  const held: unknown[] = [];
  world.hearsEvents = false;
  world.arm.onEvent((event) => held.push(event));
  return async () => {
    for (const event of held.splice(0)) world.deliverEvent(event);
    await world.pass(2 * MINUTE);
  };
}

function removeBeforeNextWrite(world: World, id: string) {
  world.intercept = (call) => {
    if (call.method !== 'send' || call.args[0].method !== 'PUT') return call.proceed();
    world.intercept = (later) => later.proceed();
    world.arm.remove(id, THEM);
    return call.proceed();
  };
}

describe('an update that creates what someone has just deleted', () => {
  it.each([
    ['ResourceGroup/rg', GROUP_ID, [], group('rg', { tags: { team: 'shop' } }), 'created it again.'],
    ['StorageAccount/acct1', ACCOUNT_ID, [account()], account({ tags: { team: 'shop' } }), 'without its data.'],
  ])('says so, and %s is still ours', async (label, id, estate, changed, outcome) => {
    const world = await running(estate);
    await world.pass(MINUTE);
    const deliver = holdEvents(world);
    removeBeforeNextWrite(world, id);
    await world.apply(changed);
    await deliver();
    expect(await world.status(label)).toMatchObject({ phase: 'Ready', origin: 'created' });
    const told = (await world.history(label)).filter(({ event }) => /Drifted|Recreated|Updated|Adopted/.test(event));
    expect(told.map(({ event }) => event).sort()).toEqual(['Drifted', 'Recreated']);
    expect(told.find(({ event }) => event === 'Drifted')!.message).toContain(outcome);
  });

  it('is not sent for a data store whose deletion has been reported, though reads still show it', async () => {
    const world = await running([account()]);
    await world.pass(MINUTE);
    staleReads(world, ACCOUNT_ID, Array(3).fill(live(world, ACCOUNT_ID)));
    world.arm.remove(ACCOUNT_ID, THEM);
    await world.pass(SECOND);
    expect(await writesOf(world, () => world.submit(account({ tags: { team: 'shop' } })), 5 * MINUTE)).toEqual([]);
    expect((await world.status('StorageAccount/acct1')).reason).toBe('DeletedOutside');
  });
});

describe("with a clock that is not Azure's", () => {
  it('the late event of an earlier deletion does not disown what we have created since', async () => {
    const world = await running([vnet(), subnet('a', '10.1.0.0/24')], SLOW_CALLS);
    await world.pass(MINUTE);
    world.workers[0].skewMs = -20 * SECOND;
    const deliver = holdEvents(world);
    world.arm.remove(`${VNET_ID}/subnets/a`, THEM);
    await world.pass(2 * SECOND);
    await world.reconcile('VirtualNetworksSubnet/a');
    await deliver();
    expect(await world.status('VirtualNetworksSubnet/a')).toMatchObject({ phase: 'Ready', origin: 'created' });
  });

  it('nor a group that we have created within the same second', async () => {
    const world = await running([], SLOW_CALLS);
    await world.pass(MINUTE + SECOND - (world.clock.now() % SECOND));
    world.workers[0].skewMs = -20 * SECOND;
    const deliver = holdEvents(world);
    await world.pass(50);
    const deletedAt = world.clock.now();
    world.arm.remove(GROUP_ID, THEM);
    await world.reconcile('ResourceGroup/rg');
    expect(world.writes().at(-1)!.time - deletedAt).toBeLessThan(SECOND - 50);
    await deliver();
    expect(await world.status('ResourceGroup/rg')).toMatchObject({ phase: 'Ready', origin: 'created' });
  });

  it('nor a member that we have written inline since', async () => {
    const world = await running([nsg('nsg', { securityRules: [{ name: 'web', ...ruleSpec(100) }] })], SLOW_CALLS);
    await world.pass(MINUTE);
    world.workers[0].skewMs = -20 * SECOND;
    const deliver = holdEvents(world);
    world.arm.remove(RULE_ID, THEM);
    await world.pass(2 * SECOND);
    await world.reconcile('NetworkSecurityGroup/nsg');
    await deliver();
    await world.apply(nsg());
    expect(live(world, RULE_ID)).toBeUndefined();
  });

  it("a deletion soon after our creation still shows that what is there is someone else's", async () => {
    const world = await running([nsg()]);
    world.workers[0].skewMs = 20 * SECOND;
    await world.apply(rule('web', 100));
    await world.pass(2 * SECOND);
    world.arm.remove(RULE_ID, THEM);
    world.arm.put(RULE_ID, { properties: ruleSpec(100) }, THEM);
    await world.pass(2 * MINUTE);
    await world.delete('NetworkSecurityGroupsSecurityRule/web');
    expect(live(world, RULE_ID)).toBeDefined();
  });
});

describe('a creation that gets no answer', () => {
  const TIMEOUT = { status: 0, headers: {}, body: { error: { code: 'Timeout', message: '' } } };
  const tagged = nsg('nsg', { tags: { team: 'shop' } });

  /** Holds back the next PUT, and answers the call that lets it land. */
  async function submitUnanswered(world: World, manifests: object[], edit = (_request) => {}) {
    let held;
    world.intercept = async (call) => {
      if (held || call.method !== 'send' || call.args[0].method !== 'PUT') return call.proceed();
      edit(call.args[0]);
      held = call.proceed;
      return TIMEOUT;
    };
    await world.submit(manifests);
    await world.pass(SECOND / 2);
    return held;
  }

  function replaceGroup(world: World) {
    world.arm.remove(GROUP_ID, THEM);
    world.arm.put(GROUP_ID, { location: 'westeurope' }, THEM);
  }

  it.each([
    ['NetworkSecurityGroup/nsg', [tagged]],
    ['NetworkSecurityGroupsSecurityRule/web', [tagged, rule('web', 100)]],
  ])('and lands after someone has replaced the group has made %s ours', async (label, manifests) => {
    const world = await running([]);
    const land = await submitUnanswered(world, manifests);
    replaceGroup(world);
    await world.pass(SECOND / 10);
    await land();
    await world.pass(10 * MINUTE);
    expect(await world.status(label)).toMatchObject({ phase: 'Ready', origin: 'created' });
  });

  it('and lands before that does not own a copy that they make', async () => {
    const world = await running([], { arm: { operationMs: 100 } });
    const land = await submitUnanswered(world, [tagged]);
    await land();
    await world.pass(SECOND / 5);
    replaceGroup(world);
    world.arm.put(NSG_ID, { location: 'westeurope', tags: { team: 'shop' } }, THEM);
    await world.pass(10 * MINUTE);
    expect(await world.status('NetworkSecurityGroup/nsg')).toMatchObject({ phase: 'Ready', origin: 'adopted' });
  });

  it('and lands on a data store that they have made since, its condition ignored, does not own it', async () => {
    const world = await running([]);
    const land = await submitUnanswered(world, [account()], ({ headers }) => delete headers['if-none-match']);
    replaceGroup(world);
    world.arm.put(ACCOUNT_ID, ACCOUNT_BODY, THEM);
    await world.pass(SECOND / 10);
    expect((await land()).status).toBe(200);
    await world.pass(10 * MINUTE);
    expect(await world.status('StorageAccount/acct1')).toMatchObject({ phase: 'Ready', origin: 'adopted' });
  });

  it('and never lands does not own what is left when they delete a member of their own', async () => {
    const world = await running([]);
    await submitUnanswered(world, [nsg('nsg', { securityRules: [{ name: 'web', ...ruleSpec(100) }] })]);
    const securityRules = [{ name: 'web', properties: ruleSpec(200) }];
    world.arm.put(NSG_ID, { location: 'westeurope', properties: { securityRules } }, THEM);
    world.arm.remove(RULE_ID, THEM);
    await world.pass(10 * MINUTE);
    expect(await world.status('NetworkSecurityGroup/nsg')).toMatchObject({ phase: 'Ready', origin: 'adopted' });
  });

  it.each([
    ['created', true],
    ['adopted', false],
  ])('leaves the resource %s if a member is missing, and its deletion was reported: %s', async (origin, isReported) => {
    const world = await running([], { arm: { operationMs: 100 } });
    const land = await submitUnanswered(world, [nsg('nsg', { securityRules: [{ name: 'web', ...ruleSpec(100) }] })]);
    world.hearsEvents = isReported;
    await land();
    await world.pass(SECOND / 5);
    world.arm.remove(RULE_ID, THEM);
    await world.pass(10 * MINUTE);
    expect(await world.status('NetworkSecurityGroup/nsg')).toMatchObject({ phase: 'Ready', origin });
  });
});

it('a child that someone replaces while it waits to go with its parent keeps the parent', async () => {
  const guarded = { networkSecurityGroup: { reference: { armId: NSG_ID } } };
  const world = await running([nsg(), rule('web', 100), vnet(), subnet('a', '10.1.0.0/24', guarded)], {
    arm: { operationMs: 20 * SECOND },
  });
  await world.pass(MINUTE);
  const labels = ['NetworkSecurityGroup/nsg', 'NetworkSecurityGroupsSecurityRule/web', 'VirtualNetworksSubnet/a'];
  await world.call((service) => service.delete(labels.map(named), TESTER));
  await world.pass(5 * SECOND);
  world.arm.remove(RULE_ID, THEM);
  world.arm.put(RULE_ID, { properties: ruleSpec(100) }, THEM);
  await world.pass(5 * MINUTE);
  expect(live(world, RULE_ID)).toBeDefined();
  expect((await world.status('NetworkSecurityGroup/nsg')).reason).toBe('NotEmpty');
});

it.each([0, 1])(
  'a child that we create in a parent that someone replaced stays ours, with %i failed reads',
  async (count) => {
    const world = await running([nsg()], { events: false });
    await world.pass(10 * SECOND);
    world.arm.remove(NSG_ID, THEM);
    world.arm.put(NSG_ID, { location: 'westeurope' }, THEM);
    world.intercept = async (call) =>
      call.method === 'send' &&
      call.args[0].url.startsWith(`${NSG_ID}?`) &&
      call.worker.inFlight.size > 0 &&
      count-- > 0
        ? { status: 500, headers: {}, body: { error: { code: 'InternalServerError' } } }
        : call.proceed();
    await world.apply(rule('web', 100));
    await world.reconcile('NetworkSecurityGroup/nsg');
    await world.reconcile('NetworkSecurityGroupsSecurityRule/web');
    await world.pass(2 * MINUTE);
    expect(await world.status('NetworkSecurityGroupsSecurityRule/web')).toMatchObject({ origin: 'created' });
  },
);

it('every one of many inline members that someone replaces at once is theirs', async () => {
  const rules = Array.from({ length: 60 }, (_, at) => ({ name: `rule${at}`, ...ruleSpec(100 + at) }));
  const world = await running([nsg('nsg', { securityRules: rules })]);
  await world.pass(MINUTE);
  // No step reads the NSG between the events.
  world.intercept = async (call) => (call.method === 'wake' ? undefined : call.proceed());
  for (const { name, ...properties } of rules) {
    world.arm.remove(`${NSG_ID}/securityRules/${name}`, THEM);
    world.arm.put(`${NSG_ID}/securityRules/${name}`, { properties }, THEM);
    await world.pass(SECOND);
  }
  world.intercept = (call) => call.proceed();
  await world.apply(nsg());
  expect(live(world, NSG_ID).properties.securityRules).toHaveLength(60);
});

it.each([
  ['StorageAccount/acct1', ACCOUNT_ID, account()],
  ['NetworkSecurityGroup/nsg', NSG_ID, nsg()],
])(
  '%s is created anew if it is declared again while reads still show the one we deleted',
  async (label, id, manifest) => {
    const world = await running([manifest]);
    const deleted = live(world, id);
    await world.delete(label, { allowDelete: ['all'] });
    const shownUntil = world.clock.now() + 10 * SECOND;
    world.intercept = async ({ method, args: [request], proceed }) =>
      method === 'send' &&
      request.method === 'GET' &&
      request.url.startsWith(`${id}?`) &&
      world.clock.now() < shownUntil
        ? { status: 200, headers: {}, body: deleted }
        : proceed();
    expect((await world.apply(manifest)).status).toBe('Succeeded');
    expect(live(world, id)).toBeDefined();
    expect(await world.status(label)).toMatchObject({ phase: 'Ready', origin: 'created' });
  },
);

it('a new child is not sent to a parent that Azure no longer shows', async () => {
  const world = await running([nsg()], { events: false });
  await world.pass(MINUTE);
  world.arm.remove(NSG_ID, THEM);
  expect((await world.apply(rule('web', 100))).status).toBe('Succeeded');
  expect(world.refusedWrites()).toEqual([]);
});
