import { unescape as unescapePath } from 'node:querystring';
import { Agenda } from './core/agenda.ts';
import { ArmError, type Answer } from './core/errors.ts';
import { errorOf, Faults, type Fault, type InjectedFault } from './core/faults.ts';
import { clone, isDeeperThan, isObject, mergePatch, setAt, textAt, type JsonObject } from './core/json.ts';
import type { Call, ChangeEvent, Cloud } from './core/model.ts';
import { finishOperation } from './core/operations.ts';
import { putOutside, removeOutside, requireResource, type OutsideOptions } from './core/outside.ts';
import { present } from './core/present.ts';
import { Random } from './core/random.ts';
import { authorize } from './core/rights.ts';
import { seedResources } from './core/seed.ts';
import { DEFAULT_SETTINGS, withSettings, type Settings } from './core/settings.ts';
import { restoreSnapshot, takeChanges, takeSnapshot, type Snapshot } from './core/snapshot.ts';
import { Store } from './core/store.ts';
import { Throttle } from './core/throttle.ts';
import { route } from './routes.ts';
import { autoscale, autoUpgrade } from './types/aks-automation.ts';
import { rulesOf } from './types/index.ts';

export { ArmError };
export type { Answer, ChangeEvent, Fault, InjectedFault, JsonObject, OutsideOptions, Settings, Snapshot };

const MAX_BODY_DEPTH = 100;

export interface SimulatorRequest {
  method: string;
  /** Whole, or from the path on. */
  url: string;
  headers?: Record<string, string | undefined>;
  /** An object, or its JSON text. */
  body?: unknown;
}

export interface LogEntry {
  time: number;
  method: string;
  /** The path, without the query. */
  id: string;
  apiVersion: string;
  status: number;
  /** Of the refusal. */
  code?: string;
  caller: string;
  correlationId: string;
  /** Of the request. */
  body?: JsonObject;
  /** The kind of the injected fault that struck the call. */
  fault?: Fault['kind'];
}

/** Azure Resource Manager in memory: synchronous, deterministic and without timers, so any clock can drive it. */
export class ArmSimulator {
  readonly log: LogEntry[] = [];
  readonly #now: () => number;
  readonly #cloud: Cloud;
  readonly #throttle = new Throttle();
  readonly #faults = new Faults();
  readonly #listeners = new Set<(event: ChangeEvent) => void>();

