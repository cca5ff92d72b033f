// What a replacement starts from: a free name for the temporary sibling, and room for it.
import { identityOf } from '../../catalog/identity.ts';
import { locksOver, roomToReplace, type Problem } from '../../checks/index.ts';
import { compare, endpointOf, inlineBodies, inlineIds, type Write } from '../../diff/index.ts';
import { annotationList, armIdOf, digestOf, sameId, type Change, type JsonObject } from '../../model/index.ts';
import { willDelete, type ObjectRow } from '../../state/object.ts';
import { ask, type Asking } from './draft.ts';
import { parentIdOf } from './members.ts';
import { childFieldOf, isMadeByReplacing } from './replace-consent.ts';
import {
  firstMove,
  predictWrites,
  withChild,
  writableBody,
  type Move,
  type ReplacementContext,
} from './replace-moves.ts';

type Input = ReplacementContext['input'];

/** The context before the first write, for the child that has this change. */
export function* initialContext(
  row: ObjectRow,
  input: Input,
  liveParent: JsonObject,
  change: Change,
): Asking<ReplacementContext | undefined> {
  const { childId: id = '', facts } = childFieldOf(input, change) ?? {};
  const parentId = facts && parentIdOf(id);
  const child = parentId && inlineBodies(parentId, liveParent).get(id.toLowerCase());
  if (!facts || !parentId || !child) return undefined;

  const taken = [...inlineIds(parentId, liveParent), ...inlineIds(input.id, input.wanted)];
  // The name follows from the child's id, so that a plan shows the one that the apply will use.
  for (let attempt = 0; ; attempt++) {
    const name = facts.temporaryName(armIdOf(id).name, child, digestOf([id.toLowerCase(), attempt]));
    const temporaryId = `${parentId}/${endpointOf(id)?.segment}/${name}`;
    if (taken.includes(temporaryId.toLowerCase()) || (yield* ask('claimant', temporaryId))) continue;
    const [capacity, original] = [facts.capacityOf(child), writableBody(id, child)];
    const parentIdentity = identityOf(liveParent);
    const replacement = { stage: 'covering', id, temporaryId, parentIdentity, capacity, original } as const;
    const mayReplace = (each: Change): boolean => isMadeByReplacing(row, input, each);
    return { replacement, facts, child, temporary: undefined, liveParent, input, mayReplace };
  }
}

/** Why the replacement cannot start. */
export function* problemsBefore(row: ObjectRow, context: ReplacementContext): Asking<Omit<Problem, 'path'>[]> {
  const { replacement, liveParent, child = {} } = context;
  const obstacle = obstacleTo(context, replacement.id, child) ?? (yield* lockOver(context));
  if (obstacle) return [obstacle];
  const problems = yield* roomToReplace(replacement.id, liveParent, child, firstMove(context).write.body ?? {});
  const waived = annotationList(row.manifest, 'skipChecks');
  return problems.filter(({ code }) => !waived.includes(code));
}

/** Under a management lock, the temporary sibling could be created, but then neither child could be deleted. */
function* lockOver({ replacement: { id }, facts }: ReplacementContext): Asking<Omit<Problem, 'path'> | undefined> {
  for (const lock of yield* locksOver(id)) {
    if (willDelete(yield* ask('claimant', lock))) continue;
    const message = `The management lock ${lock} forbids deleting the ${facts.noun} ${armIdOf(id).name}.`;
    const fix =
      'Have the lock lifted until the replacement has ended. A declared one can be pruned in the same request.';
    return { code: 'CannotReplace', message, fix };
  }
  return undefined;
}

export function obstacleTo(
  { facts }: ReplacementContext,
  id: string,
  live: JsonObject,
): Omit<Problem, 'path'> | undefined {
  const obstacle = facts.obstacleIn(live);
  const message = `The ${facts.noun} ${armIdOf(id).name} ${obstacle?.message}.`;
  return obstacle && { code: 'CannotReplace', message, fix: obstacle.fix };
}

/** For admission: why the replacement that this change calls for could not start now. */
export function* problemsOfReplacing(row: ObjectRow, input: Input, change: Change): Asking<Omit<Problem, 'path'>[]> {
  const childId = childFieldOf(input, change)?.childId;
  const parentId = childId && parentIdOf(childId);
  // Skip the check during a replacement: its temporary sibling uses room that will be freed.
  const parent = parentId && !row.progress.replacement ? yield* ask('live', parentId) : undefined;
  const context = parent?.state === 'found' ? yield* initialContext(row, input, parent.body, change) : undefined;
  return context ? yield* problemsBefore(row, context) : [];
}

/** Every write from this move on: the rest of this replacement, those of other members, and what changes in place. */
export function* writesFrom(row: ObjectRow, start: ReplacementContext, first: Move): Asking<Write[]> {
  const { input } = start;
  const every: Write[] = [];
  const done = new Set<string>();
  for (let [context, next] = [start, first]; ;) {
    const { id } = context.replacement;
    const { writes, child } = predictWrites(context, next);
    every.push(...writes);
    const liveParent = withChild(context.liveParent, id, child);
    const rest = compare({ ...input, live: sameId(id, input.id) ? child : liveParent });
    const [change] = rest.fixed;
    if (!change) return [...every, ...(rest.changes.length > 0 ? rest.writes : [])];
    if (done.has(change.path) || !rest.fixed.every(context.mayReplace)) return every;
    done.add(change.path);
    const following = yield* initialContext(
      row,
      input,
      withChild(liveParent, context.replacement.temporaryId, undefined),
      change,
    );
    if (!following) return every;
    [context, next] = [following, firstMove(following)];
  }
}
