// Lists across namespaces, by merging one range from each namespace that the caller may read. No other namespace is
// read, so the items, their number and the cursor cannot leak anything about one.
import { LIST_LIMITS } from '../../model/activity.ts';
import type { ActivityEntry, ListFilter, Moment, Page, RequestSummary } from '../../model/activity.ts';
import { groupBy, mapAll } from '../../model/collections.ts';
import type { Ports } from '../../model/ports.ts';
import type { Caller } from '../../model/service.ts';
import type { RequestStatus } from '../../model/views.ts';
import {
  ACTIVITY_MS,
  facetKey,
  FACETS,
  facetsOf,
  listNamespaces,
  readListed,
  readListedRequest,
  REQUEST_MS,
} from '../../state/index.ts';
import type { Listed, Lists } from '../../state/index.ts';
import { requireAccess } from '../prepare/prepare.ts';

const KEPT_MS = { requests: REQUEST_MS, activity: ACTIVITY_MS };
/** A request that spans namespaces has the first of these statuses that any of its parts has. */
const PRECEDENCE: RequestStatus[] = ['Running', 'Failed', 'Superseded', 'Succeeded'];

export async function listActivity(ports: Ports, filter: ListFilter, caller: Caller): Promise<Page<ActivityEntry>> {
  const { items, next } = await pageOf(ports, 'activity', filter, caller);
  return { items: items.flatMap(({ item }) => item), next };
}

export async function listRequests(ports: Ports, filter: ListFilter, caller: Caller): Promise<Page<RequestSummary>> {
  const { items, next } = await pageOf(ports, 'requests', filter, caller);
  const isListed = (name: string): boolean => (!filter.namespace || filter.namespace === name) && caller.mayUse(name);
  const wholes = await mapAll(items, async ({ position, item: found }) => {
    // The index of an outcome has only the parts with that outcome.
    const parts = await mapAll(found[0]?.namespaces.filter(isListed).sort() ?? [], async (name) => {
      const part =
        found.find(({ namespace }) => namespace === name) ??
        (await readListedRequest(ports.store, name, position))?.value.item;
      return part ? [{ ...part, namespaces: [name] }] : [];
    });
    return parts.flat().reduce(joined);
  });
  const outcome = filter.outcome?.toLowerCase();
  return { items: wholes.filter(({ status }) => !outcome || status.toLowerCase() === outcome), next };
}

/** A request that spans namespaces has a part in each, and all parts have one position. */
function joined(whole: RequestSummary, part: RequestSummary): RequestSummary {
  const counts = { ...whole.counts };
  for (const [action, count] of Object.entries(part.counts) as [keyof typeof counts, number][])
    counts[action] = (counts[action] ?? 0) + count;
  return {
    ...whole,
    namespaces: [...whole.namespaces, part.namespace],
    status: PRECEDENCE.find((status) => status === whole.status || status === part.status) ?? whole.status,
    finishedAt: whole.finishedAt && part.finishedAt && [whole.finishedAt, part.finishedAt].sort()[1],
    counts,
  };
}

async function pageOf<List extends keyof Lists>(
  { store, clock }: Ports,
  list: List,
  filter: ListFilter,
  caller: Caller,
): Promise<Page<Listed<Lists[List][]>>> {
  const { namespace, since, until, limit = LIST_LIMITS.usual } = filter;
  if (namespace !== undefined) requireAccess(caller, [namespace]);
  const namespaces = namespace ? [namespace] : (await listNamespaces(store)).filter((each) => caller.mayUse(each));
  const now = clock.now();
  const timeOf = (moment: Moment): number => ('at' in moment ? moment.at : now - moment.agoMs);
  const wanted = FACETS.flatMap((name) => (filter[name] ? [{ name, key: facetKey(name, filter[name]) }] : []));
  const range = {
    facets: filter,
    sinceMs: Math.max(now - KEPT_MS[list], since ? timeOf(since) : 0),
    untilMs: until && timeOf(until),
    after: filter.next,
    // Only one filter can use an index. With more, a fixed number of rows is searched, so the page may be short.
    limit: (wanted.length > 1 ? LIST_LIMITS.most : limit) + 1,
  };
  const ranges = await mapAll(namespaces, (each) => readListed(store, list, each, range));

  // A range that hit the limit may have unread items after its last position, so the page must end at the earliest such
  // position.
  const [horizon] = ranges.flatMap((rows) => rows[range.limit - 1]?.position ?? []).sort();
  const matches = (item: Lists[List]): boolean =>
    wanted.every(({ name, key }) => facetKey(name, facetsOf(item)[name] ?? '') === key);
  const found = ranges
    .flat()
    .flatMap(({ position, item }) =>
      item && position <= (horizon ?? position) && matches(item) ? [{ position, item }] : [],
    );
  const groups = [...groupBy(found, ({ position }) => position)].sort(([a], [b]) => (a < b ? -1 : 1));
  return {
    items: groups.slice(0, limit).map(([position, rows]) => ({ position, item: rows.map(({ item }) => item) })),
    next: (groups.length > limit ? groups[limit - 1]?.[0] : horizon) ?? null,
  };
}
