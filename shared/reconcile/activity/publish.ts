import type { ActivityEntry } from '../../model/activity.ts';
import type { BatchWrite, Ports } from '../../model/index.ts';
import { noticeWrite, requestDelivery, writeListed, writesOf, type Listed } from '../../state/index.ts';
import { GATHERING_MS, noticeOf } from './notices.ts';

/**
 * The writes for an entry's rows, and for its notice if there is a receiver. They only insert, so a repeat adds
 * nothing.
 */
export function entryWrites({ notifier }: Ports, listed: Listed<ActivityEntry>): BatchWrite[] {
  const { position, item: entry } = listed;
  const notice = notifier && noticeOf(entry);
  return [...writesOf('activity', listed, null), ...(notice ? [noticeWrite({ ...notice, position, entry })] : [])];
}

/** Puts an object's entry in the activity list. Doing so again adds nothing. It never calls the receiver. */
export async function publishEntry(ports: Ports, listed: Listed<ActivityEntry>): Promise<void> {
  const { namespace, at } = listed.item;
  await writeListed(ports, namespace, Date.parse(at), entryWrites(ports, listed));
  if (ports.notifier && noticeOf(listed.item))
    await requestDelivery(ports, namespace, ports.clock.now() + GATHERING_MS);
}
