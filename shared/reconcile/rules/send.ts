// The step's one write: what is stored before it, and what Azure's answer means.
import {
  failureOf,
  isAbsent,
  isBodyOf,
  isFromArm,
  isSuccess,
  isTerminal,
  provisioningStateOf,
  UNREADABLE,
} from '../../arm/answers.ts';
import { etagOf } from '../../catalog/facts.ts';
import { identityOf, isRestamped } from '../../catalog/identity.ts';
import type { Write } from '../../diff/index.ts';
import { templateOf } from '../../mapping/template.ts';
import {
  armIdOf,
  armUrl,
  isObject,
  sameId,
  SECOND_MS,
  textAt,
  unique,
  type ArmRequest,
  type ArmResponse,
  type JsonObject,
} from '../../model/index.ts';
import { fitsInRow } from '../../state/format-1.ts';
import { briefChanges, type Happening } from '../../state/history.ts';
import { IDLE, isCreation, lifeOf, operationOf, type Note, type Operation, type Progress } from '../../state/object.ts';
import { scrubbed, withSecrets } from '../secrets.ts';
import { putsOwnResource, recordCreation } from './creation.ts';
import { setHolds } from './dependencies.ts';
import { ask, type Action, type Asking, type Draft, type Rest, type Send } from './draft.ts';
import { polling, running, succeed, writeFailed } from './operation.ts';
import { amendLife } from './ownership.ts';
import { splitAfter } from './split.ts';
import { again, enter, stalled } from './status.ts';

export const CORRELATION_HEADER = 'x-ms-correlation-request-id';
const CORRELATIONS_KEPT = 8;

export interface Order extends Pick<Operation, 'purpose' | 'changes'>, Pick<Send, 'write' | 'before' | 'forecast'> {
  contested?: boolean;
  /** Decrypted values by placeholder. */
  secrets?: Map<string, string>;
  /** What becomes true if the write happens. */
  intent?: Partial<Progress>;
  history?: Happening[];
  notesFrom?(answer: JsonObject): Note[];
}

/** The intent is stored first, so that whatever happens next, a later step knows of it. */
export function send(draft: Draft, order: Order): Action {
  const { progress, row, now, correlationId } = draft;
  const { write, before, purpose, forecast, contested = false, history = [] } = order;
  const { method, id, body, via } = write;
  const otherwise = { ...progress };
  const operation: Operation = {
    method,
    id,
    via,
    purpose,
    contested,
    correlationId,
    startedAt: now,
    revision: row.revision,
    paths: write.paths.slice(0, 100),
    changes: briefChanges(order.changes),
    eventsSeen: row.event?.count ?? 0,
    deadlineBefore: progress.lateWriteDeadline,
  };
  const lateWriteDeadline = method !== 'DELETE' ? now + 2 * draft.timing.leaseMs : progress.lateWriteDeadline;
  const intent = { ...order.intent, write: { is: 'sent', operation }, lateWriteDeadline } as const;
  if (!fitsInRow({ ...row, progress: { ...progress, ...intent } })) {
    const message = 'With its values, and what was applied before, it is too large for one row of the table.';
    return stalled('TooLarge', message, 'Move some of its children into objects of their own.');
  }
  Object.assign(progress, intent);
  // A slow retry that Azure refuses again should not make a stalled object, and its request, flicker.
  if (!(progress.state.phase === 'Stalled' && progress.backoff && progress.revision === row.revision))
    enter(draft, running(operation));

  const filled = { ...write, body: body && withSecrets(body, order.secrets) };
  const request = requestFor(filled, templateOf(row.manifest).apiVersion, draft);
  const onAnswer: Send['onAnswer'] = (after, response) =>
    takeAnswer(after, order, operationOf(after.progress) ?? operation, otherwise, response);
  return { type: 'send', write, before, request, history, otherwise, forecast, onAnswer };
}

export function requestFor(write: Write, apiVersion: string, { correlationId }: Draft): ArmRequest {
  const { method, id, body, etag, isNew, via, options } = write;
  // A creation must not replace what someone else made since our read, nor an update undo their edit.
  const condition: Record<string, string> = isNew ? { 'if-none-match': '*' } : etag ? { 'if-match': etag } : {};
  const url =
    armUrl(via?.path ? `${id}/${via.path}` : id, apiVersion) + (options ? `&${new URLSearchParams(options)}` : '');
  // The resource's ETag is not that of an action or an endpoint under it.
  return { method, url, body, headers: { [CORRELATION_HEADER]: correlationId, ...(!via?.path && condition) } };
}

