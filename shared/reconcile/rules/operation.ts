// Reading the resource, and following a write to its end.
import { failureOf, hasFailed, isFromArm, isSuccess, isTerminal, provisioningStateOf } from '../../arm/answers.ts';
import type { ArmFailure } from '../../catalog/errors.ts';
import { healthOf } from '../../catalog/facts/health.ts';
import { compareIdentities, identityOf } from '../../catalog/identity.ts';
import { explainFailure } from '../../checks/index.ts';
import { templateOf } from '../../mapping/template.ts';
import {
  HOUR_MS,
  listed,
  MINUTE_MS,
  SECOND_MS,
  textAt,
  unique,
  type ArmResponse,
  type JsonObject,
} from '../../model/index.ts';
import {
  IDLE,
  isCreation,
  lifeOf,
  targetOf,
  type Operation,
  type Poll,
  type State,
  type WriteState,
  type Written,
} from '../../state/object.ts';
import { declaredOf } from '../resolve.ts';
import { scrubbed } from '../secrets.ts';
import { wakeCounterpart } from './counterpart.ts';
import { conflictOver, overlaps } from './differences.ts';
import { ask, post, type Asking, type Draft, type Rest, type Rule } from './draft.ts';
import { seeUnansweredDeletion } from './own-deletion.ts';
import { amendLife } from './ownership.ts';
import { splitAfter } from './split.ts';
import { again, failed, timeIn, watchDelayMs } from './status.ts';
import { whilePaced } from './turns.ts';

const WORDS = {
  create: ['Creating', 'Created'],
  recreate: ['Recreating', 'Recreated'],
  update: ['Updating', 'Updated'],
  repair: ['Repairing', 'Repaired'],
  delete: ['Deleting', 'DeletedInAzure'],
} as const;

const QUIET_READ_FAILURES = 3;
const POLL_FAILURES_BEFORE_READING = 3;
const SHORTEST_POLL_MS = 200;
const LONGEST_POLL_MS = 10 * MINUTE_MS;
/** An AKS upgrade can take hours. */
const LONGEST_OPERATION_MS = 12 * HOUR_MS;

const ENDLESS: State = {
  phase: 'Stalled',
  reason: 'OperationTooLong',
  message: 'Azure has been at work on it for more than 12 hours.',
  fix: 'Look at the resource in the portal, and abort the operation or ask Azure support to. It is still watched.',
};

export const PROVISIONING_FAILED: ArmFailure = {
  class: 'transient',
  code: 'ProvisioningFailed',
  message: 'Azure left the resource in a failed state, and did not say why.',
  fix: "It is written again by itself. If it lasts, look up the write's correlation id in Azure's activity log.",
};

/**
 * Found, missing, or a result that ends the step. The union makes a caller handle a failed read before using `live`.
 */
export type Seen = { type: 'seen'; live: JsonObject | undefined } | Rest;

/** Reads the resource. The read is not paced again if the step has already been given a pacing slot. */
export function* read(draft: Draft, id: string): Asking<Seen> {
  const wait = draft.hadTurn ? undefined : yield* whilePaced(draft, id, 'read');
  if (wait) return { ...wait, quiet: true };
  const answer = yield* ask('read', id, templateOf(draft.row.manifest).apiVersion);
  if (answer.state !== 'unreadable') return { type: 'seen', live: answer.state === 'found' ? answer.body : undefined };
  const rest = failed(draft, answer.failure);
  // One read that fails says nothing of the resource, and must not hold up its dependants.
  return {
    ...rest,
    quiet: rest.state?.phase === 'Retrying' && (draft.progress.backoff?.failures ?? 0) <= QUIET_READ_FAILURES,
  };
}

export function running({ purpose, summary }: Operation): State {
  if (summary) return { phase: 'Applying', reason: 'Replacing', message: summary };
  const [reason] = WORDS[purpose];
  return { phase: purpose === 'delete' ? 'Deleting' : 'Applying', reason, message: `${reason} it in Azure.` };
}

export function polling({ now }: Draft, operation: Operation, response?: ArmResponse): Rest {
  if (now - operation.startedAt > LONGEST_OPERATION_MS) return again(LONGEST_POLL_MS, ENDLESS);
  const askedMs = Number.parseFloat(response?.headers['retry-after'] ?? '') * SECOND_MS;
  const delayMs = Number.isNaN(askedMs) ? watchDelayMs(now - operation.startedAt, MINUTE_MS) : askedMs;
  return again(Math.min(LONGEST_POLL_MS, Math.max(SHORTEST_POLL_MS, delayMs)), running(operation));
}

