import { mapAll } from '../../model/collections.ts';
import type { Ports, Store, Stored } from '../../model/ports.ts';
import { HOUR_MS, MINUTE_MS, SECOND_MS } from '../../model/time.ts';
import type { RequestView } from '../../model/views.ts';
import {
  readHead,
  readInstallation,
  readRequestRow,
  readSeries,
  removeFromIndex,
  removeRequest,
  REQUEST_MS,
  requestKey,
  scheduleSoon,
  updateRequestRow,
  writeRequestRow,
  type Commit,
  type RequestRow,
} from '../../state/index.ts';
import { readableRequest } from '../views/readable.ts';
import { requestView } from '../views/request-view.ts';
import { finishPending } from './finish.ts';
import { watchOutcome } from './outcome.ts';

/** An admission that has not committed after this long never will. */
const ABANDONED_MS = HOUR_MS;
const REPLYING_MS = 30 * SECOND_MS;
const RUNNING_PAUSE = { leastMs: SECOND_MS / 2, mostMs: 30 * SECOND_MS };
const FAILED_PAUSE = { leastMs: 2 * SECOND_MS, mostMs: 10 * MINUTE_MS };
const EARLY_MS = 100;
const REPLY_BYTES = 160_000;

type Accepted = NonNullable<RequestRow['accepted']>;

/**
 * A request's own step. It finishes an admission that a crash interrupted, lists each outcome and sends its reply, and
 * finally removes the expired request.
 */
export async function watchRequest(ports: Ports, id: string, deliveredAt = 0): Promise<void> {
  const { store, clock } = ports;
  const stored = await readRequestRow(store, id);
  const now = clock.now();
  if (!stored || stored.value.due > Math.max(now, deliveredAt) + EARLY_MS) return;
  const { accepted, touchedAt, replied } = stored.value;
  if (accepted?.reply && !replied) return replyIfNews(ports, id, stored, accepted, accepted.reply);

  const expire = (): Promise<void> => removeRequest(store, id, stored.etag, now - ABANDONED_MS);
  const pending = await pendingCommit(store, id, stored.value);
  if (pending) return finishPending(ports, pending);
  if (!accepted) return now - touchedAt > ABANDONED_MS ? expire() : undefined;
  const expiresAt = accepted.createdAt + REQUEST_MS;
  if (now < expiresAt) {
    const next = await watchOutcome(ports, id, accepted);
    const row = { ...stored.value, due: Math.min(expiresAt, next?.at ?? Infinity) };
    return void (await (next?.by === 'message'
      ? lookAgain(ports, id, row, stored.etag)
      : writeRequestRow(store, id, row, stored.etag)));
  }
  // By now the request's deletions are done, and no slow writer can still be writing the index entries that it made
  // obsolete.
  await removeFromIndex(store, (await readSeries(store, id, accepted.attempt, 'outdated')).flat(), accepted.number);
  await expire();
}

async function pendingCommit(store: Store, id: string, row: RequestRow): Promise<Commit | undefined> {
  const heads = await mapAll(row.namespaces ?? row.accepted?.namespaces ?? [], (name) => readHead(store, name));
  const isOnHeads = row.namespaces !== undefined || heads.some(Boolean);
  const commits = isOnHeads ? heads.map((head) => head?.value.pending) : (await readInstallation(store))?.pending;
  return commits?.find((commit) => commit?.id === id);
}

async function replyIfNews(
  ports: Ports,
  id: string,
  { value: row, etag }: Stored<RequestRow>,
  accepted: Accepted,
  reply: NonNullable<Accepted['reply']>,
): Promise<void> {
  const { store, clock, queue, telemetry } = ports;
  const view = await requestView(ports, id, accepted);
  const next = view.status === 'Running' ? undefined : await watchOutcome(ports, id, accepted, view);
  const now = clock.now();
  const expiresAt = accepted.createdAt + REQUEST_MS;
  const finished: RequestRow = { ...row, replied: true, due: Math.min(expiresAt, next?.at ?? Infinity) };

  if (view.status === 'Running' || (view.status === 'Failed' && row.failedAt !== undefined)) {
    if (now >= expiresAt) await writeRequestRow(store, id, finished, etag);
    else await lookAgain(ports, id, { ...row, due: Math.min(now + pauseMs(row, accepted, now), expiresAt) }, etag);
    return;
  }

  // The ETag lets only one of two concurrent steps reply. If that step dies, the message scheduled here retries.
  const taken = await lookAgain(ports, id, { ...row, due: now + REPLYING_MS }, etag);
  if (!taken) return;
  const readable = readableRequest(view, (namespace) => reply.namespaces?.includes(namespace) ?? true);
  const sent = await queue.reply(reply.queue, reply.correlationId, summaryOf(readable));
  if (!sent) telemetry.log('error', 'request.replyFailed', { requestId: id, queue: reply.queue });
  if (!sent || view.status !== 'Failed') return void (await writeRequestRow(store, id, finished, taken));

  // Written regardless of the ETag: if this slow `Failed` reply arrived after a later outcome's reply, that outcome
  // must be sent again.
  const due = clock.now() + FAILED_PAUSE.leastMs;
  await updateRequestRow(store, id, (current) => current && { ...current, replied: false, failedAt: now, due });
  await Promise.all([queue.wake([{ key: requestKey(id), at: due }]), scheduleSoon(ports, [requestKey(id)])]);
}

/** An eighth of the wait so far, so that the number of checks grows slowly and a reply is never very late. */
function pauseMs({ failedAt }: RequestRow, { createdAt }: Accepted, now: number): number {
  const { leastMs, mostMs } = failedAt === undefined ? RUNNING_PAUSE : FAILED_PAUSE;
  return Math.round(Math.min(mostMs, Math.max(leastMs, (now - (failedAt ?? createdAt)) / 8)));
}

/**
 * Schedules the request's next step, and returns the new ETag. The message is sent first: in the other order, a crash
 * could leave a row that is not due and has no message.
 */
async function lookAgain(ports: Ports, id: string, row: RequestRow, etag: string): Promise<string | undefined> {
  await ports.queue.wake([{ key: requestKey(id), at: row.due }]);
  return writeRequestRow(ports.store, id, row, etag);
}

/** The request's view, truncated to fit in a queue message. Objects that are not Ready are kept first. */
function summaryOf(view: RequestView): RequestView & { omitted?: number } {
  let room = REPLY_BYTES;
  const fits = (value: unknown): boolean => (room -= Buffer.byteLength(JSON.stringify(value))) > 0;
  const resources = view.resources
    .toSorted((a, b) => Number(a.phase === 'Ready') - Number(b.phase === 'Ready'))
    .filter(fits);
  const warnings = view.warnings.filter(fits);
  const omitted = view.resources.length + view.warnings.length - resources.length - warnings.length;
  return { ...view, resources, warnings, omitted: omitted || undefined };
}