export function rememberCorrelation({ progress }: Draft, ...ids: string[]): void {
  progress.correlationIds = unique(progress.correlationIds ?? [], ids).slice(-CORRELATIONS_KEPT);
}

/** Whether ARM itself took the write or turned it down. After any other answer it may or may not have happened. */
function isClear({ method, id, via }: Write, response: ArmResponse): boolean {
  const { status, headers, body } = response;
  if (!isSuccess(response))
    return status >= 400 && status < 500 && status !== 408 && (status === 429 || isFromArm(failureOf(response, id)));
  if (method === 'DELETE' || headers['azure-asyncoperation'] || headers.location) return true;
  if (via?.path) return body === undefined || isObject(body);
  // Storage answers a write to a service's settings with no id.
  return isBodyOf(id, body) || (!textAt(body, 'id') && sameId(textAt(body, 'name'), armIdOf(id).name));
}

function* takeAnswer(
  draft: Draft,
  order: Order,
  sent: Operation,
  otherwise: Progress,
  response: ArmResponse,
): Asking<Rest> {
  const { progress, row, cipher } = draft;
  const failure = isSuccess(response) ? UNREADABLE : failureOf(response, sent.id);
  if (!isClear(order.write, response)) {
    const { secrets } = yield* ask('resolved', row);
    progress.write = { is: 'sent', operation: sent, failure: scrubbed(cipher, row, secrets, failure) };
    return again(Math.max(SECOND_MS, failure.retryAfterMs ?? 0), running(sent));
  }
  const operation = { ...sent, correlationId: response.headers[CORRELATION_HEADER] ?? sent.correlationId };
  const isTaken = isSuccess(response) || (sent.method === 'DELETE' && isAbsent(response, sent.id));
  if (!isTaken) {
    const { holds, eventsSeen } = progress;
    draft.progress = row.progress = { ...otherwise, write: IDLE, holds, eventsSeen };
    setHolds(draft, otherwise.holds);
  }
  draft.progress.lateWriteDeadline = otherwise.lateWriteDeadline;
  rememberCorrelation(draft, sent.correlationId, operation.correlationId);
  if (isTaken) return accept(draft, order, operation, otherwise, response);
  const retry = splitAfter(draft, operation, failure, 'refused');
  if (retry) return retry;

  const { correlationId, changes } = operation;
  if (failure.class === 'person' && !otherwise.backoff)
    draft.history.push({ event: 'Refused', message: `Azure answered ${failure.code}.`, correlationId, changes });
  return yield* writeFailed(draft, failure, {});
}

function accept(draft: Draft, order: Order, planned: Operation, otherwise: Progress, response: ArmResponse): Rest {
  const { write, notesFrom } = order;
  const { progress, row } = draft;
  const { body, headers, status } = response;
  const answer = write.method === 'PUT' && !write.via?.path && isBodyOf(write.id, body) ? body : undefined;
  const own = putsOwnResource(draft, write) ? answer : undefined;
  const sent = recordCreation(draft, {
    write,
    operation: planned,
    response,
    resource: own,
    before: otherwise.ownership,
  });
  const operation = own
    ? { ...sent, notes: notesFrom?.(own), staleEtag: etagOf(own) === write.etag ? undefined : write.etag }
    : { ...sent, staleEtag: write.via?.path ? write.etag : sent.staleEtag };
  if (own && isRestamped(lifeOf(row)?.identity))
    amendLife(draft, { identity: identityOf(own) ?? lifeOf(row)?.identity });

  const url = headers['azure-asyncoperation'] ?? (status === 202 ? headers.location : undefined);
  // A call to an endpoint under the resource can answer 200 while its work goes on. Only the resource's state tells how
  // it ends.
  const isRunning = write.via?.path !== undefined || !isTerminal(provisioningStateOf(answer));
  if (!url && status !== 202 && !isRunning) return succeed(draft, operation) ?? again(0, running(operation));
  const poll = url
    ? ({ url, style: headers['azure-asyncoperation'] ? 'status' : 'location', failures: 0 } as const)
    : undefined;
  progress.write = { is: 'polling', operation, poll, peek: isCreation(sent) && isRunning };
  return polling(draft, operation, response);
}
