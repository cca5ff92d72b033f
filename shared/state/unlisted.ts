// An outbox for the activity list. An entry is stored in the object's row by the same write as the change that it
// records, and stays until it has been copied to the list. So a crash can neither lose an entry nor repeat it under
// another id.
import { factsOf } from '../catalog/facts.ts';
import type { ActivityEntry, ActivityEvent } from '../model/activity.ts';
import { canonical, digestOf, isoOf, parseKey, textAt, type HistoryEntry } from '../model/index.ts';
import { positionOf, type Listed } from './activity.ts';
import { newestThatFit, unrepairedDrift } from './history.ts';
import type { ObjectRow, Progress } from './object.ts';

type News = HistoryEntry & Pick<ActivityEntry, 'event' | 'reason' | 'fix' | 'driftedBy'>;

/**
 * The progress to write over `stored`. Adds activity entries for `history` and for the change itself, and drops those
 * whose ids are in `listed`. While the list cannot be written, the oldest entries are dropped to make room.
 */
export function withUnlisted(
  stored: ObjectRow,
  progress: Progress,
  history: readonly HistoryEntry[],
  listed: ReadonlySet<string>,
  now: number,
): Progress {
  const all = [...stored.history, ...history];
  const formerAddress = addressOf(stored.progress) ?? stored.progress.formerAddress;
  const news = [
    ...history.flatMap((entry) => newsOf(entry, all, stored, progress) ?? []),
    ...addressChange(formerAddress, progress, now),
    ...recovery(stored.progress, progress, now),
  ];
  const earlier = stored.progress.unlisted ?? [];
  const added = news
    .map((each, at) => entryOf(each, at, stored, progress))
    // A table write is retried if its response was lost, so the row may have these entries already.
    .filter(({ item }) => !earlier.some((other) => other.item.id === item.id));
  const unlisted = newestThatFit([...earlier, ...added].filter(({ item }) => !listed.has(item.id)));
  const isAddressMissing = addressOf(progress) === undefined && progress.state.phase !== 'Gone';
  return {
    ...progress,
    unlisted: unlisted.length > 0 ? unlisted : undefined,
    formerAddress: isAddressMissing ? formerAddress : undefined,
  };
}

/**
 * A creation or a first adoption gets no entry: the request's entry covers it, which saves a table call for each
 * object.
 */
function newsOf(
  entry: HistoryEntry,
  history: readonly HistoryEntry[],
  stored: ObjectRow,
  { state }: Progress,
): News | undefined {
  const event = entry.event as ActivityEvent;
  switch (event) {
    case 'Updated':
    case 'Deleted':
    case 'Detached': {
      const { caller, requestMessage, source } =
        history.findLast((each) => each.event === 'Requested' && each.requestId === entry.requestId) ?? {};
      return { ...entry, event, caller, requestMessage, source };
    }
    case 'Repaired':
    case 'Recreated': {
      const at = history.findIndex((each) => canonical(each) === canonical(entry));
      const driftedBy = unrepairedDrift(history.slice(0, at))?.caller;
      const message = driftedBy ? `${entry.message} This undoes what ${driftedBy} did.` : entry.message;
      return { ...entry, event, message, driftedBy, requestId: undefined };
    }
    case 'Adopted':
      return stored.progress.ownership.is === 'unknown' ? undefined : { ...entry, event };
    case 'Drifted':
      return { ...entry, event };
    case 'Stalled':
      return { ...entry, event, reason: state.reason, fix: state.fix };
    default:
      return undefined;
  }
}

function addressOf({ armId, azure }: Progress): string | undefined {
  const path = armId && factsOf(armId).addressIn;
  return path ? textAt(azure, path) : undefined;
}

function addressChange(from: string | undefined, progress: Progress, now: number): News[] {
  const to = addressOf(progress);
  if (from === undefined || to === undefined || from === to) return [];
  return [
    {
      at: isoOf(now),
      event: 'AddressChanged',
      message: `It came back with another address: ${to}, where it had ${from}.`,
      fix: `Change the DNS records and allow lists outside Plumbline that name ${from}.`,
      changes: [{ path: `properties.${factsOf(progress.armId ?? '').addressIn}`, from, to }],
    },
  ];
}

function recovery({ lastStall }: Progress, after: Progress, now: number): News[] {
  if (lastStall === undefined || after.lastStall !== undefined) return [];
  const reason = lastStall.slice(lastStall.indexOf(' ') + 1);
  const message = `It is no longer stalled on ${reason}. ${after.state.message}`;
  return [{ at: isoOf(now), event: 'Recovered', reason, message }];
}

function entryOf(
  news: News,
  index: number,
  { key, stack, history }: ObjectRow,
  { armId }: Progress,
): Listed<ActivityEntry> {
  const id = digestOf([key, news]);
  const rank = 1 + index + history.filter(({ at }) => at === news.at).length;
  return { position: positionOf(Date.parse(news.at), rank, id), item: { id, ...parseKey(key), stack, armId, ...news } };
}
