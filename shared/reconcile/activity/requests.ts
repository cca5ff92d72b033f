// Puts requests in the request and activity lists. Each namespace gets a part that names only its own objects.
import type { ActivityEntry, RequestSummary } from '../../model/activity.ts';
import { digestOf, groupBy, isoOf, keyOf, labelOf, listed, mapAll, parseKey } from '../../model/index.ts';
import type { Ports, RequestStatus, RequestView } from '../../model/index.ts';
import * as state from '../../state/index.ts';
import type { Header, Item, Listed } from '../../state/index.ts';
import { entryWrites } from './publish.ts';

/** Within its millisecond, a request's acceptance comes before what its objects do, and its end after. */
const RANKS = { accepted: 0, ended: Infinity };

type Asked = Pick<Item, 'key' | 'action'>;

/** Idempotent. */
export async function listRequest(ports: Ports, id: string, header: Header, items: readonly Asked[]): Promise<void> {
  const byNamespace = groupBy(items, ({ key }) => parseKey(key).namespace);
  await mapAll(header.namespaces, (namespace) =>
    listPart(ports, id, header, namespace, byNamespace.get(namespace) ?? []),
  );
}

/** The stored part names all the request's namespaces, so that a list can find the others. */
async function listPart(
  ports: Ports,
  id: string,
  header: Header,
  namespace: string,
  items: readonly Asked[],
): Promise<void> {
  const { namespaces, caller, createdAt, stack, review } = header;
  const byAction = [...groupBy(items, ({ action }) => action)];
  const item: RequestSummary = {
    ...{ id, namespace, namespaces, stack, status: 'Running', createdAt: isoOf(createdAt), caller },
    ...{ message: review?.message, source: review?.source },
    counts: Object.fromEntries(byAction.map(([action, { length }]) => [action, length])),
  };
  const actions = byAction.map(([action, those]) =>
    action === 'unchanged'
      ? `${those.length} unchanged`
      : `${those.length} to be ${action} (${listed(those.map(({ key }) => labelOf(parseKey(key))))})`,
  );
  const entry = entryOf(item, 'Requested', createdAt, `${actions.join('; ') || 'Nothing to do'}.`);
  await state.writeListed(ports, namespace, createdAt, [
    ...state.writesOf('requests', { position: positionOf(id, header), item }, null),
    ...entryWrites(ports, entry),
  ]);
}

/**
 * Updates the listed status, and returns the status of each part. A status only moves forward: from Running to Failed,
 * and from either to Succeeded or Superseded. Each change is one transaction with its activity entry, so it is reported
 * once.
 */
export async function listOutcome(
  ports: Ports,
  id: string,
  header: Header,
  viewOf: (namespace: string) => Promise<RequestView>,
): Promise<RequestStatus[]> {
  const { store, clock } = ports;
  const position = positionOf(id, header);
  const statuses = await mapAll(header.namespaces, async (namespace) => {
    let stored = await state.readListedRequest(store, namespace, position);
    if (!stored) {
      // Listing the request failed when it was accepted, so list it now.
      const items = (await viewOf(namespace)).resources.map((each) => ({ key: keyOf(each), action: each.action }));
      await listPart(ports, id, header, namespace, items);
      stored = await state.readListedRequest(store, namespace, position);
    }
    if (!stored) return [];
    const before = stored.value.item;
    if (before.status === 'Succeeded' || before.status === 'Superseded') return [before.status];
    const view = await viewOf(namespace);
    if (view.status === 'Running' || view.status === before.status) return [before.status];

    const now = Math.max(clock.now(), Date.parse(before.finishedAt ?? before.createdAt));
    const after = { position, item: { ...before, status: view.status, finishedAt: isoOf(now) } };
    const writes = [
      ...state.writesOf('requests', after, stored.etag),
      ...state.leavingWrites(after, before.status),
      ...entryWrites(ports, entryOf(after.item, view.status, now, describeEnd(view, namespace))),
    ];
    if (!(await state.writeListed(ports, namespace, now, writes))) return [before.status];
    await state.unlistStatus(store, namespace, position, before.status);
    if (ports.notifier) await state.requestDelivery(ports, namespace, now);
    return [view.status];
  });
  return statuses.flat();
}

function positionOf(id: string, { createdAt }: Header): string {
  return state.positionOf(createdAt, RANKS.accepted, id);
}

function entryOf(
  { id: requestId, namespace, stack, caller, message: requestMessage, source }: RequestSummary,
  event: ActivityEntry['event'],
  timeMs: number,
  message: string,
): Listed<ActivityEntry> {
  const id = digestOf([requestId, namespace, event, timeMs]);
  return {
    position: state.positionOf(timeMs, event === 'Requested' ? RANKS.accepted : RANKS.ended, id),
    item: { id, at: isoOf(timeMs), event, message, namespace, stack, caller, requestId, requestMessage, source },
  };
}

function describeEnd({ status, resources }: RequestView, namespace: string): string {
  if (status === 'Succeeded') return `The request is done in namespace ${namespace}.`;
  if (status === 'Superseded') return 'A later request changed some of its objects first.';
  const unfinished = resources.filter(({ phase }) => phase !== 'Ready');
  const stopped = unfinished.filter(({ phase }) => phase === 'Stalled' || phase === 'Paused');
  const causes = (stopped.length > 0 ? stopped : unfinished).map((each) => `${labelOf(each)} (${each.reason})`);
  const held = `${unfinished.length} of ${resources.length} objects cannot go on without a person`;
  return causes.length > 0 ? `${held}: ${listed(causes)}.` : 'The request cannot go on without a person.';
}
