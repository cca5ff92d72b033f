import { parseArmId } from '../model/arm-id.ts';
import { isObject } from '../model/json.ts';
import type { ResourceEvent } from '../model/service.ts';

const ARM_EVENT = /^microsoft\.resources\.resource(write|delete|action)(success|failure|cancel)$/;
const NOTIFICATION = /^microsoft\.resourcenotifications\.resources\.(createdorupdated|deleted)$/;
const TAGS = /\/providers\/microsoft\.resources\/tags(\/default)?$/i;
/** Such as `listKeys`. It changes nothing, and a step that reads outputs would otherwise wake itself for ever. */
const LISTING = /^list/i;
const CLAIM_URI = 'http://schemas.xmlsoap.org/ws/2005/05/identity/claims/';
const CALLER_CLAIMS = [`${CLAIM_URI}upn`, 'upn', `${CLAIM_URI}name`, 'name', 'appid'];
const MAX_TEXT_LENGTH = 256;

/**
 * The changes that a delivery reports: Event Grid's schema or CloudEvents, one event or a list, parsed or not.
 * Whatever is not understood is left out, since delivering it again would not help. Never throws.
 */
export function readEvents(payload: unknown): ResourceEvent[] {
  const parsed = parseIfText(payload);
  return (Array.isArray(parsed) ? parsed : [parsed]).flatMap((event: unknown) => readEvent(event) ?? []);
}

function readEvent(event: unknown): ResourceEvent | undefined {
  const outcome = outcomeOf((textIn(event, 'eventType') ?? textIn(event, 'type') ?? '').toLowerCase());
  if (!outcome) return undefined;
  const data = parseIfText(field(event, 'data'));
  const verb = textIn(data, 'operationName')?.split('/').at(-2) ?? '';
  if (outcome.action === 'action' && LISTING.test(verb)) return undefined;

  const subjects = [textIn(event, 'subject'), textIn(data, 'resourceUri'), textIn(field(data, 'resourceInfo'), 'id')];
  const target = subjects.map((subject) => subject && targetOf(subject, outcome.action)).find(Boolean);
  if (!target) return undefined;

  const claims = parseIfText(field(data, 'claims'));
  const caller = CALLER_CLAIMS.map((claim) => textIn(claims, claim)).find(Boolean);
  const correlationId = textIn(data, 'correlationId');
  const at = Date.parse(textIn(event, 'eventTime') ?? textIn(event, 'time') ?? '');
  return {
    ...target,
    ...(!Number.isNaN(at) && { at }),
    succeeded: outcome.succeeded,
    ...(correlationId && { correlationId: forHistory(correlationId) }),
    ...(caller && { caller: forHistory(caller) }),
  };
}

function outcomeOf(type: string): Pick<ResourceEvent, 'action' | 'succeeded'> | undefined {
  const [, action, end] = ARM_EVENT.exec(type) ?? [];
  if (action) return { action: action as ResourceEvent['action'], succeeded: end === 'success' };
  const [, change] = NOTIFICATION.exec(type) ?? [];
  return change ? { action: change === 'deleted' ? 'delete' : 'write', succeeded: true } : undefined;
}

function targetOf(
  subject: string,
  action: ResourceEvent['action'],
): Pick<ResourceEvent, 'armId' | 'action'> | undefined {
  const path = (subject.split('?', 1)[0] ?? '').replace(/\/$/, '');
  // Deleting a resource's tags is a write to the resource.
  const tagged = path.replace(TAGS, '');
  if (tagged !== path) return parseArmId(tagged) && { armId: tagged, action: 'write' };
  if (parseArmId(path)) return { armId: path, action };
  // An action's subject may end in its verb: …/managedClusters/NAME/stop.
  const resource = path.slice(0, Math.max(0, path.lastIndexOf('/')));
  if (action !== 'action' || LISTING.test(path.slice(resource.length + 1))) return undefined;
  return parseArmId(resource) && { armId: resource, action };
}

function field(value: unknown, name: string): unknown {
  if (!isObject(value)) return undefined;
  const key = Object.keys(value).find((candidate) => candidate.toLowerCase() === name.toLowerCase());
  return key === undefined ? undefined : value[key];
}

function textIn(value: unknown, name: string): string | undefined {
  const found = field(value, name);
  return typeof found === 'string' && found !== '' ? found : undefined;
}

function forHistory(text: string): string {
  return text.slice(0, MAX_TEXT_LENGTH).replaceAll(/[\p{Cc}\p{Cs}]/gu, ' ');
}

function parseIfText(value: unknown): unknown {
  try {
    if (value instanceof Uint8Array) return JSON.parse(new TextDecoder().decode(value));
    return typeof value === 'string' ? JSON.parse(value) : value;
  } catch {
    return undefined;
  }
}
