import type { Ports } from '../../model/ports.ts';
import { listRequest, waitingForReady } from '../../reconcile/index.ts';
import {
  AT_ONCE,
  chunkKey,
  clearPending,
  decideCommit,
  readSeries,
  removeChunks,
  requestKey,
  updateRequestRow,
  type Commit,
  type Header,
  type Work,
} from '../../state/index.ts';
import { applyWork } from './apply.ts';
import { FIRST_LOOK_MS, logNotListed } from './outcome.ts';

/** Resolves a commit that another request left on a head: applies it if it was accepted, and otherwise aborts it. */
export async function finishPending(ports: Ports, pending: Commit): Promise<void> {
  if (await decideCommit(ports.store, pending)) await finishAdmission(ports, pending);
  else await clearPending(ports.store, pending);
}

/**
 * Applies an accepted request. Any instance that finds the request unfinished calls this, so it may run twice at once.
 */
export async function finishAdmission(
  ports: Ports,
  committed: Commit,
  known?: { header: Header; work: Work[] },
): Promise<void> {
  const { store, clock, queue, telemetry } = ports;
  const { id, attempt, number } = committed;
  const { header, work } = known ?? (await readBack(ports, committed));
  if (header && work) {
    await applyWork(ports, work, {
      requestId: id,
      revision: number,
      caller: header.caller,
      review: header.review,
      now: header.createdAt,
      waitingFor: (keys) => waitingForReady(keys).state,
    });
    await listRequest(ports, id, header, work).catch((error: unknown) => logNotListed(ports, id, error));
    const due = header.reply ? AT_ONCE : clock.now() + FIRST_LOOK_MS;
    await updateRequestRow(store, id, (row) =>
      row?.accepted ? undefined : { due, touchedAt: clock.now(), accepted: { ...header, attempt, number } },
    );
    await queue.wake([{ key: requestKey(id), at: due || undefined }]);
    telemetry.log('info', 'request.accepted', { requestId: id, caller: header.caller, objects: work.length });
    telemetry.count('plumbline.requests');
  }
  await clearPending(store, committed);
  const spent = Array.from({ length: header?.chunks ?? 0 }, (_, index) => chunkKey(attempt, 'work', index));
  await removeChunks(store, id, spent);
}

/** Work is removed only after it has all been applied, so a chunk that is missing means there is nothing to do. */
async function readBack({ store }: Ports, { id, attempt }: Commit): Promise<{ header?: Header; work?: Work[] }> {
  const header = (await readSeries(store, id, attempt, 'header')).flat()[0];
  const chunks = await readSeries(store, id, attempt, 'work');
  return { header, work: chunks.length === header?.chunks ? chunks.flat() : undefined };
}
