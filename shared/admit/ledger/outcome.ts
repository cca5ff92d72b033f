// Steps keep no count for a request. Its outcome is computed from its objects: whenever the request is read, and by the
// request's own step.
import { mapAll } from '../../model/collections.ts';
import type { Ports } from '../../model/ports.ts';
import { HOUR_MS, MINUTE_MS, SECOND_MS } from '../../model/time.ts';
import type { RequestStatus, RequestView } from '../../model/views.ts';
import { listOutcome } from '../../reconcile/index.ts';
import { requestDelivery, type RequestRow } from '../../state/index.ts';
import { requestView } from '../views/request-view.ts';

export const FIRST_LOOK_MS = 10 * SECOND_MS;
const LONGEST_RUNNING_PAUSE_MS = 2 * MINUTE_MS;

type Accepted = NonNullable<RequestRow['accepted']>;

/** A failed write to the lists does not fail the request. The request's own step retries the write. */
export function logNotListed({ telemetry }: Ports, requestId: string, error: unknown): void {
  telemetry.log('warn', 'request.notListed', { requestId, message: String(error).slice(0, 500) });
}

/**
 * Updates the lists with the request's outcome, and returns its listed status in each namespace. `whole` saves reading
 * the request again.
 */
export function noteOutcome(
  ports: Ports,
  id: string,
  accepted: Accepted,
  whole?: RequestView,
): Promise<RequestStatus[]> {
  return listOutcome(ports, id, accepted, async (namespace) =>
    whole && accepted.namespaces.length === 1 ? whole : requestView(ports, id, accepted, [namespace]),
  );
}

/**
 * Lists the request's outcome, and returns when to check again if the status can still change. A check reads the
 * request's objects, so the interval grows with the request's age. A failed request can still recover, but is left to
 * the sweep.
 */
export async function watchOutcome(
  ports: Ports,
  id: string,
  accepted: Accepted,
  whole?: RequestView,
): Promise<{ at: number; by: 'message' | 'sweep' } | undefined> {
  let statuses: RequestStatus[];
  try {
    statuses = await noteOutcome(ports, id, accepted, whole);
    // The instance that listed the outcome may have died before it scheduled the notification.
    if (ports.notifier && statuses.some((status) => status !== 'Running'))
      await mapAll(accepted.namespaces, (namespace) => requestDelivery(ports, namespace, ports.clock.now()));
  } catch (error) {
    logNotListed(ports, id, error);
    statuses = ['Running'];
  }
  const now = ports.clock.now();
  const ageMs = Math.max(FIRST_LOOK_MS, now - accepted.createdAt);
  if (statuses.includes('Running')) return { at: now + Math.min(LONGEST_RUNNING_PAUSE_MS, ageMs), by: 'message' };
  if (!statuses.includes('Failed')) return undefined;
  return { at: now + Math.max(Math.min(HOUR_MS, ageMs), Math.round(ageMs / 4)), by: 'sweep' };
}
