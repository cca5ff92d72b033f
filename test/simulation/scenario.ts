// One seeded run: random requests under faults, then convergence, silence, and a clean end.
import { HOUR, MINUTE, named, SECOND, TESTER, World } from '../support/world.ts';
import { Clients } from './clients.ts';
import { Dice } from './dice.ts';
import { Faults, gentleRates, harshRates } from './faults.ts';
import { labelOf, randomNodes } from './graph.ts';
import { LAG_MS, Monitor } from './monitor.ts';
import { Operator } from './operator.ts';
import { Outsiders } from './outsiders.ts';
import { leaks, unconverged, type Run } from './verdict.ts';

/** With no message lost and no step killed, and no sweep. */
const GENTLE_BOUND_MS = 10 * MINUTE;
/** The slowest back-off, then the hourly check for what only a lost event would have told, once for each level. */
const HARSH_BOUND_MS = 3 * HOUR;
const SILENCE_MS = 62 * MINUTE;
const EXPIRY_MS = 8 * 24 * HOUR;

/** Answers the violations; none means that the run kept every promise. */
export async function simulate(seed: number, print?: (line: string) => void): Promise<string[]> {
  const dice = new Dice(seed);
  const gentle = seed % 3 === 0;
  const rates = gentle ? gentleRates(dice) : harshRates(dice);
  const arm = {
    operationMs: dice.pick([300, 3 * SECOND]),
    staleReadMs: rates.staleReadMs,
    listLagMs: rates.staleReadMs,
    logLimit: 10,
  };
  const world = new World({ seed, arm, workers: 1 + dice.upTo(2), sweep: !gentle, faulty: !gentle });
  const startedAt = world.clock.now();
  const trace =
    print && ((line: string) => print(`${((world.clock.now() - startedAt) / SECOND).toFixed(3).padStart(10)} ${line}`));
  trace?.(JSON.stringify(rates));

  const nodes = randomNodes(dice);
  const monitor = new Monitor(world, rates, trace);
  const faults = new Faults(world, dice, rates, monitor.watch);
  const clients = new Clients(world, dice, nodes, monitor, trace);
  const outsiders = new Outsiders(world, dice, nodes, monitor, trace);
  const run: Run = { world, nodes, clients, monitor };
  outsiders.seed();
  await world.pass(2 * LAG_MS);

  const meddle = async () => {
    for (let deeds = rates.outsiders ? dice.upTo(8) : 0; deeds > 0; deeds--) {
      await world.stage.sleep(dice.upTo(15 * SECOND));
      outsiders.act();
    }
  };
  await world.stage.drive(
    Promise.all([
      meddle(),
      new Operator(world, dice, nodes, trace).run(dice.pick([0, 0, 1, 2])),
      ...Array.from({ length: 1 + dice.upTo(2) }, () => clients.run(1 + dice.upTo(2))),
    ]),
  );
  await world.pass(dice.upTo(MINUTE));
  faults.rates = undefined;
  world.arm.configure({ staleReadMs: 0, listLagMs: 0 });
  trace?.('the faults stop');

  const boundMs = gentle ? GENTLE_BOUND_MS : HARSH_BOUND_MS;
  const stages = [
    () => converge(run, boundMs),
    () => keepSilent(run, boundMs),
    () => tearDown(run, outsiders, boundMs),
  ];
  for (const stage of stages) {
    if (monitor.violations.length === 0) for (const problem of await stage()) monitor.violate(problem);
  }
  return monitor.violations;
}

async function within(world: World, boundMs: number, problemsNow: () => Promise<string[]>) {
  const end = world.clock.now() + boundMs;
  // Calls that were stalled when the faults stopped are still to land.
  for (let waitMs = 3 * MINUTE; ; waitMs *= 3) {
    await world.pass(Math.min(waitMs, end - world.clock.now()));
    const problems = await problemsNow();
    if (problems.length === 0 || world.clock.now() >= end) return problems;
  }
}

function converge(run: Run, boundMs: number) {
  return within(run.world, boundMs, () => unconverged(run));
}

/** Through a whole round of hourly checks, nothing that is Ready is written to. */
async function keepSilent(run: Run, boundMs: number) {
  const { world, monitor } = run;
  const { items } = await world.call((service) => service.list('default'));
  if (items.some(({ status }) => status.phase !== 'Ready')) return [];
  const before = monitor.writes;
  world.sweeping = true;
  await world.pass(SILENCE_MS);
  world.sweeping = boundMs !== GENTLE_BOUND_MS;
  return monitor.writes > before ? ['it went on writing after it had converged'] : unconverged(run);
}

async function tearDown(run: Run, outsiders: Outsiders, boundMs: number) {
  const { world, nodes, clients } = run;
  outsiders.withdraw();
  await clients.send({ type: 'delete', nodes });
  const views = async () => (await world.call((service) => service.list('default'))).items;
  const isBlocked = ({ reason, waitingFor }: any) => /NotEmpty|CannotBeDeleted/.test(reason) || waitingFor.length > 0;
  const problems = await within(world, boundMs, async () => {
    const moving = (await views()).filter(({ status }) => !isBlocked(status));
    return [...(await unconverged(run)), ...moving.map(({ kind, status }) => `${kind} is still ${status.reason}`)];
  });
  if (problems.length > 0) return problems;

  // What holds or serves an adopted resource is rightly never deleted.
  const kept = new Set(run.monitor.everForeign);
  const blocked = await views();
  if (blocked.length > 0 && kept.size === 0) return ['deletion is blocked, though everything is ours'];
  for (const { status } of blocked) kept.add(status.id!.toLowerCase());
  const names = blocked.map(({ kind, metadata }) => named(labelOf({ kind, name: metadata.name })));
  if (names.length > 0) await world.call((service) => service.delete(names, TESTER, { detach: true }));

  await world.pass(MINUTE);
  world.sweeping = false;
  await world.pass(EXPIRY_MS);
  world.sweeping = true;
  await world.pass(5 * MINUTE);
  return leaks(run, kept);
}
