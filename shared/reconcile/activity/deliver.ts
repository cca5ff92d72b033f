// The step that sends a namespace's notifications. It holds no object's lease, and no object's step waits for it.
import type { Notifier } from '../../model/activity.ts';
import { HOUR_MS, MINUTE_MS, SECOND_MS, type Ports } from '../../model/index.ts';
import * as state from '../../state/index.ts';
import { gathered } from './notices.ts';

const NOTICES_PER_STEP = 1000;
/** Few enough to store in one transaction, and to send within the lease. */
const EVENTS_PER_STEP = 10;
/** Per instance, so that a receiver that hangs cannot use up the concurrency that objects' steps need. */
const STEPS_AT_ONCE = 2;
const CROWDED_MS = 5 * SECOND_MS;
const BACKOFF = { firstMs: 10 * SECOND_MS, capMs: 5 * MINUTE_MS };
/** An event that the receiver keeps refusing is dropped, or a few such would hold up all that follow. */
const REFUSED_MS = HOUR_MS;

export function createDelivery(ports: Ports): (namespace: string, deliveredAt?: number) => Promise<void> {
  let underWay = 0;
  return async (namespace, deliveredAt = 0) => {
    if (underWay >= STEPS_AT_ONCE)
      return ports.queue.wake([{ key: state.deliveryKey(namespace), at: ports.clock.now() + CROWDED_MS }]);
    underWay++;
    await deliver(ports, namespace, deliveredAt).finally(() => underWay--);
  };
}

async function deliver(ports: Ports, namespace: string, deliveredAt: number): Promise<void> {
  const { store, clock, notifier } = ports;
  const dueBy = Math.max(clock.now(), deliveredAt) + state.EARLY_MS;
  const held = await state.takeDelivery(ports, namespace, dueBy);
  if (!held) return;
  await state.removeNotified(store, namespace, held.spent ?? []);
  const release = (due?: number, failures?: number): Promise<void> =>
    state.releaseDelivery(ports, namespace, held, { due, failures, dueIfAgain: clock.now() + SECOND_MS });
  // The receiver has been taken out of the settings. What is left expires.
  if (!notifier) return release();

  const notices = await state.listNotices(store, namespace, NOTICES_PER_STEP);
  const groups = gathered(notices);
  const ready = groups.filter(({ readyAt }) => readyAt <= dueBy).slice(0, EVENTS_PER_STEP);
  if (ready.length > 0) {
    const [events, spent] = [ready.map(({ event }) => event), ready.flatMap(({ keys }) => keys)];
    if (!(await state.storeEvents(store, namespace, held, events, spent))) return;
  }

  const sending = await sendEvents(ports, notifier, namespace);
  const now = clock.now();
  if (sending === 'failed') {
    const failures = (held.failures ?? 0) + 1;
    return release(now + Math.min(BACKOFF.capMs, BACKOFF.firstMs * 2 ** (failures - 1)), failures);
  }
  const hasMore = sending === 'more' || (notices.length === NOTICES_PER_STEP && ready.length > 0);
  const times = [
    ...groups.filter((group) => !ready.includes(group)).map(({ readyAt }) => readyAt),
    ...(hasMore ? [now] : []),
    ...(sending === 'refused' ? [now + BACKOFF.capMs] : []),
  ];
  await release(times.length > 0 ? Math.max(now, Math.min(...times)) : undefined);
}

/** An event is removed only after the receiver has taken it. */
async function sendEvents(
  { store, clock, telemetry }: Ports,
  notifier: Notifier,
  namespace: string,
): Promise<'done' | 'more' | 'refused' | 'failed'> {
  const rows = await state.listEvents(store, namespace, EVENTS_PER_STEP);
  let kept = 0;
  for (const { key, value } of rows) {
    const { id, type, time } = value.event;
    const delivery = await notifier.send(value.event);
    telemetry.count('plumbline.notifications', { result: delivery.is });
    const isDropped = delivery.is === 'refused' && clock.now() > Date.parse(time) + REFUSED_MS;
    if (delivery.is !== 'sent') {
      const fields = { namespace, id, type, reason: delivery.reason };
      telemetry.log(isDropped ? 'error' : 'warn', isDropped ? 'notification.dropped' : 'notification.failed', fields);
    }
    if (delivery.is === 'failed') return 'failed';
    if (delivery.is === 'sent' || isDropped) await state.removeNotified(store, namespace, [key]);
    else kept++;
  }
  if (rows.length === EVENTS_PER_STEP && kept < rows.length) return 'more';
  return kept > 0 ? 'refused' : 'done';
}