/** A wait, while Azure is at work on the resource for someone else. */
export function whileBusy(draft: Draft, live: JsonObject | undefined): Rest | undefined {
  const [state, reason] = [provisioningStateOf(live), 'OperationInProgress'];
  if (isTerminal(state)) return undefined;
  const busyMs = draft.progress.state.reason === ENDLESS.reason ? Infinity : timeIn(draft, reason);
  const rest = again(watchDelayMs(busyMs, MINUTE_MS), ENDLESS);
  const message = `Azure is busy with it (${state.slice(0, 50)}).`;
  return busyMs > LONGEST_OPERATION_MS ? rest : { ...rest, state: { phase: 'Applying', reason, message }, quiet: true };
}

/** Checks once on the write that may be running. Returns undefined once it has ended. */
export function* followWrite(draft: Draft): Rule {
  const { write } = draft.progress;
  if (!('operation' in write)) return undefined;
  const wait = yield* lookAtWrite(draft, write);
  if (!wait) yield* wakeCounterpart(draft);
  return wait;
}

function* lookAtWrite(draft: Draft, write: Extract<WriteState, { operation: Operation }>): Rule {
  const { progress, row } = draft;
  const { operation } = write;
  const wait = yield* whilePaced(draft, operation.id, 'read');
  if (wait) return { ...wait, state: running(operation) };
  if (write.is === 'sent' || !write.poll) return yield* watch(draft, operation);

  if (write.peek) {
    progress.write = { ...write, peek: undefined };
    const seen = yield* read(draft, operation.id);
    const live = seen.type === 'seen' ? seen.live : undefined;
    const isDone = live && provisioningStateOf(live) === 'Succeeded' && identityOf(live) === lifeOf(row)?.identity;
    if (isDone) return succeed(draft, operation);
  }
  return yield* poll(draft, operation, write.poll);
}

/**
 * Polls the operation's URL. If that stops working, reads the resource instead: such URLs expire, and need their own
 * permissions.
 */
function* poll(draft: Draft, operation: Operation, { url, style, failures }: Poll): Rule {
  const response = yield* ask('call', { method: 'GET', url }, operation.id);
  const goOn = (next: Poll): Rest => {
    draft.progress.write = { is: 'polling', operation, poll: next };
    return polling(draft, operation, response);
  };
  const failure = failureOf(response, operation.id);
  if (isSuccess(response)) {
    const status =
      style === 'status' ? textAt(response.body, 'status') : response.status === 202 ? 'Running' : 'Succeeded';
    const nextUrl = (style === 'location' && response.headers.location) || url;
    if (status && !isTerminal(status)) return goOn({ url: nextUrl, style, failures: 0 });
    if (status)
      return hasFailed(status) ? yield* fail(draft, operation, failure) : succeed(draft, operation, style === 'status');
  } else if (failure.class === 'throttled') return goOn({ url, style, failures });
  else if (failure.class === 'transient') {
    if (failures + 1 < POLL_FAILURES_BEFORE_READING) return goOn({ url, style, failures: failures + 1 });
  } else if (style === 'location' && isFromArm(failure) && ![401, 403, 404].includes(response.status)) {
    return yield* fail(draft, operation, failure);
  }
  draft.progress.write = { is: 'polling', operation };
  return yield* watch(draft, operation);
}

/** Judges the write by the resource's own state. */
function* watch(draft: Draft, operation: Operation): Rule {
  const { progress, row, now } = draft;
  const seen = yield* read(draft, operation.id);
  if (seen.type === 'rest') return seen;
  const { live } = seen;
  const isNew = live && compareIdentities(identityOf(live), lifeOf(row)?.identity) !== 'same';
  if (isNew && isCreation(operation)) progress.lateWriteDeadline = operation.deadlineBefore;
  if (!isTerminal(provisioningStateOf(live))) return polling(draft, operation);

  if (progress.write.is === 'sent') {
    const { failure } = progress.write;
    if (operation.purpose === 'delete') seeUnansweredDeletion(draft, operation, live);
    Object.assign(progress, { write: failure ? { is: 'unanswered', failure } : IDLE, writtenAt: now });
    return recordOnce(draft, operation, 'Unanswered', 'got no answer from Azure, so it was read again');
  }
  if (hasFailed(provisioningStateOf(live))) return yield* fail(draft, operation, PROVISIONING_FAILED);
  if ((live !== undefined) === (operation.method !== 'DELETE')) return succeed(draft, operation);
  // Some providers show nothing of an operation until it ends.
  const isRecent = now - operation.startedAt < 2 * draft.timing.leaseMs;
  return isRecent ? polling(draft, operation) : yield* fail(draft, operation, PROVISIONING_FAILED);
}

