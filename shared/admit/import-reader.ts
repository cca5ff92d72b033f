import pLimit from 'p-limit';
import type { ArmFailure } from '../catalog/errors.ts';
import { kindOfType } from '../catalog/kinds.ts';
import { isArmVersion } from '../mapping/api-version.ts';
import { armIdOf, sameId } from '../model/arm-id.ts';
import { isObject, listAt, textAt, valueAt, type JsonObject } from '../model/json.ts';
import { armUrl, type Arm, type ArmResponse } from '../model/ports.ts';
import { failureOf, isFromArm, isSuccess, readLive, UNREADABLE } from '../arm/answers.ts';

export type Answer<T> =
  | { state: 'found'; value: T }
  | { state: 'missing' }
  | { state: 'unreadable'; reason: string; fix: string; isTransient: boolean };

export const RESOURCES_API_VERSION = '2021-04-01';

const CALLS_AT_ONCE = 8;

/** The reads of one import. It never writes. */
export class ImportReader {
  private readonly arm: Arm;
  private readonly limit = pLimit(CALLS_AT_ONCE);
  private readonly providers = new Map<string, Promise<ArmResponse>>();

  constructor(arm: Arm) {
    this.arm = arm;
  }

  async get(id: string, apiVersion: string): Promise<Answer<JsonObject>> {
    const read = await readLive({ send: (request) => this.limit(() => this.arm.send(request)) }, id, apiVersion);
    if (read.state !== 'unreadable') return read.state === 'found' ? { state: 'found', value: read.body } : read;
    return unreadable(read.failure);
  }

  /** Fails unless every page can be read, since a partial list would be mistaken for the whole. */
  async list(path: string, apiVersion: string): Promise<Answer<JsonObject[]>> {
    const answer = await this.get(path, apiVersion);
    return answer.state === 'found' ? { ...answer, value: listAt(answer.value, 'value').filter(isObject) } : answer;
  }

  /** The catalog's version, or else the newest stable one that the provider offers. */
  async apiVersionOf(id: string): Promise<Answer<string>> {
    const { type, subscription } = armIdOf(id);
    const kind = kindOfType(type);
    if (kind) return { state: 'found', value: kind.apiVersion };

    const [namespace, ...rest] = type.toLowerCase().split('/');
    const path = `${subscription ? `/subscriptions/${subscription}` : ''}/providers/${namespace}`;
    const url = armUrl(path, RESOURCES_API_VERSION);
    const pending = this.providers.get(path) ?? this.limit(() => this.arm.send({ method: 'GET', url }));
    this.providers.set(path, pending);
    const response = await pending;
    if (response.status === 404 && isFromArm(failureOf(response, id))) return { state: 'missing' };
    const types = valueAt(response.body, 'resourceTypes');
    if (!Array.isArray(types)) return unreadable(isSuccess(response) ? UNREADABLE : failureOf(response, id));
    const entry = types.find((item) => sameId(textAt(item, 'resourceType'), rest.join('/')));
    const versions = listAt(entry, 'apiVersions').map(String).filter(isArmVersion).sort();
    const value = versions.findLast((version) => /^[\d-]+$/.test(version)) ?? versions.at(-1);
    return value ? { state: 'found', value } : { state: 'missing' };
  }
}

function unreadable(failure: ArmFailure): Answer<never> {
  const isTransient = failure.class === 'throttled' || failure.class === 'transient';
  const fix = isTransient ? 'Run the import again in a minute.' : failure.fix;
  return { state: 'unreadable', reason: `${failure.code}: ${failure.message}`, fix, isTransient };
}
