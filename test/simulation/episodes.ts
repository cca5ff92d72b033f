// Episodes about whose a resource is, what holds data, and what Azure's answers prove.
import { Refusal } from '../../shared/model/finding.ts';
import { address, annotated, GROUP_ID, subnet } from '../support/manifests.ts';
import type { PortCall } from '../support/worker.ts';
import { MINUTE, named, SECOND, TESTER } from '../support/world.ts';
import { ALL, label, type Episodes } from './episode.ts';
import { account } from './stores.ts';
import { ACCOUNT, ADDRESS, CHILDREN, cluster, CLUSTER_ID, CONTAINER, MEMBERS, SUBJECTS } from './subjects.ts';

export const EPISODES: Episodes = {
  async 'another is made under the name of ours'(episode, dice, world) {
    const subject = dice.pick(SUBJECTS);
    const { id, manifest, parent, body } = subject;
    const isInline = subject.inline && dice.chance(0.5);
    await episode.declare(isInline ? [subject.inline] : [parent, manifest]);
    await world.pass(MINUTE + dice.upTo(MINUTE));
    // A child shows no identity, so only an event or a read that misses it can tell.
    const isSeenMissing = subject === CONTAINER && dice.chance(0.5);
    const silent = isSeenMissing || !parent;
    world.arm.remove(id, { silent });
    if (isSeenMissing) await world.reconcile(label(manifest));
    world.arm.put(id, body, { silent });
    await world.pass(SECOND + dice.upTo(MINUTE));
    await episode.declare([parent]);
    episode.expect(world.arm.has(id), `their ${id} was deleted`);
  },

  async 'a data store is pruned'(episode, dice, world) {
    const { id, manifest, parent } = dice.pick([ACCOUNT, CONTAINER]);
    await episode.declare([parent, manifest]);
    const answer = await episode
      .declare([parent], { allowDelete: dice.pick([[], ['ResourceGroup/rg']]) })
      .catch((error) => error);
    episode.expect(answer instanceof Refusal && world.arm.has(id), `it was not refused with no consent`);
    await episode.declare([parent], { allowDelete: [label(manifest)] });
    episode.expect(!world.arm.has(id), `it stayed in spite of consent`);
  },

  async 'data arrives after a deletion was accepted'(episode, dice, world) {
    await episode.declare([cluster()]);
    const { nodeResourceGroup } = (world.arm.get(CLUSTER_ID) as any).properties;
    const disk = `${GROUP_ID.replace(/rg$/, nodeResourceGroup)}/providers/Microsoft.Compute/disks/volume`;
    await world.call((service) => service.pause({}, TESTER, { forMs: MINUTE + dice.upTo(MINUTE) }));
    await world.call((service) => service.delete([named('ManagedCluster/aks')], TESTER));
    world.arm.put(disk, { location: 'westeurope' });
    await world.pass(5 * MINUTE);
    episode.expect(world.arm.has(disk), 'the disk went with its cluster, with no consent');
    await world.delete('ManagedCluster/aks', ALL);
    episode.expect(!world.arm.has(CLUSTER_ID), 'the cluster stayed in spite of consent');
  },

  async 'a data store is deleted outside'(episode, dice, world) {
    const { id, manifest, parent } = dice.pick([ACCOUNT, CONTAINER]);
    await episode.declare([parent, manifest]);
    await world.pass(dice.upTo(MINUTE));
    world.arm.remove(id, { silent: dice.chance(0.5) });
    await world.reconcile(label(manifest));
    const status = await episode.declare([parent, manifest]);
    episode.expect(status === 'Failed' && !world.arm.has(id), `it was remade unasked, or the request is ${status}`);
    await world.outcome(
      await world.call((service) => service.reconcile(named(label(manifest)), TESTER, { recreate: true })),
    );
    episode.expect(world.arm.has(id), 'it was not remade when asked');
  },

  async 'reads still show a data store whose deletion was reported'(episode, dice, world) {
    await episode.declare([account()]);
    await world.pass(MINUTE);
    world.arm.configure({ staleReadMs: 20 * SECOND });
    world.arm.remove(ACCOUNT.id);
    await world.pass(SECOND + dice.upTo(10 * SECOND));
    await episode.declare([account({ tags: { team: 'shop' } })]);
    episode.expect(!world.arm.has(ACCOUNT.id), 'an update made it anew');
  },

  async 'a child is replaced after it was told to go with its parent'(episode, dice, world) {
    const { id, manifest, parent, body } = dice.pick(MEMBERS);
    await episode.declare([parent, manifest]);
    await world.pass(MINUTE);
    await world.call((service) => service.pause({}, TESTER, { forMs: MINUTE }));
    const objects = [parent, manifest].map((each) => named(label(each)));
    await world.call((service) => service.delete(objects, TESTER, ALL));
    await world.pass(dice.upTo(30 * SECOND));
    world.arm.remove(id);
    world.arm.put(id, body);
    await world.pass(5 * MINUTE);
    episode.expect(world.arm.has(id), `their ${id} went with its parent`);
  },

  async 'a parent goes around a child that must stay'(episode, dice, world) {
    const subject = dice.pick(CHILDREN);
    const { id, manifest, parent, body } = subject;
    const way = dice.pick(['undeclared', 'adopted', 'inline', 'skip', 'detach-on-delete']);
    await episode.declare([parent]);
    if (way !== 'detach-on-delete') world.arm.put(id, body);
    if (way === 'inline' && subject.inline) await episode.declare([subject.inline]);
    if (way === 'adopted') await episode.declare([parent, manifest]);
    if (way === 'skip' || way === 'detach-on-delete')
      await episode.declare([parent, annotated(manifest, { 'serviceoperator.azure.com/reconcile-policy': way })]);
    const status = await episode.declare([]);
    episode.expect(status === 'Failed' && world.arm.has(id), `${id} (${way}) is gone, or the request is ${status}`);
  },

  async 'no list shows a child that must stay'(episode, dice, world) {
    const { id, manifest, parent } = CONTAINER;
    const kept = annotated(manifest, { 'serviceoperator.azure.com/reconcile-policy': 'detach-on-delete' });
    await episode.declare([parent, kept]);
    world.intercept = async (call) =>
      call.method === 'send' && call.args[0].url.includes('/containers?')
        ? { status: 200, headers: {}, body: { value: [] } }
        : call.proceed();
    await episode.declare([]);
    world.sweeping = true;
    // Past the week that a removed object is otherwise remembered.
    for (let day = dice.pick([0, 9]); day > 0; day--) {
      world.clock.set(world.clock.now() + 24 * 60 * MINUTE);
      await world.pass(5 * MINUTE);
    }
    episode.expect(world.arm.has(id), `${id} went with its parent`);
  },

  async 'a member is also an object that is to stay'(episode, dice, world) {
    const { id, manifest, parent, inline } = dice.pick(MEMBERS);
    const policy = dice.pick(['skip', 'detach-on-delete']);
    await episode.declare([inline]);
    await episode.declare([inline, annotated(manifest, { 'serviceoperator.azure.com/reconcile-policy': policy })]);
    await episode.declare([parent]);
    await world.pass(MINUTE);
    episode.expect(world.arm.has(id), `${id} (${policy}) was deleted`);
  },

  async 'a member moves between inline and object'(episode, dice, world) {
    const { id, manifest, parent, body, inline } = dice.pick(MEMBERS);
    const isTheirs = dice.chance(0.5);
    await episode.declare([parent]);
    if (isTheirs) world.arm.put(id, body);
    for (const form of dice.shuffled([[inline], [parent, manifest], [inline]]).slice(dice.upTo(2))) {
      const since = world.arm.log.length;
      const status = await episode.declare(form);
      const isDeleted = world.writes(since).some(({ method }) => method === 'DELETE');
      episode.expect(
        status === 'Succeeded' && world.arm.has(id) && !isDeleted,
        `the move of ${id} is ${status}, or lost it`,
      );
    }
    await episode.declare([parent]);
    await world.pass(MINUTE);
    episode.expect(world.arm.has(id) === isTheirs, isTheirs ? `their ${id} was deleted` : `our ${id} was left`);
  },

  async 'one prune swaps old for new'(episode, dice, world) {
    const { id, manifest, parent, inline } = dice.pick([ADDRESS, MEMBERS[0]]);
    const fresh = parent ? subnet('fresh', '10.1.1.0/24') : address('fresh');
    await episode.declare(inline && dice.chance(0.5) ? [inline] : [parent, manifest]);
    const refusal = world.arm.inject({ kind: dice.pick(['deny', 'fail'] as const), id: '*/fresh' });
    const status = await episode.declare([parent, fresh]);
    episode.expect(status !== 'Succeeded' && world.arm.has(id), `${id} went though Azure refused the new one`);
    refusal.remove();
    await world.reconcile(label(fresh));
    await world.pass(5 * MINUTE);
    episode.expect(!world.arm.has(id), `${id} stayed after the new one had come`);
  },

  async 'a policy keeps a value'(episode, dice, world) {
    const make = dice.pick([(spec: object) => address('ip', spec), account]);
    if (dice.chance(0.5)) await episode.declare([make({ tags: { costs: 'central' } })]);
    else await episode.declare([]);
    world.arm.inject({ kind: 'modify', set: { 'tags.costs': 'central' } });
    const since = world.arm.log.length;
    const status = await episode.declare([make({ tags: { costs: 'shop' } })]);
    await world.pass(2 * MINUTE);
    episode.expect(status === 'Failed', `the request is ${status}`);
    episode.expect(world.writes(since).length <= 2, 'it was written more than twice');
  },

  async 'someone writes between our read and our write'(episode, dice, world) {
    const { id, body } = ADDRESS;
    const deed = dice.pick(['create', 'edit', 'replace']);
    await episode.declare(deed === 'create' ? [] : [address('ip')]);
    episode.before(deed === 'replace' ? 'DELETE' : 'PUT', id, () => {
      if (deed === 'replace') world.arm.remove(id);
      if (deed === 'edit') world.arm.edit(id, { tags: { theirs: 'yes' } });
      else world.arm.put(id, { ...body, tags: { theirs: 'yes' } });
    });
    await episode.declare(deed === 'replace' ? [] : [address('ip', { tags: { ours: 'yes' } })]);
    episode.expect((world.arm.get(id) as any)?.tags?.theirs, `we undid their ${deed}`);
  },

  async 'a write lands long after its time-out'(episode, dice, world) {
    const { id, manifest, parent } = dice.pick([ADDRESS, ...MEMBERS]);
    await episode.declare([parent]);
    world.intercept = async (call) => {
      if (call.method !== 'send' || call.args[0].method !== 'PUT') return call.proceed();
      world.intercept = (next) => next.proceed();
      void world.stage.sleep(40 * SECOND + dice.upTo(50 * SECOND)).then(call.proceed);
      return { status: 0, headers: {}, body: { error: { code: 'Timeout', message: 'No answer.' } } };
    };
    await episode.declare([parent, manifest]);
    await episode.declare([parent]);
    await world.pass(3 * MINUTE);
    episode.expect(!world.arm.has(id), `${id} came back after its deletion`);
  },

  async 'something else answers for ARM'(episode, dice, world) {
    const isList = dice.chance(0.5);
    await episode.declare(isList ? [] : [ADDRESS.manifest]);
    if (isList) world.arm.put(ADDRESS.id, ADDRESS.body);
    await world.pass(MINUTE);
    const method = isList ? 'GET' : dice.pick(['GET', 'DELETE']);
    const odd = method === 'DELETE' || isList ? { status: 200, body: {} } : { status: 404 };
    world.intercept = async (call) => {
      const isStruck = call.method === 'send' && call.args[0].method === method;
      return isStruck && call.args[0].url.includes(isList ? '/resources?' : '/ip?')
        ? { headers: {}, ...odd }
        : call.proceed();
    };
    const names = [named(isList ? 'ResourceGroup/rg' : label(ADDRESS.manifest))];
    const { status } = await world.outcome(await world.call((service) => service.delete(names, TESTER)), 2 * MINUTE);
    episode.expect(
      status !== 'Succeeded',
      `${isList ? GROUP_ID : ADDRESS.id} was deleted, or said to be, on an odd answer`,
    );
  },

  async 'a link is written after its object has gone'(episode, dice, world) {
    const { manifest, parent } = dice.pick(MEMBERS);
    await episode.declare([parent]);
    const count = () => world.store.rows('links').length;
    const before = count();
    let held: PortCall | undefined;
    world.intercept = (call) => {
      if (held || call.method !== 'putAll' || call.args[0] !== 'links') return call.proceed();
      held = call;
      return new Promise(() => {});
    };
    world.sweeping = true;
    void world.anyWorker().service.submit({ body: manifest, caller: TESTER });
    await world.pass(3 * MINUTE);
    await world.delete(label(manifest));
    await held?.proceed();
    world.sweeping = false;
    await world.pass(8 * 24 * 60 * MINUTE);
    world.sweeping = true;
    await world.pass(30 * MINUTE);
    episode.expect(count() === before, 'it was left behind');
  },
};
