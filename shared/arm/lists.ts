// Reads many resources through few lists. A resource that no list shows is only unknown, never missing.
import { factsOf } from '../catalog/facts.ts';
import { armIdOf, armUrl, groupBy, listAt, mapAll, mayRead, objectAt, textAt, unique } from '../model/index.ts';
import type { Json, JsonObject, Scopes } from '../model/index.ts';
import { isBodyOf, pageOf } from './answers.ts';
import type { Gateway } from './gateway.ts';

export interface Sought {
  id: string;
  apiVersion: string;
}

/** The settings for listing as one actor, with that actor's identity and scopes. */
export interface Listing<T extends Sought> {
  gateway: Gateway;
  scopes: Scopes;
  /** No further page is requested once this returns 0 or less. */
  timeLeftMs(): number;
  /** Called for each body as its page arrives, so that only one page of a list is held in memory. */
  onFound(sought: T, body: JsonObject): Promise<void>;
}

/** Which ARM lists show a resource, and where in them. */
interface Place<T> {
  sought: T;
  /** The lower-case id of the list item: the resource's own, or its parent's for an inline child. */
  item: string;
  /** For an inline child: the name of the list in the item's `properties` that holds it. */
  inline?: string;
  /** List URLs, where the scopes allow them: `near` lists the item's group or parent, and `wide` its subscription. */
  near?: string;
  wide?: string;
}

/** A list for one resource saves no call. */
const FEWEST_FOR_A_LIST = 2;

/**
 * First lists a type across a subscription, where that replaces lists of several groups. Then lists by group for
 * whatever is left, since an identity may have rights on groups only, and a subscription's list can lack whole regions.
 */
export async function readListed<T extends Sought>(listing: Listing<T>, sought: readonly T[]): Promise<void> {
  const left = new Set(sought.flatMap((each) => placeOf(each, listing.scopes) ?? []));
  const listsBy = (reach: 'near' | 'wide'): [string, Place<T>[]][] =>
    [...groupBy(left, (place) => place[reach] ?? '')].filter(([url]) => url !== '');
  const read = ([url, places]: [string, Place<T>[]]): Promise<void> =>
    readList(listing, url, places, (place) => left.delete(place));

  const spansGroups = ([, places]: [string, Place<T>[]]): boolean => unique(places.map(({ near }) => near)).length > 1;
  await mapAll(listsBy('wide').filter(spansGroups), read);
  await mapAll(
    listsBy('near').filter(([, places]) => places.length >= FEWEST_FOR_A_LIST),
    read,
  );
}

function placeOf<T extends Sought>(sought: T, scopes: Scopes): Place<T> | undefined {
  const { wholeInList } = factsOf(sought.id);
  if (!wholeInList) return undefined;
  const own = armIdOf(sought.id);
  const isInline = wholeInList === 'parent';
  const { id, type, subscription, resourceGroup, ancestors } = isInline ? armIdOf(own.ancestors[0] ?? '') : own;
  // Ids differ in letter case, and one list must serve all spellings.
  const urlOf = (scope: string, path: string): string | undefined =>
    mayRead(scope, scopes) ? armUrl(path.toLowerCase(), sought.apiVersion) : undefined;
  const [root, isInGroup] = [`/subscriptions/${subscription}`, resourceGroup !== undefined && ancestors.length === 2];
  return {
    sought,
    item: id.toLowerCase(),
    inline: isInline ? own.type.split('/').at(-1)?.toLowerCase() : undefined,
    near: urlOf(ancestors[0] ?? '', id.slice(0, id.lastIndexOf('/'))),
    wide: isInGroup ? urlOf(root, `${root}/providers/${type}`) : undefined,
  };
}

/**
 * Stops at the first unreadable page, once all are found, or before the pages cost more calls than single GETs would.
 */
async function readList<T extends Sought>(
  listing: Listing<T>,
  first: string,
  places: Place<T>[],
  onShown: (place: Place<T>) => void,
): Promise<void> {
  const awaited = groupBy(places, ({ item }) => item);
  let url = first;
  for (let pages = 0; url && awaited.size > 0 && pages < places.length && listing.timeLeftMs() > 0; pages++) {
    // A reader caches its responses, so use a new one for each page, or every page would stay in memory.
    const page = pageOf(await listing.gateway.reader(listing.timeLeftMs()).send({ method: 'GET', url }));
    if (!page) return;
    const shown = page.items.flatMap((item) => {
      const here = awaited.get(idOf(item)) ?? [];
      awaited.delete(idOf(item));
      return bodiesIn(item, here);
    });
    await mapAll(shown, async ({ place, body }) => {
      onShown(place);
      await listing.onFound(place.sought, body);
    });
    url = page.next;
  }
}

function bodiesIn<T extends Sought>(item: Json, places: Place<T>[]): { place: Place<T>; body: JsonObject }[] {
  return [...groupBy(places, ({ inline = '' }) => inline)].flatMap(([inline, some]) => {
    const bodies = new Map((inline ? membersOf(item, inline) : [item]).map((body) => [idOf(body), body]));
    return some.flatMap((place) => {
      const body = bodies.get(place.sought.id.toLowerCase());
      return isBodyOf(place.sought.id, body) ? [{ place, body }] : [];
    });
  });
}

function membersOf(item: Json, list: string): Json[] {
  const name = Object.keys(objectAt(item, 'properties') ?? {}).find((key) => key.toLowerCase() === list);
  return name === undefined ? [] : listAt(item, 'properties', name);
}

function idOf(body: Json): string {
  return textAt(body, 'id')?.toLowerCase() ?? '';
}
