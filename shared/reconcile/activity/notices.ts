// Which activity entries cause a notification, and which are combined into one. Pure.
import type { ActivityEntry, Notification } from '../../model/activity.ts';
import { digestOf, MINUTE_MS, SECOND_MS, type Stored } from '../../model/index.ts';
import type { Notice } from '../../state/index.ts';

/** A group of notices with one cause waits this long per notice, since more are then likely to follow. */
export const GATHERING_MS = 10 * SECOND_MS;
const LONGEST_QUIET_MS = 2 * MINUTE_MS;
const LONGEST_GATHERING_MS = 10 * MINUTE_MS;
const MOST_ENTRIES = 20;
/** At up to three bytes per character, this fits the 256 KB of a Service Bus message. */
const MOST_CHARACTERS = 60_000;

export function noticeOf(entry: ActivityEntry): Pick<Notice, 'type' | 'cause'> | undefined {
  const { id, event, reason = '', caller = '', driftedBy = '', changes } = entry;
  switch (event) {
    case 'Stalled':
      return { type: 'stalled', cause: reason };
    case 'Recovered':
      return { type: 'recovered', cause: reason };
    case 'Drifted':
      return { type: changes ? 'drift.found' : 'deleted-outside', cause: caller };
    case 'Repaired':
    case 'Recreated':
      return { type: 'drift.repaired', cause: driftedBy };
    case 'Succeeded':
    case 'Failed':
    case 'Superseded':
      return { type: 'request.finished', cause: id };
    default:
      return undefined;
  }
}

export interface Gathered {
  event: Notification;
  /** The row keys of the event's notices. */
  keys: string[];
  /** When to stop waiting for more notices, and send the event. */
  readyAt: number;
}

/** One event for each cause, oldest first. */
export function gathered(notices: readonly Stored<Notice>[]): Gathered[] {
  return byCause(notices).flatMap((group) => {
    const first = group[0]?.value;
    if (!first) return [];
    const entries = group.map(({ value }) => value.entry);
    const [firstAt, lastAt] = [Date.parse(first.entry.at), Date.parse((entries.at(-1) ?? first.entry).at)];
    const quietMs = first.type === 'request.finished' ? 0 : Math.min(LONGEST_QUIET_MS, group.length * GATHERING_MS);
    const readyAt = Math.min(lastAt + quietMs, firstAt + LONGEST_GATHERING_MS);
    return [{ event: eventOf(first, entries), keys: group.map(({ key }) => key), readyAt }];
  });
}

/**
 * An event has the time of its first notice. So a notice joins no group that began before its subject's last notice, or
 * an object that has stalled again would seem to have recovered last.
 */
function byCause(notices: readonly Stored<Notice>[]): Stored<Notice>[][] {
  const groups: Stored<Notice>[][] = [];
  const [ofCause, ofSubject] = [new Map<string, number>(), new Map<string, number>()];
  for (const notice of notices.toSorted((a, b) => (a.value.position > b.value.position ? -1 : 1))) {
    const { type, cause, entry } = notice.value;
    const subject = `${entry.group} ${subjectOf(entry)}`;
    const open = ofCause.get(`${type} ${cause}`) ?? -1;
    const at = open > (ofSubject.get(subject) ?? -1) ? open : groups.length;
    (groups[at] ??= []).push(notice);
    ofCause.set(`${type} ${cause}`, at);
    ofSubject.set(subject, at);
  }
  return groups;
}

function subjectOf({ kind, name, requestId }: ActivityEntry): string {
  return kind ? `${kind}/${name}` : `requests/${requestId}`;
}

function eventOf({ type, entry }: Notice, entries: readonly ActivityEntry[]): Notification {
  const { namespace, message, at } = entry;
  const subject = subjectOf(entry);
  const more = entries.length > 1 ? ` (and ${entries.length - 1} more with this cause)` : '';
  let room = MOST_CHARACTERS;
  return {
    specversion: '1.0',
    id: digestOf([type, entry.id]),
    source: `/plumbline/namespaces/${namespace}`,
    type: `dev.plumbline.${type}`,
    subject,
    time: at,
    datacontenttype: 'application/json',
    data: {
      summary: `${entry.event} in ${namespace}, ${subject}${more}: ${message}`,
      namespace,
      count: entries.length,
      entries: entries.slice(0, MOST_ENTRIES).filter((each) => (room -= JSON.stringify(each).length) > 0),
    },
  };
}
