// Gates between wanting to call Azure and calling it: pauses, locks, rate limits and busy neighbours.
import { factsOf, locksOf } from '../../catalog/facts.ts';
import type { CallKind } from '../../catalog/rate-limits.ts';
import { templateOf } from '../../mapping/template.ts';
import { isWithin, parseArmId, sameId, SECOND_MS, textsIn, unique, type JsonObject } from '../../model/index.ts';
import { AT_ONCE, operationOf, WAITING_FOR_NEIGHBOURS, type ObjectRow } from '../../state/object.ts';
import type { Located } from '../resolve.ts';
import { all, ask, rowsAt, type Asking, type Draft, type Rest, type Rule } from './draft.ts';
import { again, namesFor, namesOf, timeIn, waiting, watchDelayMs } from './status.ts';

const MOST_CARRIED = 50;
const HEAD_START_MS = 2 * SECOND_MS;

export function* whilePaused({ row, now }: Draft, wanted: string): Rule {
  const pause = yield* ask('pause', row);
  if (!pause) return undefined;
  const message = `${pause.message} ${wanted}`;
  const state = { phase: 'Paused', reason: 'Paused', message, fix: pause.fix } as const;
  return { type: 'rest', state, againInMs: pause.until && pause.until - now };
}

/** A wait, if the subscription is being paced and this call's turn has not come. */
export function* whilePaced(draft: Draft, id: string, kind: CallKind): Asking<Rest | undefined> {
  const slot = yield* ask('turn', id, kind, draft.progress.slot);
  draft.progress.slot = slot && slot.at > draft.dueBy ? slot : undefined;
  draft.hadTurn = true;
  if (!slot || !draft.progress.slot) return undefined;
  const message = "Waiting for its turn within Azure's rate limits.";
  return { ...again(slot.at - draft.now, { phase: 'Waiting', reason: 'Paced', message }), keepLocks: true };
}

/** One write at a time among siblings. Locks are taken in sorted order, so two objects cannot each hold one of two. */
export function* takeLocks(draft: Draft, id: string, body: JsonObject, needs: Located['needs']): Rule {
  const { progress, row, done } = draft;
  // Nothing can be at work inside a resource that is not there yet, so creating one needs no lock on itself.
  const own = locksOf(id, body).filter((scope) => progress.exists || row.deleting || !sameId(scope, id));
  // While a security rule is written, its NSG is not `Succeeded` and cannot be cited. So also lock a cited resource
  // that has declared children.
  const cited = unique(
    needs.filter(({ readable, target }) => readable && !isWithin(id, target)).map(({ target }) => target),
  ).filter((target) => isLockScope(target) && textsIn(body).some((text) => isWithin(text, target)));
  const hasChildren = yield* all(cited, (target) => ask('hasClaimsInside', target));
  const scopes = unique(
    own,
    yield* locksShownBy(id, templateOf(row.manifest).apiVersion),
    cited.filter((_, at) => hasChildren[at]),
  ).sort();

  if (scopes.length === 0) return undefined;
  const { inLineFor, borrowed = [] } = done.locks ?? {};
  const named = unique(
    progress.locks,
    borrowed.map(({ scope }) => scope),
  ).sort();
  // Adding to locks that are held could take them out of order: let all go, and start again.
  if (named.length > 0 && named.join() !== scopes.join()) return again(0);
  if (!done.locks) {
    progress.locks = scopes;
    return { type: 'lock' };
  }
  if (inLineFor === undefined) return undefined;
  const wait = waiting(
    [],
    'WaitingForTurn',
    `Waiting for its turn: one write at a time in ${inLineFor.split('/').at(-1)}.`,
  );
  return borrowed.length > 0 ? polled(draft, wait) : { ...wait, keepLocks: true };
}

function isLockScope(lowerCaseId: string): boolean {
  return locksOf(lowerCaseId, {}).includes(lowerCaseId);
}

/**
 * The further locks that live bodies call for. A failed read is ignored here: the step's own read comes next, and stops
 * the write if Azure cannot be read.
 */
function* locksShownBy(id: string, apiVersion: string): Asking<string[]> {
  const ids = new Set([id.toLowerCase()]);
  for (const each of ids) {
    const { locksShown } = factsOf(each);
    const read = locksShown && (yield* sameId(each, id) ? ask('read', id, apiVersion) : ask('read', each));
    for (const other of (read?.state === 'found' && locksShown?.(read.body)) || [])
      if (other && parseArmId(other)) ids.add(other.toLowerCase());
  }
  return [...ids].slice(1);
}

/** A parent's PUT carries its children with all that they cite, which must not be in an operation just then. */
export function* whileCarriedAreBusy(
  draft: Draft,
  { id, needs }: Pick<Located, 'id' | 'needs'>,
  body: JsonObject | undefined,
): Asking<Rest | undefined> {
  const known = new Set(needs.map(({ target }) => target));
  const ids = unique(textsIn(body).map((text) => text.toLowerCase())).filter(parseArmId);
  const carried = ids.filter((other) => !known.has(other) && !isWithin(other, id)).slice(0, MOST_CARRIED);
  // Wait only briefly for an object that is due but not yet writing, or two such objects could wait for each other.
  const isInHeadStart = timeIn(draft, WAITING_FOR_NEIGHBOURS) < HEAD_START_MS;
  const isBusy = ({ progress, revision, due }: ObjectRow): boolean =>
    operationOf(progress) !== undefined || (isInHeadStart && due === AT_ONCE && progress.revision !== revision);
  const found = yield* all(carried, function* (other) {
    const row = yield* ask('claimant', other);
    if (row && isBusy(row)) return row.key;
    // A write to one of the cited resource's children keeps it busy too.
    return isLockScope(other) ? yield* ask('lockHolder', other) : undefined;
  });
  const busy = found.flatMap((key) => (key === undefined || key === draft.row.key ? [] : [key]));
  const message = `Waiting for ${namesFor(draft.row, busy)} to finish, since its children cite that.`;
  return busy.length > 0 ? polled(draft, waiting([], WAITING_FOR_NEIGHBOURS, message)) : undefined;
}

/**
 * Waits for deletions that free a name, range or address that this object needs. A stuck deletion is not waited for.
 */
export function whileConflictsAreDeleted(draft: Draft): Rule {
  return whileDeleted(draft, draft.row.replaces, 'WaitingForRoom');
}

/** Azure would refuse the deletion while the management lock is there. */
export function whileLocksAreLifted(draft: Draft): Rule {
  return whileDeleted(draft, draft.row.deleting?.after, 'WaitingForDependants');
}

function* whileDeleted(draft: Draft, others: readonly string[] | undefined, reason: string): Rule {
  const isLeaving = ({ deleting, progress: { state } }: ObjectRow): boolean =>
    deleting !== undefined && !['Stalled', 'Paused'].includes(state.phase) && state.reason !== 'InUse';
  const keys = (yield* rowsAt(others ?? [])).filter(isLeaving).map(({ key }) => key);
  const wait = waiting(keys, reason, `Waiting for ${namesOf(keys)} to be deleted.`);
  return keys.length > 0 ? polled(draft, wait) : undefined;
}

/** For a wait on objects that we have no edge to. Nothing will enqueue this object, so it polls. */
export function polled(draft: Draft, rest: Rest): Rest {
  const waitedMs = timeIn(draft, rest.state?.reason);
  return { ...rest, againInMs: waitedMs < HEAD_START_MS ? SECOND_MS : watchDelayMs(waitedMs, 30 * SECOND_MS) };
}
