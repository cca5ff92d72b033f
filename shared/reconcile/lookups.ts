// Fetches what pure code asks for. Nothing here decides, and nothing writes an object.
import { isBodyOf, isTerminal, provisioningStateOf, readListing, readLive, type Read } from '../arm/answers.ts';
import { identityOf } from '../catalog/identity.ts';
import { childIn, siblingsIn } from '../diff/index.ts';
import { answer, armOf, canonical, isWithin, mapAll, mayRead, memoized, sameId, unique } from '../model/index.ts';
import type { Actor, Answers, Arm, Declared, ObjectKey, Ports } from '../model/index.ts';
import * as state from '../state/index.ts';
import type { Directory, ObjectRow } from '../state/index.ts';
import { declaredOf, isResource, resolve, type Resolved } from './resolve.ts';
import type { EngineLookups, ResourceSummary } from './rules/draft.ts';
import { parentAt } from './rules/siblings.ts';
import type { Engine } from './engine.ts';

/** Answers for checks and blueprints. What lies outside the namespace's scopes and citeScopes is not read on its behalf. */
export function lookups(
  ports: Pick<Ports, 'armFor' | 'namespaces'>,
  actor: Actor,
  directory: Directory,
  resolveRow = (row: ObjectRow): Promise<Resolved> => resolve(directory, row),
): Answers {
  const [arm, scopes] = [armOf(ports, actor), ports.namespaces.scopesOf(actor.namespace)];
  const isReadable = (path: string): boolean => mayRead(path, scopes) || mayRead(`${path}/item`, scopes);
  const declaredAt = memoized(async (key: ObjectKey): Promise<Declared | undefined> => {
    const row = await directory.row(key);
    const resolved = row && !row.deleting && isResource(row.manifest) ? await resolveRow(row) : undefined;
    return row && resolved?.id !== undefined ? declaredOf(row, { ...resolved, id: resolved.id }) : undefined;
  });
  const declaredAmong = async (keys: ObjectKey[]): Promise<Declared[]> =>
    (await mapAll(unique(keys), declaredAt)).filter((declared) => declared !== undefined);
  return {
    declared: once((id) => directory.claimant(id).then((row) => row && declaredAt(row.key))),
    declaredWithin: once(async (id) =>
      (await declaredAmong(await directory.claimingWithin(id))).filter((inner) => !sameId(inner.id, id)),
    ),
    declaredCiting: once(async (id) =>
      (await declaredAmong(await directory.citing(id))).filter((citing) => !isWithin(citing.id, id)),
    ),
    live: once(async (path, apiVersion) =>
      isReadable(path) ? readLive(arm, path, apiVersion) : ({ state: 'unreadable' } as const),
    ),
    usages: once((subscription, location) => arm.usages(subscription, location)),
    isAddressFree: once(async (id, address) => (isReadable(id) ? arm.isAddressFree(id, address) : undefined)),
  };
}

/** The look-ups that a step and a plan answer in the same way. */
export function sharedLookups(
  ports: Pick<Ports, 'armFor' | 'namespaces'>,
  actor: Actor,
  directory: Directory,
): Answers & Pick<Answers<EngineLookups>, keyof Directory | 'read' | 'listing' | 'scopesOf'> {
  return {
    ...lookups(ports, actor, directory),
    scopesOf: (namespace) => Promise.resolve(ports.namespaces.scopesOf(namespace)),
    row: (key) => directory.row(key),
    claimant: (id) => directory.claimant(id),
    claimingWithin: once((id) => directory.claimingWithin(id)),
    citing: once((id, limit) => directory.citing(id, limit)),
    everWithin: once((id) => directory.everWithin(id)),
    output: (entry) => directory.output(entry),
    outputKeys: (holder) => directory.outputKeys(holder),
    listing: once((path, apiVersion, filter) => readListing(armOf(ports, actor), path, apiVersion, filter)),
    read: once((path, apiVersion) => readLive(armOf(ports, actor), path, apiVersion)),
  };
}

export interface RunLookups {
  answers: Answers<EngineLookups>;
  /** Drops the cached answers that an action has made stale. */
  forget(what: 'table' | 'azure'): void;
  /** For when more steps have joined the run. From then on, one read of a parent answers for all its children. */
  startAnew(): void;
  takeAsReady(parent: ObjectRow): void;
  /**
   * A parent that we have just created has no children of others, so its read at this API version is reused for its
   * children.
   */
  takeAsNew(apiVersion: string): void;
}

