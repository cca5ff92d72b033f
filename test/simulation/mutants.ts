// npm run simulate:mutants -- [--write] [PATTERN]: takes one rule out of the engine at a time. The simulation must notice.
import { readFileSync, writeFileSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { pathToFileURL } from 'node:url';
import { parseArgs } from 'node:util';
import { ADMISSION_MUTANTS } from './admission-mutants.ts';
import { bundleScenario, without, type Mutation } from './bundle.ts';
import { GUARD_MUTANTS } from './guard-mutants.ts';
import { runSeeds } from './seeds.ts';

const MOST_SEEDS = 1500;
/** The seed that last caught each mutant, which is tried first. `--write` stores those of this run. */
const LAST_SEEDS = 'test/simulation/mutant-seeds.json';

const RULES = 'shared/reconcile/rules';

const MUTANTS: Record<string, Mutation> = {
  // The protocol
  'Rows are written by ETag': without('shared/state/rows.ts', ', current?.etag ?? null)', ')'),
  'A wake-up during a step is remembered': without('shared/state/lease.ts', 'scheduleOf(released, row.again)', '{}'),
  'The edge is written before the target is read': without(
    'shared/reconcile/step.ts',
    'lease.progress.edges.map(',
    '[].map(',
  ),
  'A dependant waits until its target is Ready': without(
    'shared/reconcile/resolve.ts',
    "isReady(row) ? 'ready'",
    "row.progress.exists ? 'ready'",
  ),
  'A deleter waits while it is held': without(
    `${RULES}/dependencies.ts`,
    'progress.holds.some((held) => isWithin(held, target))',
    'false',
  ),
  'Siblings take turns': without(
    `${RULES}/turns.ts`,
    'if (scopes.length === 0) return undefined;',
    'return undefined;',
  ),
  'The intent is stored before the write': without(
    'shared/reconcile/write.ts',
    'await step.lease.saveIfCurrent(step.action.history)',
    'true',
  ),
  'Ready is for the remembered generation': without(
    'shared/state/lease.ts',
    'progress: this.#toStore(row) }',
    'progress: { ...this.#toStore(row), generation: row.generation, revision: row.revision } }',
  ),
  'Becoming Ready wakes dependants': without('shared/reconcile/next.ts', 'isReady(row) && !wasReady', 'false'),
  'Leaving a lock wakes the next in line': without('shared/state/locks.ts', 'enqueue(ports, [next.value.key], ALWAYS)'),
  'The sweep sends what is overdue': without(
    'shared/state/sweep.ts',
    'if (wakeups.length > 0) await queue.wake(wakeups);',
  ),
  'A half-applied request is finished by the sweep': without(
    'shared/admit/ledger/watch.ts',
    'finishPending(ports, pending)',
  ),
  'Stale links are cleared': without('shared/state/stale-links.ts', "unlink: unused('edges'), "),
  'Nothing is written during a pause': without(
    `${RULES}/turns.ts`,
    'if (!pause) return undefined;',
    'return undefined;',
  ),
  'An update does not undo an edit since our read': without(`${RULES}/send.ts`, "{ 'if-match': etag }", '{}'),
  'A creation does not replace what was made since our read': without(
    `${RULES}/send.ts`,
    "{ 'if-none-match': '*' }",
    '{}',
  ),

  // What is not known is unsafe
  "Only ARM's not-found answer means missing": without('shared/arm/answers.ts', ' || !NOT_FOUND.test(code)'),
  "Only the resource's own body means found": without(
    'shared/arm/answers.ts',
    'response.status === 200 && isBodyOf(id, response.body)',
    'response.status === 200 && isObject(response.body)',
  ),
  'Only a well-formed list can be empty': without(
    'shared/arm/answers.ts',
    'if (!items) return unreadable(path, response);',
    "if (!items) return { state: 'found', body: { value } };",
  ),
  'A deletion is confirmed by a read': without(`${RULES}/remove.ts`, '!seen.live && !lateWriteMs(draft)', 'true'),
  'A deletion waits out a write that got no answer': without(
    `${RULES}/ownership.ts`,
    '(progress.lateWriteDeadline ?? 0) - now',
    '0',
  ),

  // We delete only what we made
  'What was adopted is detached': without(
    'shared/state/object.ts',
    "originOf(row) === 'adopted' && annotation(row.manifest, 'policy') !== 'manage'",
    'false',
  ),
  'A policy that keeps a resource is obeyed': without(
    'shared/state/object.ts',
    " || annotation(manifest, 'policy') === 'detach-on-delete'",
  ),
  'An adopted member stays when it is dropped': without(`${RULES}/apply.ts`, '...released, ...(', '...('),
  'A deletion checks that the resource is still ours': without(`${RULES}/remove.ts`, '  isStillOurs,\n'),
  'Another identity is another resource': without(
    'shared/catalog/identity.ts',
    "? 'same' : 'different'",
    "? 'same' : 'same'",
  ),
  'A creation time is an identity': without('shared/catalog/identity.ts', 'marks.length > 0 ?', 'false ?'),
  'What was seen missing is no longer ours': without(`${RULES}/ownership.ts`, " || life.is === 'lost'"),
  'What Azure reported deleted is no longer ours': without(
    `${RULES}/members.ts`,
    'lastDeletionOf(row, id) > since',
    'false',
  ),
  'A child that may have been replaced does not go with its parent': without(
    `${RULES}/remove.ts`,
    ' && !mayBeReplaced(child)',
  ),
  "A parent that holds others' things is not deleted": without(`${RULES}/remove.ts`, '  holdsNothingOfOthers,\n'),
  'A child that is declared to stay holds its parent': without(
    `${RULES}/contents.ts`,
    ', yield* declaredToStay(row, id))',
    ')',
  ),
  'A detached child is remembered while its parent is there': without(
    'shared/reconcile/next.ts',
    '!(yield* isLeftInParent(row))',
    'true',
  ),
  'A guarded object keeps the member that it shares': without(
    `${RULES}/members.ts`,
    'keeps(other, member, row)',
    'false',
  ),
  'An adopted member holds its parent': without(
    `${RULES}/contents.ts`,
    '...deletableMembers(row)',
    '...inlineIds(id, row.progress.applied)',
  ),

  ...ADMISSION_MUTANTS,
  ...GUARD_MUTANTS,

  // Siblings in one write
  'Siblings: their write does not undo an edit of the parent': without(
    `${RULES}/siblings.ts`,
    'body, etag, paths',
    'body, paths',
  ),
  'Siblings: their write keeps what others put there': without(
    `${RULES}/siblings.ts`,
    'withChildWrites(unchanged,',
    'withChildWrites({ ...unchanged, properties: {} },',
  ),
  'Siblings: each was decided on the read that the write is made from': without(
    `${RULES}/siblings.ts`,
    'isDecidedOn(live, write),',
    'true,',
  ),
  'Siblings: one that was outdated stops the write': without(
    'shared/reconcile/write.ts',
    ' || going.length < steps.length',
  ),
  'Siblings: a faulty one stalls alone': without(
    `${RULES}/split.ts`,
    'operation.partIfRefused === undefined ||',
    'true ||',
  ),
  'Siblings: a follower is stepped with its leader': without(
    'shared/state/object.ts',
    ', ...(progress.followers?.keys ?? [])',
  ),
  'Siblings: a member whose leader is replaced gets a message': without(
    'shared/admit/ledger/apply.ts',
    '[...first, ...fallbacks]',
    'first',
  ),
  'Siblings: one that must make room joins the write': without(
    'shared/reconcile/run.ts',
    'added.length > 0;',
    'false;',
  ),

  // At rest
  'At rest, what no list confirms is read by itself': without(
    'shared/reconcile/resync.ts',
    'await state.endDeferral(ports, toEnqueue);',
  ),
  'At rest, a changed status value gets a step': without('shared/reconcile/preview.ts', ' && isSame;', ';'),
  'At rest, only a fact makes a list trusted': without('shared/arm/lists.ts', 'if (!wholeInList) return undefined;'),
  'At rest, a second look is not put off': without('shared/reconcile/resync.ts', 'now + SOON_MS', 'now'),
  'At rest, a row that has changed is not put off': without('shared/state/resyncs.ts', 'row === stored.value', 'row'),
  'At rest, a resync that died is sent again': without(
    'shared/state/resyncs.ts',
    '(row.lease?.until ?? row.due) <= now',
    '!row.lease && row.due <= now',
  ),
  'At rest, a resync that died goes on with no lists': without(
    'shared/reconcile/resync.ts',
    'clock.now() < listsUntil',
    'true',
  ),
  'At rest, each resource is read once a day': without('shared/state/resyncs.ts', 'DEFERRAL = 24', 'DEFERRAL = 96'),
  'A shared group stays while another declares it': without(`${RULES}/sharing.ts`, '[row, ...others]', '[row]'),
  "A shared group's origin passes on with its claim": without(
    `${RULES}/sharing.ts`,
    'wasDeletedSince(former, id, life.since)',
    'true',
  ),

  // Replacing a pool
  'A replacement deletes a pool only when the temporary one works': without(
    `${RULES}/replace-moves.ts`,
    'whileTooSmall(context, temporaryId, temporary, most) ??',
  ),
  'A replacement deletes the temporary pool only when the new one works': without(
    `${RULES}/replace-moves.ts`,
    'whileTooSmall(context, id, child, carried)',
    'undefined',
  ),
  'A replacement deletes its temporary pool': without(
    `${RULES}/replace-moves.ts`,
    'if (!temporary) return undefined;',
    "if (!temporary || stage === 'remaking') return undefined;",
  ),
  'A replacement that is cut short by a deletion leaves no temporary pool': without(
    `${RULES}/remove.ts`,
    'deleteTemporary(draft),',
  ),
  "A replacement's temporary pool goes with its cluster": without(
    `${RULES}/temporaries.ts`,
    'return going;',
    'return [];',
  ),

  // Data, order and truth
  'A request that deletes data needs consent': without(
    'shared/admit/prepare/consent.ts',
    '?? dataLostWith(admission, entry)',
  ),
  'Data that came after the request needs consent': without(`${RULES}/remove.ts`, '  hasConsent,\n'),
  'A lost data store is not made anew': without(`${RULES}/apply.ts`, '&& holdsData(id)', '&& false'),
  'An update waits until reads show a reported deletion': without(
    `${RULES}/change.ts`,
    'when(() => whileDeletionMayNotShow(draft, write)),',
  ),
  'The new comes before the old goes': without(`${RULES}/dependencies.ts`, 'at < successors.length;', 'false;'),
  'A value that Azure did not take is no success': without(`${RULES}/apply.ts`, '&& rejected.length > 0', '&& false'),
};

/** A rule whose name starts so is looked for in that story alone, which finds it many times sooner. */
const STORY_OF = {
  Siblings: 'siblings',
  'At rest': 'rest',
  Admission: 'crowd',
  Guards: 'guards',
  'A shared group': 'sharing',
  'A replacement': 'replacement',
  'What was seen missing': 'episodes',
  'An adopted member holds': 'episodes',
  'A child that may have been replaced': 'episodes',
  'An update waits until reads': 'episodes',
};

const { values, positionals } = parseArgs({ options: { write: { type: 'boolean' } }, allowPositionals: true });
const chosen = Object.entries(MUTANTS).filter(([rule]) => new RegExp(positionals[0] ?? '', 'i').test(rule));
const whole = await import(pathToFileURL(await bundleScenario('whole')).href);
const lastSeeds: Record<string, number> = JSON.parse(readFileSync(LAST_SEEDS, 'utf8'));

interface Catch {
  seed: number;
  violation: string;
}

/** The first of these seeds that fails only without the rule. One that fails with every rule in place proves nothing. */
async function firstCatch(
  bundle: string,
  story: string | undefined,
  from: number,
  to: number,
): Promise<Catch | undefined> {
  let failed: Catch | undefined;
  const seeds = to + 1 - from;
  await runSeeds(bundle, { from, seeds, jobs: Math.min(seeds, availableParallelism()), story }, (seed, [violation]) => {
    failed ??= { seed, violation: violation.split('\n')[0].slice(0, 120) };
    return 'stop';
  });
  if (!failed) return undefined;
  const anyway = await whole.simulate(failed.seed, undefined, story).catch((error) => [error]);
  if (anyway.length === 0) return failed;
  console.log(`Seed ${failed.seed} fails with every rule in place: ${anyway[0]}`);
  return firstCatch(bundle, story, failed.seed + 1, to);
}

let survivors = 0;
for (const [rule, mutation] of chosen) {
  const story = Object.entries(STORY_OF).find(([start]) => rule.startsWith(start))?.[1];
  const bundle = await bundleScenario('mutant', mutation);
  const last = lastSeeds[rule] ?? 1;
  const caught = (await firstCatch(bundle, story, last, last)) ?? (await firstCatch(bundle, story, 1, MOST_SEEDS));
  if (caught) lastSeeds[rule] = caught.seed;
  else survivors++;
  const outcome = caught ? `seed ${caught.seed}: ${caught.violation}` : `NOTHING was noticed in ${MOST_SEEDS} seeds`;
  console.log(`${rule}\n  without it: ${outcome}`);
}
if (values.write) writeFileSync(LAST_SEEDS, `${JSON.stringify(lastSeeds, Object.keys(MUTANTS), 2)}\n`);
console.log(`mutants: ${chosen.length - survivors} passed, ${survivors} failed`);
process.exitCode = survivors > 0 ? 1 : 0;
