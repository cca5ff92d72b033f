// A node pool is replaced while workers die, Azure fails and the manifest changes again. It is judged from Azure alone.
import { Refusal } from '../../shared/model/finding.ts';
import type { Service } from '../../shared/model/service.ts';
import { cluster, CLUSTER_ID, pool, poolSpec, systemPool } from '../day-two/support.ts';
import { annotated, group } from '../support/manifests.ts';
import type { PortCall } from '../support/worker.ts';
import { HOUR, MINUTE, named, SECOND, TESTER, World } from '../support/world.ts';
import type { Dice } from './dice.ts';
import { Faults, harshRates } from './faults.ts';

const SIZES = ['Standard_D4s_v5', 'Standard_D8s_v5', 'Standard_E8s_v5'];
const LOAD = { nodeLabels: { load: 'ours' }, nodeTaints: ['load=ours:NoSchedule'] };

export async function playReplacement(seed: number, dice: Dice, print?: (line: string) => void) {
  const form = dice.pick(['separate', 'inline', 'only system pool']);
  const isScaled = dice.chance(0.5);
  const ending = dice.pick(['stays', 'stays', 'stays', 'pool deleted', 'cluster deleted']);
  const rates = { ...harshRates(dice), oddAnswer: 0, skewMs: 0 };
  const arm = { operationMs: dice.pick([SECOND, 20 * SECOND]) };
  const world = new World({ seed, arm, workers: 1 + dice.upTo(1), sweep: true, faulty: true });
  const violations = new Set<string>();
  const trace = (line: string) => print?.(`${world.clock.now()} ${line}`);
  trace(JSON.stringify({ form, isScaled, ending, rates }));

  const name = form === 'only system pool' ? 'system' : 'work';
  const manifests = (vmSize: string, policy = 'replace') => {
    const spec = { vmSize, ...LOAD, ...(isScaled && { enableAutoScaling: true, minCount: 1, maxCount: 9 }) };
    const allowing = (manifest: object) => annotated(manifest, { 'plumbline.dev/on-fixed-change': policy });
    if (form === 'separate') return [cluster(), allowing(pool(name, spec))];
    const pools = form === 'inline' ? [systemPool(), poolSpec({ name, ...spec })] : [systemPool(spec)];
    return [allowing(cluster({ agentPoolProfiles: pools }))];
  };
  await world.apply([group(), ...manifests(SIZES[0])]);
  if (isScaled) world.arm.autoscale(`${CLUSTER_ID}/agentPools/${name}`, 5);
  await world.pass(MINUTE);

  const pools = (): any[] => (world.arm.get(CLUSTER_ID) as any)?.properties.agentPoolProfiles ?? [];
  const carriers = () => pools().filter(({ nodeLabels, nodeTaints }) => nodeLabels?.load && nodeTaints?.length);
  // A pool has its nodes from its first success until a deletion starts. An update that fails takes none away.
  const working = new Map<string, number>();
  let least = isScaled ? 5 : 2;
  const look = () => {
    const now = carriers().filter(({ provisioningState }) => provisioningState !== 'Deleting');
    for (const known of working.keys()) if (!now.some((each) => each.name === known)) working.delete(known);
    for (const each of now) if (each.provisioningState === 'Succeeded') working.set(each.name, each.count);
    const nodes = [...working.values()].reduce((sum, count) => sum + count, 0);
    if (nodes < least) violations.add(`it had ${nodes} working nodes, and ${least} before`);
  };
  look();
  world.arm.configure({ staleReadMs: rates.staleReadMs });
  const faults = new Faults(world, dice, rates, {
    calling() {},
    async watch(call: PortCall) {
      if (call.method !== 'send') return call.proceed();
      look();
      const result: any = await call.proceed();
      const { method, url } = call.args[0];
      if (method !== 'GET') trace(`arm ${method} ${url.split(/[/?]/).at(-2)} ${result?.status}`);
      look();
      return result;
    },
    interrupted() {},
    withheld() {},
    expectInjected() {},
    provenance: { heard() {} },
  } as any);

  /** False if the request is refused. */
  const insist = async (use: (service: Service) => Promise<unknown>): Promise<boolean> => {
    for (;;) {
      try {
        await world.anyWorker().call(use);
        return true;
      } catch (error) {
        if (error instanceof Refusal && error.status === 422) return false;
        if (!/table did not answer|worker died|Overloaded/.test(String(error))) throw error;
        await world.stage.sleep(SECOND);
      }
    }
  };
  const ask = (vmSize: string, policy?: string) => {
    trace(`asks for ${vmSize} ${policy ?? ''}`);
    return insist((service) => service.submit({ body: manifests(vmSize, policy), caller: TESTER }));
  };
  let wanted = SIZES[1];
  let lastFaultAt = 0;
  const noteFault = () => (lastFaultAt = world.clock.now()) > 0;
  const meddle = async () => {
    if (!(await ask(wanted))) violations.add('the change was refused');
    for (let edits = dice.upTo(3); edits > 0; edits--) {
      await world.stage.sleep(dice.upTo(2 * MINUTE));
      const edit = dice.pick(['size', 'size', 'size', 'pause', 'annotation removed', 'autoscaler', 'failure']);
      if (edit === 'size') await ask((wanted = dice.pick(SIZES)));
      if (edit === 'failure')
        world.arm.inject({ kind: 'fail', method: 'PUT', id: /agentPools/, count: 2, when: noteFault });
      if (edit === 'autoscaler' && isScaled) {
        const idle = carriers().filter(({ provisioningState }) => provisioningState === 'Succeeded');
        // It removes the nodes of a new pool that are still empty.
        const fresh = idle.length === 2 ? idle.find(({ vmSize }) => vmSize !== SIZES[0]) : undefined;
        if (fresh && idle.some(({ name, vmSize }) => name !== fresh.name && vmSize === SIZES[0] && !/tmp/.test(name)))
          world.arm.autoscale(`${CLUSTER_ID}/agentPools/${fresh.name}`, fresh.minCount);
      }
      if (edit === 'annotation removed') {
        await ask(wanted, 'refuse');
        await world.stage.sleep(dice.upTo(3 * MINUTE));
        await ask(wanted);
      }
      if (edit === 'pause')
        await insist((service) => service.pause({ namespace: 'default' }, TESTER, { forMs: MINUTE }));
    }
    if (ending === 'stays' || (ending === 'pool deleted' && form !== 'separate')) return false;
    await world.stage.sleep(dice.upTo(2 * MINUTE));
    least = 0;
    trace(ending);
    const labels = [
      ...(form === 'separate' ? ['ManagedClustersAgentPool/work'] : []),
      ...(ending === 'cluster deleted' ? ['ManagedCluster/aks'] : []),
    ];
    return insist((service) =>
      service.delete(labels.map(named), TESTER, { ignoreMissing: true, allowDelete: ['all'] }),
    );
  };
  const isDeleted = await world.stage.drive(meddle());
  await world.pass(dice.upTo(5 * MINUTE));
  faults.rates = undefined;
  world.arm.configure({ staleReadMs: 0 });
  // An injected failure waits for a write, so it can strike after the other faults have stopped.
  noteFault();
  while (world.clock.now() < lastFaultAt + 2 * HOUR) await world.pass(lastFaultAt + 2 * HOUR - world.clock.now());

  const objects: any[] = (await world.call((service) => service.list('default'))).items;
  for (const { kind, status } of objects)
    if (status.phase !== 'Ready') violations.add(`${kind} is ${status.phase}: ${status.message}`);
  const expected = !isDeleted ? [...new Set(['system', name])] : ending === 'pool deleted' ? ['system'] : [];
  const names = pools().map((each) => each.name);
  if (names.toSorted().join() !== expected.join()) violations.add(`it ended with the pools [${names}]`);
  const last = pools().find((each) => each.name === name);
  if (last && last.vmSize !== wanted) violations.add(`it ended as ${last.vmSize}, not ${wanted}`);
  if (last && isScaled && last.minCount !== 1) violations.add(`its minCount stayed at ${last.minCount}`);
  for (const violation of violations) trace(`VIOLATION ${violation}`);
  return [...violations].map((violation) => `a replacement, ${form}: ${violation}`);
}
