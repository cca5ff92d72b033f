import { classify, type ArmFailure } from '../catalog/errors.ts';
import { factsOf } from '../catalog/facts.ts';
import { kindOfType } from '../catalog/kinds.ts';
import { armUrl, isObject, listAt, parseArmId, sameId, textAt, valueAt } from '../model/index.ts';
import type { Arm, ArmId, ArmResponse, Json, JsonObject, Live } from '../model/index.ts';

/** The result of a GET, with the failure if the resource could not be read. */
export type Read = Exclude<Live, { state: 'unreadable' }> | { state: 'unreadable'; failure: ArmFailure };

const MAX_PAGES = 200;
/** Some providers spell it `Cancelled`, or name the operation that failed: `UpgradeFailed`. */
const TERMINAL_STATE = /^(succeeded|[a-z]*failed|cancell?ed)$/i;
const NOT_FOUND = /(NotFound|DoesNotExist|^404)$/i;

export const UNREADABLE: ArmFailure = {
  class: 'transient',
  code: 'UnreadableAnswer',
  message: 'The answer was not one that Azure gives to this call.',
  fix: 'It is tried again by itself. If it lasts, look for a proxy between the app and Azure.',
};

export function isSuccess({ status }: ArmResponse): boolean {
  return status >= 200 && status < 300;
}

/** An error without an Azure error code may come from a proxy, after Azure has already done the work. */
export function isFromArm({ code }: ArmFailure): boolean {
  return code !== UNREADABLE.code && !/^Http\d+$/.test(code);
}

export function failureOf(response: ArmResponse, id: string): ArmFailure {
  const failure = classify(response, id);
  return response.status === 404 && !isFromArm(failure) ? UNREADABLE : failure;
}

/**
 * Whether a 404 means that the resource does not exist. ARM also returns 404 for an unknown subscription or provider,
 * which says nothing of the resource. Some types use those same words in their own not-found codes, such as a topic's
 * subscriptions and their rules.
 */
export function isAbsent(response: ArmResponse, path: string): boolean {
  const { code, message } = classify(response, '');
  if (response.status !== 404 || !NOT_FOUND.test(code)) return false;
  const subject = /^Subscription|^Tenant|Provider/i.exec(code)?.[0];
  if (!subject) return true;
  const { type = '', subscription = '' } = parseArmId(path.toLowerCase()) ?? {};
  return `${type}/`.includes(`${subject.toLowerCase()}s/`) && !message.toLowerCase().includes(subscription);
}

export function isBodyOf(id: string, body: Json | undefined): body is JsonObject {
  // A few providers drop the first slash, or add a last one.
  const stated = parseArmId(`/${textAt(body, 'id')?.replaceAll(/^\/|\/$/g, '')}`);
  const asked = parseArmId(id);
  if (!stated || !asked) return false;
  if (kindOfType(asked.type)?.shape().fields.has('properties') && !isObject(valueAt(body, 'properties'))) return false;
  return sameId(stated.id, id) || (factsOf(id).isKnownByName === true && sameId(stated.name, asked.name));
}

function readOf(id: string, response: ArmResponse): Read {
  if (response.status === 200 && isBodyOf(id, response.body)) return { state: 'found', body: response.body };
  return isAbsent(response, id) ? { state: 'missing' } : unreadable(id, response);
}

function unreadable(id: string, response: ArmResponse): Read {
  return { state: 'unreadable', failure: isSuccess(response) ? UNREADABLE : failureOf(response, id) };
}

export function provisioningStateOf(body: Json | undefined): string {
  const own = isObject(body) ? factsOf(textAt(body, 'id') ?? '').stateOf?.(body) : undefined;
  return own ?? textAt(body, 'properties', 'provisioningState') ?? 'Succeeded';
}

export function isTerminal(state: string): boolean {
  return TERMINAL_STATE.test(state);
}

export function hasFailed(state: string): boolean {
  return isTerminal(state) && state.toLowerCase() !== 'succeeded';
}

/** One page of a list, whose `next` is empty on the last. Undefined for any other answer. */
export function pageOf({ status, body }: ArmResponse): { items: Json[]; next: string } | undefined {
  const [items, next] = [valueAt(body, 'value'), valueAt(body, 'nextLink') ?? ''];
  const isList = Array.isArray(items) && items.every((item) => textAt(item, 'id')) && typeof next === 'string';
  return status === 200 && isList ? { items, next } : undefined;
}

/** A resource, or every page of a collection. Without an API version, only the catalog's types can be read. */
export async function readLive(arm: Pick<Arm, 'send'>, path: string, apiVersion?: string): Promise<Read> {
  const id = parseArmId(path);
  const version = apiVersion ?? kindOfType(id?.type ?? '')?.apiVersion;
  if (!version) return { state: 'unreadable', failure: UNREADABLE };
  if (id && factsOf(path).isOnlyListed) return readFromList(arm, id, version);
  let url = armUrl(path, version);
  if (id) return readOf(path, await arm.send({ method: 'GET', url }));

  const value: Json[] = [];
  for (let page = 0; page < MAX_PAGES; page++) {
    const response = await arm.send({ method: 'GET', url });
    if (page === 0 && isAbsent(response, path)) return { state: 'missing' };
    const { items, next } = pageOf(response) ?? {};
    if (!items) return unreadable(path, response);
    value.push(...items);
    if (!next) return { state: 'found', body: { value } };
    url = next;
  }
  return { state: 'unreadable', failure: { ...UNREADABLE, class: 'person', message: 'Its list did not end.' } };
}

/** Every item of a list whose items have no ids. */
export async function readListing(
  arm: Pick<Arm, 'send'>,
  path: string,
  apiVersion: string,
  filter?: string,
): Promise<Json[] | undefined> {
  let url: string | undefined = armUrl(path, apiVersion) + (filter ? `&$filter=${encodeURIComponent(filter)}` : '');
  let items: Json[] = [];
  for (let page = 0; url && page < MAX_PAGES; page++) {
    const { status, body }: ArmResponse = await arm.send({ method: 'GET', url });
    const value = valueAt(body, 'value');
    if (status !== 200 || !Array.isArray(value)) return undefined;
    items = items.concat(value);
    url = textAt(body, 'nextLink');
  }
  return url ? undefined : items;
}

/**
 * For a type with no GET. Its list returns the linked resources instead of its own body, so only its existence can be
 * learnt.
 */
async function readFromList(arm: Pick<Arm, 'send'>, { id, name }: ArmId, apiVersion: string): Promise<Read> {
  const list = await readLive(arm, id.slice(0, id.lastIndexOf('/')), apiVersion);
  if (list.state !== 'found') return list;
  const isListed = listAt(list.body, 'value').some((item) => sameId(textAt(item, 'name'), name));
  return isListed ? { state: 'found', body: { id, name, properties: {} } } : { state: 'missing' };
}
