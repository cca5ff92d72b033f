// Members that no manifest declares. The status always lists them, and in an exclusive list they are drift.
import { ANY_TYPE_FACTS } from '../../catalog/facts.ts';
import { exclusiveListsOf, openListsOf } from '../../catalog/open-lists.ts';
import { inlineIds, listNameOf } from '../../diff/index.ts';
import { armIdOf, isObject, listAt, parseArmId, textAt, without, type JsonObject } from '../../model/index.ts';
import { isGone, isReadOnly } from '../../state/object.ts';
import { isResource, targetsOf, type Located } from '../resolve.ts';
import { whileWriteMustWait } from './change.ts';
import type { Subject } from './differences.ts';
import { all, ask, gates, rowsAt, type Asking, type Draft, type Rule } from './draft.ts';
import { waiting } from './status.ts';
import { blockersAmong } from './other-namespaces.ts';
import { polled } from './turns.ts';

const MOST_NAMED = 100;

interface Undeclared {
  id: string;
  /** An object uses the member, or declared it and was then detached. */
  mustStay: boolean;
}

/**
 * Lists the undeclared members in the status, and returns those that must be removed from an exclusive list. `released`
 * are members that the manifest has dropped, and that stay in Azure.
 */
export function* noteUndeclared(
  draft: Draft,
  located: Located,
  live: JsonObject,
  released: readonly string[],
): Asking<string[]> {
  const { progress, row } = draft;
  const { id, wanted, template } = located;
  const present = addedMembers(id, live);
  const inline =
    present.length > 0 ? [...inlineIds(id, wanted), ...without(inlineIds(id, progress.applied), released)] : [];
  const own = new Set(inline);
  const undeclared = yield* undeclaredAmong(
    draft,
    id,
    present.filter((member) => !own.has(member.toLowerCase())),
  );
  const ids = undeclared.map((member) => member.id).sort();
  progress.undeclared = ids.length > 0 ? ids.slice(0, MOST_NAMED) : undefined;
  const exclusive = exclusiveListsOf(template.armType, row.manifest);
  return undeclared.flatMap((each) => (!each.mustStay && exclusive.includes(listNameOf(each.id)) ? [each.id] : []));
}

/** The members of the resource's open lists, less those that Azure or Kubernetes keeps there. */
function addedMembers(id: string, live: JsonObject): string[] {
  return openListsOf(armIdOf(id).type).flatMap((list) =>
    listAt(live, 'properties', list)
      .filter(isObject)
      .flatMap((member) => {
        const memberId = `${id}/${list}/${textAt(member, 'name') ?? ''}`;
        const hasMaker = ANY_TYPE_FACTS.some(({ makerOf }) => makerOf?.(memberId, member));
        return parseArmId(memberId) && !hasMaker ? [memberId] : [];
      }),
  );
}

function* undeclaredAmong({ row }: Draft, id: string, members: readonly string[]): Asking<Undeclared[]> {
  if (members.length === 0) return [];
  // A child that came before its parent has an edge to the parent's name until it has a claim, so edges are read first.
  const unplaced = (yield* rowsAt(yield* ask('citing', row.key))).filter(({ manifest }) => isResource(manifest));
  const early = yield* all(unplaced, (child) => ask('resolved', child));
  const claiming = yield* blockersAmong(yield* ask('everWithin', id), row);
  const declared = new Set(
    [
      ...early.map((child) => child.id),
      ...claiming.filter((each) => !isGone(each)).map((each) => each.progress.armId),
    ].map((each) => each?.toLowerCase()),
  );
  const kept = new Set([
    ...claiming
      .filter(({ progress }) => progress.state.reason === 'Detached')
      .map((each) => each.progress.armId?.toLowerCase()),
    ...early.flatMap(({ needs }) => targetsOf(needs)),
  ]);
  const unclaimed = members.filter((member) => !declared.has(member.toLowerCase()));
  const found = yield* all(unclaimed, function* (member) {
    const target = member.toLowerCase();
    const citing = yield* blockersAmong(yield* rowsAt(yield* ask('citing', target)), row, target);
    const isRead = citing.some((each) => isReadOnly(each.manifest) && each.progress.armId?.toLowerCase() === target);
    return isRead ? [] : [{ id: member, mustStay: citing.length > 0 || kept.has(target) }];
  });
  return found.flat();
}

/**
 * Before removing an undeclared member, reads the table again, under the parent's lock and after the read of Azure. An
 * object that declares the member later takes the lock before its first read, so it finds the member gone and creates
 * it.
 */
export function* whileRemovalIsUnsure(draft: Draft, subject: Subject): Rule {
  const { id, unwanted = [] } = subject;
  if (unwanted.length === 0) return undefined;
  const turn = yield* gates(whileWriteMustWait(draft, subject));
  if (turn) return turn;
  const current = (yield* ask('rereadTable')) ? yield* undeclaredAmong(draft, id, unwanted) : [];
  if (current.filter(({ mustStay }) => !mustStay).length === unwanted.length) return undefined;
  const message = 'Waiting for a request to be stored, since it may declare a member that would be removed.';
  return polled(draft, waiting([], 'WaitingForAdmission', message));
}
