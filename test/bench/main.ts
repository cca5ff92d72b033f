// `npm run bench -- [--write] [PART...]`. docs/reference/performance.md gives the method.
import { readFile, writeFile } from 'node:fs/promises';
import { parseArgs } from 'node:util';
import { format } from 'prettier';
import { build, isStale } from '../../tools/build.ts';
import { measureClients, measureStored } from './admission.ts';
import { measureCost } from './cost.ts';
import { measureLoad, measureMemory } from './footprint.ts';
import { measureLimits } from './limits.ts';
import { measureLists } from './lists.ts';
import { requireOpenTofu } from './opentofu.ts';
import { measureRace } from './race.ts';
import { rewritten, targets, type Report } from './report.ts';
import { measureScale } from './scale.ts';
import { measureSiblings } from './siblings.ts';
import { measureSites } from './sites.ts';
import { reportStack, runStack, type StackRun } from './stack.ts';

const PAGE = new URL('../../docs/reference/performance.md', import.meta.url);

let stackRun: Promise<StackRun> | undefined;
const ourRun = () => (stackRun ??= runStack());

const MEASURES: Record<string, () => Promise<Report>> = {
  race: async () => measureRace(await ourRun()),
  stack: async () => reportStack(await ourRun()),
  siblings: measureSiblings,
  cost: measureCost,
  limits: measureLimits,
  scale: measureScale,
  clients: measureClients,
  stored: measureStored,
  lists: measureLists,
  memory: measureMemory,
  load: measureLoad,
};
const PARTS = new Map(Object.entries({ ...MEASURES, sites: measureSites }));

async function main() {
  const { values, positionals } = parseArgs({ allowPositionals: true, options: { write: { type: 'boolean' } } });
  const partial = positionals.length > 0;
  const chosen = partial ? positionals : Object.keys(MEASURES);
  const unknown = chosen.find((name) => !PARTS.has(name));
  if (unknown) throw new Error(`There is no part "${unknown}". The parts are: ${[...PARTS.keys()].join(', ')}.`);
  if (values.write && chosen.includes('sites')) throw new Error('"sites" has no place in the page. Leave out --write.');
  if (chosen.includes('race')) requireOpenTofu();
  if (await isStale()) await build({ types: false });

  const report: Required<Report> = { rows: [], details: {} };
  const failures: string[] = [];
  for (const [name, measure] of PARTS) {
    if (!chosen.includes(name)) continue;
    console.error(`Measuring: ${name}`);
    // One part that breaks must not cost the others' results.
    const part = await measure().catch((error: Error) => void failures.push(`${name} failed: ${error.message}`));
    report.rows.push(...(part?.rows ?? []));
    Object.assign(report.details, part?.details);
  }
  const tables = [...(report.rows.length > 0 ? [targets(report.rows)] : []), ...Object.values(report.details)];
  console.log(await format(tables.join('\n\n'), { parser: 'markdown' }));
  if (failures.length > 0) throw new Error(failures.join('\n'));

  if (values.write) {
    const page = rewritten(await readFile(PAGE, 'utf8'), report, { partial });
    await writeFile(PAGE, await format(page, { parser: 'markdown' }));
  }
  if (report.rows.some(({ met }) => !met)) process.exitCode = 1;
}

await main().catch((error: Error) => {
  console.error(error.message);
  process.exitCode = 2;
});
