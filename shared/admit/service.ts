import { Refusal } from '../model/finding.ts';
import { DEFAULT_CREDENTIAL, perIdentity } from '../model/identities.ts';
import type { Ports } from '../model/ports.ts';
import type { Service } from '../model/service.ts';
import { SECOND_MS } from '../model/time.ts';
import { createDelivery, createEngine, resourceChanged, resync, runStepAndNext } from '../reconcile/index.ts';
import {
  deliveryNamespaceOf,
  expireListed,
  expiryOf,
  listNamespaces,
  NewerFormat,
  readInstallation,
  readPauses,
  requestIdOf,
  resyncNamespaceOf,
  sweep,
} from '../state/index.ts';
import { importAs } from './import.ts';
import { watchRequest } from './ledger/watch.ts';
import { pause, pauseView, resume } from './pause.ts';
import { deleteObjects, plan, planDeletion, readRequest, reconcileObject, submit } from './requests.ts';
import { readSecrets } from './secrets.ts';
import { handOverView } from './views/hand-over.ts';
import { listActivity, listRequests } from './views/lists.ts';
import { createOverview } from './views/overview.ts';
import { getObject, historyOf, listObjects } from './views/queries.ts';

const STEP_KEY = /^(request:[\w-]{1,64}|resync:[\w.-]{1,63}|[\w.-]{1,63}\/[\w.-]{0,100}\/\w{1,100}\/[\w.-]{1,253})$/;

/** How long a caller's ARM reads may wait for pacing slots. The Functions host allows a call 230 s. */
const PATIENCE_MS = { request: 20 * SECOND_MS, plan: 120 * SECOND_MS };

export function createService(base: Ports): Service {
  const engine = createEngine(base);
  const ports: Ports = { ...base, armFor: engine.gateways.as };
  const reading = (patienceMs: number): Ports => ({
    ...base,
    armFor: perIdentity((identity) => engine.gateways.as(identity).reader(patienceMs)),
  });
  /** A request that is checked against a plan reads as much as a plan does. */
  const readingFor = ({ adoptOnly, expect }: { adoptOnly?: boolean; expect?: string } = {}): Ports =>
    reading(adoptOnly || expect !== undefined ? PATIENCE_MS.plan : PATIENCE_MS.request);
  const overview = createOverview(ports);
  const deliver = createDelivery(ports);
  const step = async (key: string, deliveredAt?: number): Promise<void> => {
    const [expiry, delivering] = [expiryOf(key), deliveryNamespaceOf(key)];
    if (expiry) return expireListed(ports, key, expiry.namespace, expiry.day);
    if (delivering !== undefined) return deliver(delivering, deliveredAt);
    if (!STEP_KEY.test(key)) throw new Error("The message does not hold an object's key.");
    const [requestId, namespace] = [requestIdOf(key), resyncNamespaceOf(key)];
    if (namespace !== undefined) return resync(engine, namespace);
    return requestId === undefined
      ? runStepAndNext(engine, key, deliveredAt)
      : watchRequest(ports, requestId, deliveredAt);
  };
  return {
    submit: (submission) => submit(readingFor(submission), submission).catch(refuseNewer),
    plan: (submission) => plan(reading(PATIENCE_MS.plan), submission).catch(refuseNewer),
    request: (id, caller) => readRequest(ports, id, caller).catch(refuseNewer),
    delete: (objects, caller, options) =>
      deleteObjects(readingFor(options), objects, caller, options).catch(refuseNewer),
    planDelete: (objects, caller, options) =>
      planDeletion(reading(PATIENCE_MS.plan), objects, caller, options).catch(refuseNewer),
    reconcile: (object, caller, options) => reconcileObject(ports, object, caller, options).catch(refuseNewer),

    requests: (filter, caller) => listRequests(ports, filter, caller),
    activity: (filter, caller) => listActivity(ports, filter, caller),
    overview: (filter, caller) => overview(filter, caller).catch(refuseNewer),
    namespaces: () => listNamespaces(ports.store),
    list: (namespace, query) => listObjects(ports, namespace, query).catch(refuseNewer),
    get: (object) => getObject(ports, object).catch(refuseNewer),
    history: (object) => historyOf(ports, object).catch(refuseNewer),
    handOver: (object) => handOverView(reading(PATIENCE_MS.request), object).catch(refuseNewer),
    secrets: (object, caller, options) =>
      readSecrets(ports, object, caller, options?.admin ?? false).catch(refuseNewer),
    import: (namespace, armId, credential = DEFAULT_CREDENTIAL) =>
      importAs(reading(PATIENCE_MS.plan), { namespace, credential }, armId),

    pause: (scope, caller, options) => pause(ports, scope, caller, options).catch(refuseNewer),
    resume: (scope, caller) => resume(ports, scope, caller).catch(refuseNewer),
    pauses: async () => (await readPauses(ports)).map(pauseView),

    health: async () => void (await Promise.all([readInstallation(ports.store), ports.queue.ping()])),
    step: (key, deliveredAt) => step(key, deliveredAt).catch((error: unknown) => leaveNewer(ports, error)),
    resourceChanged: (event) => resourceChanged(engine, event).catch((error: unknown) => leaveNewer(ports, error)),
    sweep: () => sweep(ports),
  };
}

function refuseNewer(error: unknown): never {
  if (!(error instanceof NewerFormat)) throw error;
  throw Refusal.of(409, {
    code: 'NewerFormat',
    message: error.message,
    fix: 'Deploy that release, or a later one, again.',
  });
}

function leaveNewer({ telemetry }: Ports, error: unknown): void {
  if (!(error instanceof NewerFormat)) throw error;
  telemetry.log('warn', 'row.newerFormat', { message: error.message });
}
