// Waiting for an object's dependencies, and for its dependants before a deletion.
import { hasFailed, isTerminal } from '../../arm/answers.ts';
import { isWithin, listed, MINUTE_MS, SECOND_MS, unique, without } from '../../model/index.ts';
import { isGone, isReady, targetOf, type ObjectRow, type Progress, type Target } from '../../state/object.ts';
import { dependenciesOf, targetsOf, unmet, type Need } from '../resolve.ts';
import {
  all,
  ask,
  gates,
  post,
  rowsAt,
  when,
  type Action,
  type Asking,
  type Draft,
  type ResourceSummary,
  type Rest,
  type Rule,
} from './draft.ts';
import { namesFor, namesOf, stalled, timeIn, waiting, waitingForReady, watchDelayMs } from './status.ts';
import { isBystander } from './other-namespaces.ts';

const STALL_AFTER_MS = 15 * MINUTE_MS;
const CITED_MAX_AGE_MS = 10 * SECOND_MS;
const FIRST_DEPENDANTS = 4;
const SUCCESSORS_AT_ONCE = 16;
const UNREADY_AT_ONCE = 4;
const MOST_UNREADY_KEPT = 500;

/** An edge is written before its target is read. So either we see the target as it is, or it sees us when it changes. */
export function linkTo({ progress }: Draft, targets: readonly Target[]): Action | undefined {
  if (without(targets, progress.edges).length === 0) return undefined;
  Object.assign(progress, { edges: unique(progress.edges, targets), relink: true });
  return { type: 'link' };
}

export function link(draft: Draft, needs: readonly Need[]): Action | undefined {
  const { progress, row } = draft;
  draft.cited = targetsOf(needs);
  const weak = without(draft.cited, targetsOf(needs.filter(({ implied }) => !implied)));
  progress.weakHolds = weak.length > 0 ? weak : undefined;
  progress.dependsOn = dependenciesOf(needs, row.key);
  // Wake a parent that may have been failing because of this child, so that it does not wait out its back-off.
  if (progress.write.is === 'verifying')
    post(draft, { wake: needs.flatMap((need) => (need.hasFailed ? need.name : [])) });
  return linkTo(draft, draft.cited);
}

export function waitFor(draft: Draft, needs: readonly Need[]): Rest {
  const among = (state: Need['state']): Need[] => needs.filter((need) => need.state === state);
  const names = (some: readonly Need[]): string[] => some.map(({ name }) => name);
  const absent = names([...among('undeclared'), ...among('deleting')]);
  if (absent.length > 0) {
    const why = among('undeclared').length > 0 ? 'nobody has declared' : 'is being deleted';
    const fix = 'Apply it, or correct the name. To use a resource that exists in Azure, cite it by armId.';
    return stallAfterTimeout(
      draft,
      waiting(names(needs), 'NotDeclared', `Waiting for ${namesFor(draft.row, absent)}, which ${why}.`, fix),
    );
  }
  // A value may be missing only because its producer is not Ready yet.
  const unready = unique(names(among('unready')));
  if (unready.length > UNREADY_AT_ONCE) draft.progress.unready = unready.slice(0, MOST_UNREADY_KEPT);
  if (unready.length > 0) return waitingForReady(unready);
  const keys = among('valueless').map(
    ({ name, entry }) => `key ${entry?.slice(name.length + 1)} of ${namesOf([name])}`,
  );
  const fix = 'Declare it, or export it from the operatorSpec of the object that knows it.';
  return stallAfterTimeout(
    draft,
    waiting(names(needs), 'WaitingForValue', `Waiting for ${listed(unique(keys))}.`, fix),
  );
}

export function whileUnmet(draft: Draft, needs: readonly Need[]): Rule {
  return when(() => (unmet(needs).length > 0 ? waitFor(draft, unmet(needs)) : undefined));
}