/** Retries that end the same way are not recorded. */
function recordOnce({ progress, history }: Draft, operation: Operation, event: string, what: string): undefined {
  const { purpose, correlationId, changes } = operation;
  if (!progress.backoff) history.push({ event, message: `${WORDS[purpose][0]} it ${what}.`, correlationId, changes });
}

function* fail(draft: Draft, operation: Operation, failure: ArmFailure): Rule {
  Object.assign(draft.progress, { write: IDLE, writtenAt: draft.now });
  const retry = splitAfter(draft, operation, failure, 'failed');
  if (retry) return retry;
  recordOnce(draft, operation, 'Failed', `ended with ${failure.code}`);
  // A later request is not kept waiting by an earlier one's failure.
  return operation.revision === draft.row.revision ? yield* writeFailed(draft, failure) : undefined;
}

export function succeed(draft: Draft, operation: Operation, attested?: boolean): undefined {
  const { progress, row, now } = draft;
  const { method, id, via, purpose, paths, staleEtag, eventsSeen, correlationId, changes } = operation;
  if (operation.contested) {
    const { repairs = 0, rival } = conflictOver(progress, paths, now) ?? {};
    progress.conflict = { paths, repairs: repairs + 1, lastAt: now, rival: row.event?.caller ?? rival };
  }
  const written = {
    method,
    id,
    via,
    purpose,
    paths,
    staleEtag,
    eventsSeen,
    attested,
    failuresBefore: progress.backoff?.failures,
  };
  const notes = unique(progress.notes ?? [], operation.notes ?? []);
  Object.assign(progress, { write: { is: 'verifying', written }, writtenAt: now, notes, backoff: undefined });
  amendLife(draft, { formerBodies: undefined });
  if (purpose === 'delete') amendLife(draft, { existed: false });
  // Dependants lost their attachment to the deleted resource, so they must reconcile too.
  if (purpose === 'recreate') post(draft, { wakeAll: [targetOf(row)] });
  const watched = healthOf(id)?.watched;
  if (watched && overlaps(`properties.${watched}`, paths)) post(draft, { wakeAll: [targetOf(row)] });

  const [, event] = WORDS[purpose];
  const what = purpose === 'update' || purpose === 'repair' ? listed(paths) : 'it';
  const verb = operation.method === 'DELETE' ? 'Deleted' : event;
  const message = purpose === 'delete' ? 'Azure took the deletion.' : `${verb} ${what} in Azure.`;
  draft.history.push({ event, message, correlationId, changes });
}

/** A read shows that the write failed after all, so the failures before it count again. */
export function revokeSuccess({ progress }: Draft, written: Written): void {
  Object.assign(progress, { write: IDLE, backoff: { failures: written.failuresBefore ?? 0, class: 'transient' } });
}

/**
 * Reached when a write is still needed. If the last one got no answer, that now counts as a failure, with a back-off.
 */
export function* whileUnanswered(draft: Draft): Rule {
  const { write } = draft.progress;
  if (write.is !== 'unanswered') return undefined;
  draft.progress.write = IDLE;
  return yield* writeFailed(draft, write.failure);
}

/** Backs off from a failed write. The status has Azure's message, and our own explanation where that is vague. */
export function* writeFailed(draft: Draft, failure: ArmFailure, sent = draft.progress.sent): Asking<Rest> {
  const { row, cipher } = draft;
  const { id, ...resolved } = yield* ask('resolved', row);
  const told = scrubbed(cipher, row, resolved.secrets, failure, sent);
  if (told.class !== 'person' || row.deleting || id === undefined) return failed(draft, told);
  const problems = yield* explainFailure(declaredOf(row, { ...resolved, id }), told.code);
  const message = [told.message, ...problems.map((problem) => problem.message)].join(' ');
  const fix = problems.map((problem) => problem.fix).join(' ') || told.fix;
  return failed(draft, { ...told, message: message.slice(0, 4000), fix: fix.slice(0, 2000) });
}
