// npm run simulate -- [--seeds 300] [--from 1] [--jobs 2] [--story NAME] | --replay SEED
import { availableParallelism } from 'node:os';
import { pathToFileURL } from 'node:url';
import { parseArgs } from 'node:util';
import { bundleScenario } from './bundle.ts';
import { runSeeds } from './seeds.ts';

const { values } = parseArgs({
  options: {
    seeds: { type: 'string', default: '300' },
    from: { type: 'string', default: '1' },
    jobs: { type: 'string', default: String(availableParallelism()) },
    replay: { type: 'string' },
    story: { type: 'string' },
  },
});
const [seeds, from, jobs] = [values.seeds, values.from, values.jobs].map(Number);
if (
  ![seeds, from, jobs, Number(values.replay ?? 1)].every(
    (count) => Number.isInteger(count) && count > 0 && count <= 1e9,
  )
) {
  throw new Error('--seeds, --from, --jobs and --replay take whole numbers from 1 to a billion.');
}
const bundle = await bundleScenario(values.replay ? 'replay' : 'scenario');

if (values.replay) {
  const { simulate } = await import(pathToFileURL(bundle).href);
  const violations = await simulate(Number(values.replay), console.log, values.story);
  process.exitCode = violations.length > 0 ? 1 : 0;
} else {
  const startedAt = performance.now();
  let failed = 0;
  await runSeeds(bundle, { from, seeds, jobs, story: values.story }, (seed, violations) => {
    failed++;
    console.log(
      `Seed ${seed}: ${violations[0]}\n  npm run simulate -- --replay ${seed}${values.story ? ` --story ${values.story}` : ''}`,
    );
  });
  console.log(`Seeds ${from} to ${from + seeds - 1} took ${Math.round((performance.now() - startedAt) / 1000)} s.`);
  console.log(`simulation: ${seeds - failed} passed, ${failed} failed`);
  process.exitCode = failed > 0 ? 1 : 0;
}