/** With many dependencies, each wake-up reads only as far as the first that is still not Ready. */
export function* whileNextAreUnready({ progress, row }: Draft): Rule {
  const keys = progress.revision === row.revision ? (progress.unready ?? []) : [];
  progress.unready = undefined;
  for (let at = 0; at < keys.length; at += UNREADY_AT_ONCE) {
    const rows = yield* all(keys.slice(at, at + UNREADY_AT_ONCE), (key) => ask('row', key));
    // If a dependency is missing, is being deleted or has a new id, resolve all the references again.
    if (rows.some((each) => !each || each.deleting || !progress.edges.includes(targetOf(each)))) return undefined;
    const unready = rows.flatMap((each) => (each && !isReady(each) ? [each.key] : []));
    if (unready.length === 0) continue;
    const unread = keys.slice(at + UNREADY_AT_ONCE);
    progress.unready = [...unready, ...unread];
    const more = unread.length > 0 ? `, and perhaps ${unread.length} others,` : '';
    return waiting(unready, 'WaitingForDependency', `Waiting for ${namesFor(row, unready)}${more} to be Ready.`);
  }
  return undefined;
}

/** Waits for a resource that only Azure can report on. Its event wakes the object, and polling covers a lost event. */
export function waitForAzure(draft: Draft, ids: readonly string[], message: string): Rest {
  const rest = stallAfterTimeout(
    draft,
    waiting(ids, 'WaitingForAzure', message, 'Create it, declare it, or correct the id.'),
  );
  const sinceMs = rest.state?.phase === 'Stalled' ? Infinity : timeIn(draft, 'WaitingForAzure');
  return { ...rest, againInMs: Math.min(rest.againInMs ?? Infinity, watchDelayMs(4 * sinceMs, STALL_AFTER_MS)) };
}

/** For a wait that no object is working to end: reports Stalled once the wait has lasted too long. */
function stallAfterTimeout(draft: Draft, rest: Rest): Rest {
  const leftMs = STALL_AFTER_MS - timeIn(draft, rest.state?.reason);
  const isOver = leftMs <= 0 || (leftMs < STALL_AFTER_MS && draft.progress.state.phase === 'Stalled');
  return isOver && rest.state
    ? { ...rest, state: { ...rest.state, phase: 'Stalled' } }
    : { ...rest, againInMs: leftMs };
}

/**
 * Looks in Azure for the undeclared resources that the object is about to use. Declared ones are looked for too after a
 * sign that the table is out of date: our resource vanished, or ARM could not find a reference.
 */
export function lookUpCited(progress: Progress, needs: readonly Need[]): Asking<[Need, ResourceSummary][]> {
  const { backoff, exists, appliedDigest, holds } = progress;
  const tableMayBeStale = backoff?.class === 'dependency' || (!exists && appliedDigest !== undefined);
  const asked = needs.filter(({ state, target, readable }) =>
    state === 'external' ? tableMayBeStale || !holds.includes(target) : tableMayBeStale && readable,
  );
  return all(asked, function* (need) {
    const id = need.state === 'external' ? need.name : need.target;
    return [need, yield* ask('summary', id, tableMayBeStale ? 0 : CITED_MAX_AGE_MS)];
  });
}

/** An unreadable resource does not block the write: ARM will refuse a bad reference. */
export function* whileCitedAreAbsent(draft: Draft, needs: readonly Need[]): Rule {
  const seen = yield* lookUpCited(draft.progress, needs);
  for (const [need, { state, provisioningState }] of seen)
    if (need.state !== 'external' && !need.hasFailed && (state === 'missing' || hasFailed(provisioningState)))
      post(draft, { hint: [need.name] });
  const missing = seen.filter(([, { state }]) => state === 'missing');
  const busy = seen.filter(([, { provisioningState }]) => !isTerminal(provisioningState));
  const names = (missing.length > 0 ? missing : busy).map(([{ name }]) => name);
  const message = `Waiting for ${namesFor(draft.row, names)} to ${missing.length > 0 ? 'exist' : 'finish'} in Azure.`;
  return names.length > 0 ? waitForAzure(draft, names, message) : undefined;
}

/** An object holds what its resource in Azure uses, or may use: nothing that is held is deleted. */
export function setHolds(draft: Draft, holds: Target[]): void {
  post(draft, { released: without(draft.progress.holds, holds) });
  draft.progress.holds = holds;
}

