// Ten times the work must cost about ten times as much.
import { cells, oneVnet, type Declared } from './estate.ts';
import { MeteredWorld, type Usage } from './metered-world.ts';
import { figure, table, type Report } from './report.ts';
import { requireExactly } from './traffic.ts';

const CASES = [
  { name: 'objects', small: cells(25), large: cells(250) },
  { name: 'subnets of one VNet', small: oneVnet(100), large: oneVnet(1000) },
];
const RESOURCES = [
  ['tableCalls', 'table calls'],
  ['messages', 'messages'],
  ['cpuMs', 'CPU'],
] as const;
/** As much work as the large run, so that both pay their share of garbage collection. */
const SMALL_ROUNDS = 10;
/** The sizes take turns, so that a change in the machine's speed falls on both. */
const TURNS = 3;

/** Calls take no time here: the clock's own timers would count as the product's CPU. */
async function createAndDelete(estate: Declared[]) {
  const world = new MeteredWorld({ latencyMs: {} });
  const create = await world.create(estate);
  requireExactly(world.arm, estate);
  const remove = await world.destroy(estate);
  requireExactly(world.arm, []);
  return { create, delete: remove };
}

type Run = Awaited<ReturnType<typeof createAndDelete>>;

/** Only CPU varies between runs. */
const meanOf = (runs: Usage[]): Usage => ({
  ...runs[0],
  cpuMs: runs.reduce((sum, { cpuMs }) => sum + cpuMs, 0) / runs.length,
});

const cellsOf = ({ tableCalls, messages, cpuMs }: Usage) => [tableCalls, messages, cpuMs].map((used) => figure(used));

export async function measureScale(): Promise<Report> {
  const report: Report = { rows: [] };
  const lines: string[][] = [];
  for (const { name, small, large } of CASES) {
    // Whichever size ran first would pay for warming the compiler, so this run is thrown away.
    await createAndDelete(large);
    const [bigRuns, smallRuns]: Run[][] = [[], []];
    for (let turn = 1; turn <= TURNS; turn++) {
      bigRuns.push(await createAndDelete(large));
      while (smallRuns.length < turn * SMALL_ROUNDS) smallRuns.push(await createAndDelete(small));
    }

    const ratios = new Map<string, number>();
    for (const verb of ['create', 'delete'] as const) {
      const [little, big] = [smallRuns, bigRuns].map((runs) => meanOf(runs.map((run) => run[verb])));
      lines.push([name, verb, figure(small.length), ...cellsOf(little)]);
      lines.push([name, verb, figure(large.length), ...cellsOf(big)]);
      for (const [key, label] of RESOURCES) {
        ratios.set(label, Math.max(ratios.get(label) ?? 0, big[key] / little[key]));
      }
    }
    report.rows.push({
      measure: `Ten times the ${name}`,
      target: 'at most 12 × the table calls, messages and CPU',
      result: [...ratios].map(([label, ratio]) => `${figure(ratio, 1)} × ${label}`).join(', '),
      met: Math.max(...ratios.values()) <= 12,
    });
  }
  const head = ['Growing', 'Request', 'Objects', 'Table calls', 'Messages', 'CPU, ms'];
  return { ...report, details: { scale: table(head, lines) } };
}
