// Health: what to do about a resource that matches its manifest but reports a problem. Ready means that it works.
import { isTerminal } from '../../arm/answers.ts';
import { etagOf } from '../../catalog/facts.ts';
import type { Condition, Repair } from '../../catalog/facts/conditions.ts';
import { healthOf } from '../../catalog/facts/health.ts';
import { compare, withoutFields, type Write } from '../../diff/index.ts';
import { canonical, MINUTE_MS, sameId, valueAt, type JsonObject } from '../../model/index.ts';
import { isReady } from '../../state/object.ts';
import { unmet, type Located } from '../resolve.ts';
import { whileWriteIsUnsafe, whileWriteMustWait } from './change.ts';
import { comesAfter, counterpartOf, waitForCounterpart } from './counterpart.ts';
import { waitFor, waitForAzure } from './dependencies.ts';
import { ask, gates, when, type Action, type Asking, type Draft, type Rest, type Rule } from './draft.ts';
import { revokeSuccess } from './operation.ts';
import { send } from './send.ts';
import * as settle from './settle.ts';
import { again, failed, stalled, watching } from './status.ts';

const LONGEST_WATCH_MS = 15 * MINUTE_MS;
const TRIES_FOR_A_NOTICE = 3;

function conditionsOf({ id, wanted }: Located, live: JsonObject): Condition[] {
  return healthOf(id)?.conditionsOf(id, live, wanted) ?? [];
}

/** Ends a step in which the manifest needed no write. `ending` gives the result if the resource is healthy. */
export function* judgeHealth(
  draft: Draft,
  located: Located,
  live: JsonObject,
  mayRepair: boolean,
  ending: () => Rest,
): Asking<Action> {
  const conditions = conditionsOf(located, live);
  const wait = conditions.length === 0 ? yield* gates(when(() => whileWatchedMayChange(draft, located))) : undefined;
  if (wait) return wait;
  const predicted = mayRepair && conditions.length === 0 ? yield* predictCondition(draft, located, live) : undefined;
  let isAwaiting = false;
  for (const curable of predicted ? [predicted] : mayRepair ? worthRepairing(draft, conditions) : []) {
    if (!curable.repair) continue;
    if (curable.level !== 'notice' || !(yield* cannotRun(draft, located, curable.repair)))
      return yield* repair(draft, located, live, curable, curable.repair);
    isAwaiting = true;
  }

  const [condition] = conditions;
  if (!condition) draft.progress.repairing = undefined;
  const unready = condition && (yield* unreadiness(draft, located, condition));
  return yield* settle.publishing(draft, located, live, () => {
    const rest = ending();
    const outcome = unready ?? (condition ? withNotice(draft, rest, conditions) : rest);
    return isAwaiting
      ? { ...outcome, againInMs: outcome.againInMs ?? watching(draft, outcome, LONGEST_WATCH_MS, 4).againInMs }
      : outcome;
  });
}

/**
 * A condition at the `notice` level must not stall its object, so a repair of one that failed or did not help is left
 * for a later step.
 */
function worthRepairing(draft: Draft, conditions: Condition[]): Condition[] {
  const { backoff } = draft.progress;
  const isRefused = backoff && (backoff.class === 'person' || backoff.failures >= TRIES_FOR_A_NOTICE);
  // Repairs run in order, so those before the latest have already been tried.
  const last = conditions.findIndex(({ repair: how }) => how && wasJustMade(draft, how));
  return conditions.filter(({ level }, at) => level !== 'notice' || (!isRefused && at > last));
}

function wasJustMade({ progress: { write } }: Draft, { change }: Repair): boolean {
  return write.is === 'verifying' && write.written.via !== undefined && write.written.paths.includes(change.path);
}

/** Whether a resource that the repair needs is missing or busy. A plan assumes that a declared one will be there. */
function* cannotRun(draft: Draft, { needs }: Located, how: Repair): Asking<boolean> {
  const absence = whileAbsent(draft, how.needs);
  const isComing = unmet(needs).some(({ target }) => sameId(target, how.needs));
  return (yield* isComing ? gates(absence) : absence) !== undefined;
}

/** A stall, in place of a write to a resource that someone has stopped. */
export function whileStopped(draft: Draft, located: Located, live: JsonObject): Rest | undefined {
  const stop = conditionsOf(located, live).find(({ level }) => level === 'stopped');
  return stop && watchedStall(draft, { ...stop, message: `${stop.message} Its changes wait until it runs.` });
}