/** Delays a deletion while any object holds this one. A holder enqueues this object when it releases its hold. */
export function* whileHeld({ row }: Draft, isExempt?: (holder: ObjectRow) => Asking<boolean>): Rule {
  const target = targetOf(row);
  // One holder is enough, so a group that thousands cite reads only a few of them.
  for (let limit = FIRST_DEPENDANTS; ; limit *= 4) {
    const keys = yield* ask('citing', target, limit);
    const citing: ObjectRow[] = [];
    for (const other of yield* rowsAt(without(keys, [row.key]))) {
      const onlyImplies = !other.deleting && holdsWeakly(other, target);
      if (!onlyImplies && !(yield* isBystander(other, row)) && !(isExempt && (yield* isExempt(other))))
        citing.push(other);
    }
    const holders = citing.filter(({ progress }) => progress.holds.some((held) => isWithin(held, target)));
    const staying = holders.filter(({ deleting }) => !deleting).map(({ key }) => key);
    const fix = 'Delete it too, or apply it without the reference. Deletion then goes on by itself.';
    if (staying.length > 0)
      return waiting(staying, 'InUse', `Held: it is still used by ${namesFor(row, staying)}.`, fix);
    const isLast = keys.length !== limit;
    const wait = yield* gates(when(() => whileDependantsAreBusy(row, holders, isLast ? citing : [])));
    if (wait || isLast) return wait;
  }
}

function holdsWeakly({ progress: { holds, weakHolds = [] } }: ObjectRow, target: Target): boolean {
  const isInside = (held: Target): boolean => isWithin(held, target);
  return weakHolds.includes(target) || (weakHolds.some(isInside) && !without(holds, weakHolds).some(isInside));
}

function whileDependantsAreBusy(
  row: ObjectRow,
  holders: readonly ObjectRow[],
  citing: readonly ObjectRow[],
): Rest | undefined {
  const leaving = holders.map(({ key }) => key);
  if (leaving.length > 0)
    return waiting(leaving, 'WaitingForDependants', `Waiting for ${namesFor(row, leaving)} to be deleted first.`);
  // A step that read this object before its deletion was stored may be about to write.
  const busy = citing.filter(({ lease, deleting }) => lease && !deleting).map(({ key }) => key);
  const wait = waiting([], 'WaitingForDependants', `Waiting for ${namesFor(row, busy)} to finish a step.`);
  return busy.length > 0 ? { ...wait, againInMs: SECOND_MS } : undefined;
}

/** The object that stands for a successor now: under a new name, or declared again for the same resource. */
function* successorAt(key: string): Asking<ObjectRow | undefined> {
  const row = yield* ask('heir', key);
  const id = row && isGone(row) ? row.progress.armId : undefined;
  return (id === undefined ? undefined : yield* ask('claimant', id)) ?? row;
}

/**
 * Some of the new objects that the row's deletions still wait for. A successor that was removed stays pending, since it
 * has not replaced the old resource.
 */
export function* pendingSuccessors({ successors = [] }: ObjectRow): Asking<string[]> {
  for (let at = 0; at < successors.length; at += SUCCESSORS_AT_ONCE) {
    const keys = successors.slice(at, at + SUCCESSORS_AT_ONCE);
    const rows = yield* all(keys, successorAt);
    const hasArrived = (row: ObjectRow): boolean =>
      !row.deleting && (isReady(row) || row.progress.readyGenerations.includes(row.generation));
    const pending = keys.flatMap((key, place) =>
      rows[place] && hasArrived(rows[place]) ? [] : [rows[place]?.key ?? key],
    );
    if (pending.length > 0) return pending;
  }
  return [];
}

/** Create before destroy: delays a deletion until the object's successors are Ready. */
export function* whileSuccessorsArePending(draft: Draft): Rule {
  const [key] = yield* pendingSuccessors(draft.row);
  if (key === undefined) return undefined;
  const [successor, name] = [yield* ask('heir', key), namesOf([key])];
  const fix = 'Mend that, or delete this object by name to go on without it.';
  const wait =
    successor && !successor.deleting
      ? waiting([key], 'WaitingForReplacement', `Not deleted until ${name} is Ready.`, fix)
      : stalled('WaitingForReplacement', `Not deleted: ${name}, which was to come first, is not declared.`, fix);
  return linkTo(draft, [successor ? targetOf(successor) : key]) ?? wait;
}