  constructor({ now, seed = 1, ...settings }: { now: () => number; seed?: number } & Partial<Settings>) {
    this.#now = now;
    this.#cloud = {
      now: now(),
      settings: withSettings(DEFAULT_SETTINGS, settings),
      random: new Random(seed),
      store: new Store(),
      rulesOf,
      running: new Agenda(),
      operations: new Map(),
      locks: new Map(),
      events: new Agenda(),
      staleAnswers: new Map(),
      ghosts: new Map(),
      addressCursor: 0,
    };
  }

  get settings(): Readonly<Settings> {
    return this.#cloud.settings;
  }

  configure(settings: Partial<Settings>): void {
    this.#cloud.settings = withSettings(this.#cloud.settings, settings);
  }

  /** Answers one ARM call. The header `x-simulator-caller` names the caller in events and in the log. */
  handle(request: SimulatorRequest): Answer {
    return this.#act(() => {
      const call = this.#readCall(request);
      let fault: Fault | undefined;
      let limits: Record<string, string> = {};
      const answer = answerOf(() => {
        limits = this.#throttle.admit(call, this.#cloud.now, this.settings.throttling);
        call.body = readBody(request.body);
        authorize(this.settings, call);
        fault = this.#faults.strike(call);
        return this.#run(call, fault);
      });
      const date = new Date(this.#cloud.now).toUTCString();
      Object.assign(answer.headers, limits, { date, 'x-ms-correlation-request-id': call.correlationId });
      this.#record(call, answer, fault);
      return answer;
    });
  }

  /** Ends the operations and delivers the events that are due. */
  advance(): void {
    const [cloud, now] = [this.#cloud, this.#now()];
    for (let operation; (operation = cloud.running.takeDue(now));) {
      cloud.now = operation.dueAt;
      finishOperation(cloud, operation);
    }
    cloud.now = now;
    this.#deliver();
  }

  nextDueAt(): number | undefined {
    const dueAt = Math.min(this.#cloud.running.nextDueAt(), this.#cloud.events.nextDueAt());
    return dueAt === Infinity ? undefined : dueAt;
  }

  /** Ends running operations ahead of time: all, or those that `which` picks. */
  finishOperations(which: (operation: { id: string; resourceId: string }) => boolean = () => true): void {
    this.#act((cloud) => {
      for (const operation of [...cloud.running.items]) {
        const picked =
          operation.status === 'InProgress' && which({ id: operation.id, resourceId: operation.target.id });
        if (picked) finishOperation(cloud, operation);
      }
    });
  }

  /** Returns the function that ends the subscription. */
  onEvent(listener: (event: ChangeEvent) => void): () => void {
    this.#listeners.add(listener);
    return () => void this.#listeners.delete(listener);
  }

  /** Makes resources exist, with their groups and parents. A body that has a state or an ETag is answered as given. */
  seed(resources: JsonObject[]): void {
    this.#act((cloud) => seedResources(cloud, resources));
  }

  /** Makes every read of a resource give this body, whatever is written to it. Undefined lets it go. */
  pin(id: string, body: JsonObject | undefined): void {
    this.#act((cloud) => {
      if (body && !cloud.store.get(id)) seedResources(cloud, [{ ...body, id }]);
      cloud.store.put({ ...requireResource(cloud, id), pinned: body && clone(body) });
    });
  }

  /** The true answer to a GET: never stale, throttled or logged. */
  get(id: string): JsonObject | undefined {
    this.advance();
    const resource = this.#cloud.store.get(id);
    return resource && present(this.#cloud, resource);
  }

  /** Whether a resource exists, without the cost of rendering it. */
  has(id: string): boolean {
    this.advance();
    return this.#cloud.store.get(id) !== undefined;
  }

  /** Every group, resource and child that has an endpoint of its own. */
  resources(): JsonObject[] {
    this.advance();
    const existing = this.#cloud.store.all().filter(({ type }) => !this.#cloud.rulesOf(type).isRemnant);
    return existing.map((resource) => present(this.#cloud, resource));
  }

  /** Somebody else creates or replaces a resource. Throws an `ArmError` where Azure would refuse. */
  put(id: string, body: JsonObject, options: OutsideOptions = {}): void {
    this.#act((cloud) => putOutside(cloud, id, body, options));
  }

  /** Somebody else changes a resource, by a JSON merge patch or a function that edits its body in place. */
  edit(id: string, change: JsonObject | ((body: JsonObject) => unknown), options: OutsideOptions = {}): void {
    this.#act((cloud) => {
      const resource = requireResource(cloud, id);
      const body = present(cloud, resource);
      if (typeof change === 'function') change(body);
      else mergePatch(body, change);
      putOutside(cloud, resource.id, body, options);
    });
  }

  /** Somebody else deletes a resource. */
  remove(id: string, options: OutsideOptions = {}): void {
    this.#act((cloud) => removeOutside(cloud, id, options));
  }

  /** The cluster autoscaler moves a pool's count. It works inside the provider, so there is no event. */
  autoscale(poolId: string, count: number): void {
    this.#act((cloud) => autoscale(cloud, requireResource(cloud, poolId), count));
  }

  /** Auto-upgrade moves a cluster and its pools to a version, also with no event. */
  autoUpgrade(clusterId: string, version: string, { isStale = false } = {}): void {
    this.#act((cloud) => autoUpgrade(cloud, requireResource(cloud, clusterId), version, isStale));
  }

  inject(fault: Fault): InjectedFault {
    return this.#faults.add(fault);
  }

  faults(): InjectedFault[] {
    return this.#faults.list();
  }

  clearFaults(): void {
    for (const fault of this.faults()) fault.remove();
  }

  snapshot(): Snapshot {
    return takeSnapshot(this.#cloud);
  }

  /** The part of a snapshot that has changed since the last call, for a journal. */
  changes(): Snapshot {
    return takeChanges(this.#cloud);
  }

  restore(snapshot: Snapshot): void {
    restoreSnapshot(this.#cloud, snapshot);
  }

  #act<T>(action: (cloud: Cloud) => T): T {
    this.advance();
    const result = action(this.#cloud);
    this.#deliver();
    return result;
  }

  #deliver(): void {
    for (let due; (due = this.#cloud.events.takeDue(this.#cloud.now));) {
      for (const listener of this.#listeners) listener(due.event);
    }
  }

  #readCall({ method, url, headers: given = {} }: SimulatorRequest): Call {
    const headers: Record<string, string> = {};
    for (const [name, value] of Object.entries(given)) if (value !== undefined) headers[name.toLowerCase()] = value;
    const [, rawPath = '', search = ''] = /^(?:https?:\/\/[^/]*)?([^?]*)\??(.*)$/s.exec(url) ?? [];
    const query = new URLSearchParams(search);
    return {
      method: method.toUpperCase(),
      path: unescapePath(rawPath.replace(/\/{2,}/g, '/').replace(/\/$/, '')),
      query,
      headers,
      apiVersion: query.get('api-version') ?? '',
      caller: headers['x-simulator-caller'] ?? 'client',
      correlationId: headers['x-ms-correlation-request-id'] ?? this.#cloud.random.guid(),
    };
  }

  #run(call: Call, fault: Fault | undefined): Answer {
    if (!fault) return route(this.#cloud, call);
    if (fault.kind === 'fail') {
      const { code = 'InternalServerError', message = 'An injected fault failed the operation.', afterMs } = fault;
      return route(this.#cloud, { ...call, failure: { code, message, afterMs } });
    }
    if (fault.kind === 'modify') {
      const body = clone(call.body ?? {});
      for (const [path, value] of Object.entries(fault.set)) setAt(body, path, value);
      return route(this.#cloud, { ...call, body });
    }
    const takesEffect = fault.kind === 'timeout' || (fault.kind === 'error' && fault.afterEffect);
    if (takesEffect) answerOf(() => route(this.#cloud, call));
    throw errorOf(fault, call);
  }

  #record({ method, path, apiVersion, caller, correlationId, body }: Call, answer: Answer, fault?: Fault): void {
    const { logLimit } = this.settings;
    if (logLimit === 0) return;
    const { status } = answer;
    const code = status < 400 ? undefined : (textAt(answer.body, 'error.code') ?? textAt(answer.body, 'code'));
    const request = { time: this.#cloud.now, method, id: path, apiVersion, caller, correlationId, body };
    this.log.push({ ...request, status, code, fault: fault?.kind });
    if (this.log.length > 2 * logLimit) this.log.splice(0, this.log.length - logLimit);
  }
}

function answerOf(run: () => Answer): Answer {
  try {
    return run();
  } catch (error) {
    if (error instanceof ArmError) return error.toAnswer();
    throw error;
  }
}

function readBody(body: unknown): JsonObject | undefined {
  if (body === undefined || body === null || body === '') return undefined;
  let value: unknown = body;
  try {
    if (typeof body === 'string') value = JSON.parse(body);
  } catch {
    throw new ArmError(400, 'InvalidRequestContent', 'The request body is not valid JSON.');
  }
  if (isObject(value) && !isDeeperThan(value, MAX_BODY_DEPTH)) return clone(value);
  throw new ArmError(400, 'InvalidRequestContent', `The body must be an object, at most ${MAX_BODY_DEPTH} deep.`);
}