function watchedStall(draft: Draft, { reason, message, fix }: Condition): Rest {
  return watching(draft, stalled(reason, message, fix), LONGEST_WATCH_MS, 4);
}

/**
 * The resource's health follows a field of a dependency that the request may change, so wait for that dependency before
 * reporting Ready.
 */
function whileWatchedMayChange(draft: Draft, { id, needs }: Located): Rest | undefined {
  const { pairing, watched } = healthOf(id) ?? {};
  const changing =
    (pairing ?? watched) && !isReady(draft.row) ? unmet(needs).filter(({ target }) => healthOf(target)?.watched) : [];
  return changing.length > 0 ? waitFor(draft, changing) : undefined;
}

/** The condition that the remote parent's change will leave. Only a plan gets here before that change is made. */
function* predictCondition(
  draft: Draft,
  { id, wanted, needs }: Located,
  live: JsonObject,
): Asking<Condition | undefined> {
  const pairing = healthOf(id)?.pairing;
  const remote = pairing?.remoteOf(wanted);
  const field = healthOf(remote)?.watched;
  if (!remote || !field || isReady(draft.row) || !unmet(needs).some(({ target }) => sameId(target, remote)))
    return undefined;
  const row = yield* ask('claimant', remote);
  if (!row?.progress.applied || row.deleting) return undefined;
  const { wanted: next } = yield* ask('resolved', row);
  const [before, after] = [row.progress.applied, next].map((body) => canonical(valueAt(body, 'properties', field)));
  return before === after ? undefined : pairing?.afterRemoteChange(id, live);
}

/** Undefined if the object is Ready despite the condition. */
function* unreadiness(draft: Draft, { id, wanted }: Located, condition: Condition): Asking<Rest | undefined> {
  const { level, reason, message } = condition;
  if (level === 'notice' || (level === 'unpaired' && !draft.progress.repairing)) return undefined;
  if (level === 'settling') return watching(draft, again(0, { phase: 'Applying', reason, message }), MINUTE_MS);
  if (level === 'broken' || level === 'stopped') return watchedStall(draft, condition);
  const other = yield* counterpartOf(id, wanted);
  return other && (yield* comesAfter(other, draft.row.key)) ? undefined : waitForCounterpart(draft, condition, other);
}

function withNotice({ progress }: Draft, rest: Rest, conditions: readonly Condition[]): Rest {
  progress.warnings = [
    ...new Set([...(progress.warnings ?? []), ...conditions.map(({ message, fix }) => `${message} ${fix}`)]),
  ];
  const [first] = conditions;
  if (!first || rest.state?.reason !== 'Succeeded') return rest;
  return { ...rest, state: { ...rest.state, reason: first.reason, message: `${rest.state.message} ${first.message}` } };
}

function* repair(
  draft: Draft,
  located: Located,
  before: JsonObject,
  condition: Condition,
  how: Repair,
): Asking<Action> {
  const { id, live, options, leftOut, change } = how;
  const { write: last } = draft.progress;
  if (last.is === 'verifying' && wasJustMade(draft, how)) {
    revokeSuccess(draft, last.written);
    const message = `${condition.message} Writing it again has not helped.`;
    return failed(draft, { class: 'dependency', code: condition.reason, message, fix: condition.fix });
  }
  const body = withoutFields(compare({ id, wanted: {}, live, ignore: [] }).write.body ?? {}, leftOut);
  const write: Write = { method: 'PUT', id, body, etag: etagOf(live), paths: [change.path], options, via: {} };
  // A repair cites nothing new, so it does not wait for dependencies: one of them may be waiting for this repair.
  const held = yield* gates(
    whileWriteIsUnsafe(draft, write, `repair ${change.path}. ${condition.message}`),
    whileAbsent(draft, how.needs),
    whileWriteMustWait(draft, located),
  );
  if (held) return held;
  return send(draft, {
    write,
    before,
    purpose: 'repair',
    changes: [change],
    forecast: { writes: [write], changes: [change], resent: [] },
    intent: { repairing: true, eventsSeen: draft.row.event?.count },
  });
}

function* whileAbsent(draft: Draft, id: string | undefined): Rule {
  if (id === undefined) return undefined;
  const { state, provisioningState } = yield* ask('summary', id, 0);
  if (state !== 'missing' && isTerminal(provisioningState)) return undefined;
  return waitForAzure(draft, [id], `Waiting for ${id} to ${state === 'missing' ? 'exist' : 'finish'} in Azure.`);
}
