/** An ARM id, taken apart. Every part keeps the letter case it was written in. */
export interface ArmId {
  id: string;
  /** Absent for tenant-wide ids, such as built-in role definitions and management groups. */
  subscription?: string;
  resourceGroup?: string;
  /** `Microsoft.Network/virtualNetworks/subnets` */
  type: string;
  name: string;
  /** The ids that contain this one, nearest first, up to the subscription. */
  ancestors: string[];
}

export const RESOURCE_GROUP_TYPE = 'Microsoft.Resources/resourceGroups';
export const SUBSCRIPTION_TYPE = 'Microsoft.Resources/subscriptions';

const MAX_ID_LENGTH = 2048;
const GUID = /^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$/i;
// A segment that a URL parser would read as something else could step outside a namespace's scopes.
const UNSAFE_SEGMENT = /(\/\.{0,2}|\s)(\/|$)|\/\s|[?#%\\\p{Cc}\p{Cs}]/u;

export function isGuid(text: string): boolean {
  return GUID.test(text);
}

/** Undefined when the text is not a well-formed ARM id. */
export function parseArmId(id: string): ArmId | undefined {
  if (id.length > MAX_ID_LENGTH || !id.startsWith('/') || UNSAFE_SEGMENT.test(id)) return undefined;
  const segments = id.slice(1).split('/');
  if (segments.length % 2 !== 0) return undefined;

  const parsed: ArmId = { id, type: '', name: '', ancestors: [] };
  let inProvider = false;
  let awaitingType = false;
  for (let at = 0, offset = 0; at < segments.length; at += 2) {
    const label = segments[at] ?? '';
    const name = segments[at + 1] ?? '';
    const word = label.toLowerCase();
    if (at > 0 && !awaitingType) parsed.ancestors.unshift(id.slice(0, offset));
    offset += `/${label}/${name}`.length;
    if (word === 'providers' && !awaitingType) {
      if (!name.includes('.')) return undefined;
      parsed.type = name;
      inProvider = awaitingType = true;
      continue;
    }
    if (inProvider) parsed.type += `/${label}`;
    else if (at === 0 && word === 'subscriptions' && isGuid(name))
      [parsed.subscription, parsed.type] = [name, SUBSCRIPTION_TYPE];
    else if (at === 2 && word === 'resourcegroups') [parsed.resourceGroup, parsed.type] = [name, RESOURCE_GROUP_TYPE];
    else return undefined;
    parsed.name = name;
    awaitingType = false;
  }
  return awaitingType ? undefined : parsed;
}

/** For ids that admission has already accepted. */
export function armIdOf(id: string): ArmId {
  const parsed = parseArmId(id);
  if (!parsed) throw new Error(`Malformed ARM id: ${JSON.stringify(id)}`);
  return parsed;
}

export function sameId(a: string | undefined, b: string | undefined): boolean {
  return a !== undefined && a.toLowerCase() === b?.toLowerCase();
}

/** True for a subscription, a resource group, and anything else that lies in no resource or group. */
export function isOutermost(id: string): boolean {
  return armIdOf(id).ancestors.length <= 1;
}

/** True for the scope itself and for everything inside it. */
export function isWithin(id: string, scope: string): boolean {
  return `${id}/`.toLowerCase().startsWith(`${scope}/`.toLowerCase());
}

export function hasType(id: string, type: string): boolean {
  return sameId(parseArmId(id)?.type, type);
}

/** `West Europe` and `westeurope` are one region. */
export function foldLocation(location: string): string {
  return location.replaceAll(/\s/g, '').toLowerCase();
}