export function engineLookups({ ports, gateways, summaries }: Engine, actor: Actor): RunLookups {
  const { store, clock } = ports;
  const gateway = gateways.of(actor);
  let isShared = false;
  let assumed: ObjectRow | undefined;
  let versionOfNew = '';
  const fromAzure = (): Pick<Answers<EngineLookups>, 'read'> => {
    const read = once((path: string, version?: string) => readLive(gateway, path, version));
    return {
      read: (path, version) => (isShared ? readInParent(read, path, version, versionOfNew) : read(path, version)),
    };
  };
  const fromTable = (
    rowOf = memoized(async (key) => (key === assumed?.key ? assumed : state.readRow(store, key))),
    directory = state.storedDirectory(store, rowOf),
  ) => ({
    heir: (key: ObjectKey) => rowOf(key).then((row) => state.afterMoves(row, rowOf)),
    ...sharedLookups({ ...ports, armFor: gateways.as }, actor, directory),
    resolved: once(
      (row: ObjectRow) => resolve(directory, row),
      ({ key, progress }) => `${key} ${canonical(progress.wellKnown)}`,
    ),
  });
  const readPauses = (): (() => Promise<state.Pause[]>) => once(() => state.readPauses(ports));
  let pauses = readPauses();
  const answers: Answers<EngineLookups> = {
    ...fromTable(),
    ...fromAzure(),
    summary: once(async (id, maxAgeMs, apiVersion) => {
      // Reuse a summary only if the resource was found and idle: a waiting object must see the change that woke it.
      const key = `${actor.namespace}/${actor.credential} ${id.toLowerCase()}`;
      const recent = summaries.get(key);
      const known = recent && Math.abs(clock.now() - recent.at) < maxAgeMs ? await recent.summary : undefined;
      if (known?.state === 'found' && isTerminal(known.provisioningState)) return known;
      const summary = readSummary(gateway, id, apiVersion);
      summaries.set(key, { at: clock.now(), summary });
      return summary;
    }),
    // Drop cached reads: one made before this poll cannot show how the operation ended.
    call: once(
      (request, about) => {
        if (request.method === 'GET') Object.assign(answers, fromAzure());
        return gateway.send(request, about);
      },
      ({ url }) => url,
    ),
    turn: once(
      (id, kind, held) => gateway.pacer.slotFor(id, kind, held),
      (_id, kind) => kind,
    ),
    pause: async (row) => {
      const pause = state.pauseOver(await pauses(), row);
      return (
        pause && {
          message: state.describePause(pause),
          fix: state.fixForPauses(await pauses(), row),
          until: pause.until,
        }
      );
    },
    rereadTable: async () => {
      const heads = await state.listHeads(store);
      forget('table');
      return heads.every(({ value }) => !value.pending);
    },
    hasClaimsInside: once((id) => state.hasClaimsInside(store, id)),
    lockHolder: (scope) => state.lockHolder(store, scope),
    rowsOfKind: once((within, group, kind) => state.listLiveRows(store, within, `${group}/${kind}/`)),
    all: (inquiries) => mapAll(inquiries, (inquiry) => answer(inquiry, answers)),
    gate: (rule) => answer(rule, answers),
  };
  const forget: RunLookups['forget'] = (what) =>
    void Object.assign(answers, what === 'table' ? { ...fromTable(), read: answers.read } : fromAzure());
  return {
    answers,
    forget,
    startAnew() {
      [isShared, pauses] = [true, readPauses()];
      Object.assign(answers, fromTable(), fromAzure());
    },
    takeAsNew: (apiVersion) => void (versionOfNew = apiVersion),
    takeAsReady(parent) {
      const { progress, revision } = parent;
      assumed = { ...parent, progress: { ...progress, revision, state: { ...progress.state, phase: 'Ready' } } };
    },
  };
}

/** Reads a child from its parent's body. If that body does not show the child in full, the child gets its own GET. */
async function readInParent(
  read: Answers<EngineLookups>['read'],
  id: string,
  apiVersion: string | undefined,
  versionOfNew: string,
): Promise<Read> {
  const parent = apiVersion === undefined ? undefined : parentAt(id, apiVersion);
  const whole =
    parent && (await read(parent.id, versionOfNew >= (apiVersion ?? '') ? versionOfNew : parent.apiVersion));
  if (whole?.state === 'missing') return whole;
  if (whole?.state !== 'found' || !siblingsIn(whole.body, id)) return read(id, apiVersion);
  const body = childIn(whole.body, id);
  return !body ? { state: 'missing' } : isBodyOf(id, body) ? { state: 'found', body } : read(id, apiVersion);
}

export async function readSummary(arm: Arm, id: string, apiVersion?: string): Promise<ResourceSummary> {
  const read = await readLive(arm, id, apiVersion);
  const body = read.state === 'found' ? read.body : undefined;
  return { state: read.state, provisioningState: provisioningStateOf(body), identity: body && identityOf(body) };
}

/** Memoizes `fetch`, by default on its arguments in lower case. */
function once<Args extends unknown[], T>(
  fetch: (...args: Args) => T,
  questionOf = (...args: Args): string => args.join(' ').trim().toLowerCase(),
): (...args: Args) => T {
  const known = new Map<string, T>();
  return (...args) => {
    const question = questionOf(...args);
    if (!known.has(question)) known.set(question, fetch(...args));
    return known.get(question) as T;
  };
}
