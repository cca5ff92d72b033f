// Dry runs of the reconcile decision, for plans and the resync. Nothing here stores or writes anything.
import { readLive, type Read } from '../arm/answers.ts';
import {
  actorOf,
  answer,
  armOf,
  canonical,
  mapAll,
  sameId,
  type Answers,
  type Arm,
  type JsonObject,
  type Ports,
} from '../model/index.ts';
import { entryName, IDLE, type Directory, type ObjectRow, type Output, type Progress } from '../state/index.ts';
import { sharedLookups, readSummary } from './lookups.ts';
import { next, type Move } from './next.ts';
import { resolve, targetsOf, type Located } from './resolve.ts';
import type { Asking, EngineLookups, Situation } from './rules/draft.ts';
import { releasedMembers } from './rules/members.ts';

export type PreviewPorts = Pick<Ports, 'armFor' | 'cipher' | 'clock' | 'namespaces' | 'timing'>;

export interface Preview {
  action: Move['action'];
  /** The progress that other objects in the plan will see once this object is done. */
  settled: Progress;
  /** Dropped members that stay in Azure. */
  released: string[];
  /** Absent for a removal. */
  located?: Located;
  /** Azure's answer. Where it could not be read, the decision rests on what was last applied. */
  read?: Read;
}

const never = (): Promise<never> => Promise.reject(new Error('Only a step can answer this.'));

function openAnswers(ports: PreviewPorts, directory: Directory, row: ObjectRow): Answers<EngineLookups> {
  const actor = actorOf(row.manifest);
  const answers: Answers<EngineLookups> = {
    ...sharedLookups(ports, actor, directory),
    call: never,
    hasClaimsInside: never,
    lockHolder: never,
    rereadTable: never,
    heir: (key) => directory.row(key),
    rowsOfKind: never,
    resolved: (current) => resolve(directory, current),
    summary: (id, _maxAgeMs, apiVersion) => readSummary(armOf(ports, actor), id, apiVersion),
    turn: () => Promise.resolve(undefined),
    pause: () => Promise.resolve(undefined),
    gate: () => Promise.resolve(undefined),
    all: (inquiries) => mapAll(inquiries, (inquiry) => answer(inquiry, answers)),
  };
  return answers;
}

/** Evaluates a single rule for a row, with gates skipped. */
export function consult<T>(ports: PreviewPorts, directory: Directory, row: ObjectRow, inquiry: Asking<T>): Promise<T> {
  return answer(inquiry, openAnswers(ports, directory, row));
}

function situationOf({ cipher, timing, clock, namespaces }: PreviewPorts, row: ObjectRow): Situation {
  const [now, scopes] = [clock.now(), namespaces.scopesOf(row.manifest.metadata.namespace)];
  return { row, now, dueBy: now, timing, cipher, scopes, chance: 0, correlationId: '', done: {} };
}

/** The decision with every gate open. `likelyId` stands in for the id of an object whose owner has none yet. */
export async function preview(
  ports: PreviewPorts,
  directory: Directory,
  given: ObjectRow,
  likelyId: string,
): Promise<Preview> {
  const stored = await withLateName(directory, given);
  const { armId, exists, applied } = stored.progress;
  const id = armId ?? likelyId;
  const seen: Pick<Preview, 'located' | 'read'> = {};
  const answers = openAnswers(ports, directory, stored);
  const [{ read }, arm] = [answers, armOf(ports, actorOf(stored.manifest))];
  answers.resolved = async (row) => {
    const resolved = await resolve(directory, row);
    if (row.key !== stored.key) return resolved;
    return (seen.located = { ...resolved, id: resolved.id ?? id });
  };
  answers.read = async (path, apiVersion) => {
    if (!sameId(path, seen.located?.id ?? id)) return read(path, apiVersion);
    seen.read = armId === undefined ? { state: 'missing' } : await readLive(arm, path, apiVersion);
    if (seen.read.state !== 'unreadable') return seen.read;
    return exists || stored.deleting ? { state: 'found', body: applied ?? {} } : { state: 'missing' };
  };

  // Assume that any running write has ended and ARM's replicas have caught up, as they will have by the apply.
  const progress = { ...stored.progress, write: IDLE, writtenAt: undefined, lateWriteDeadline: undefined };
  const situation = situationOf(ports, { ...stored, progress });
  const move = await answer(next(armId === undefined ? { ...situation, scopes: undefined } : situation), answers);
  const { ownership, handed, wellKnown, undeclared } = move.progress;
  const { located, read: live } = seen;
  const before = { ...stored, progress: { ...stored.progress, ownership } };
  const dropped = located && live?.state === 'found' ? releasedMembers(before, located, live.body) : [];
  const settled = {
    ...stored.progress,
    ownership,
    handed,
    wellKnown,
    undeclared,
    holds: targetsOf(located?.needs ?? []),
  };
  return { ...seen, action: move.action, settled, released: dropped.filter((member) => !handed?.[member]) };
}

/** Admission gives no id to an object whose name comes from a ConfigMap, though the value may be known by now. */
async function withLateName(directory: Directory, row: ObjectRow): Promise<ObjectRow> {
  if (row.progress.armId !== undefined || row.deleting) return row;
  const { id, template } = await resolve(directory, row);
  return template.nameInput ? { ...row, progress: { ...row.progress, armId: id } } : row;
}

const NO_AZURE: Arm = { send: never, usages: never, isAddressFree: never };

/**
 * Whether a step that read `live` would leave everything as it is, and ask for no further look. Gates count here.
 * A decision that needs anything else from Azure, or that fails, is left to a real step.
 */
export async function isAtRest(
  ports: PreviewPorts,
  directory: Directory,
  row: ObjectRow,
  live: JsonObject | undefined,
): Promise<boolean> {
  const answers: Answers<EngineLookups> = {
    ...openAnswers({ ...ports, armFor: () => NO_AZURE }, directory, row),
    read: async (path) => (live && sameId(path, row.progress.armId) ? { state: 'found', body: live } : never()),
    gate: (rule) => answer(rule, answers),
  };
  const isStored = async ({ holder, name, producer, value }: Output): Promise<boolean> => {
    const stored = await directory.output(entryName(holder, name));
    return stored?.producer === producer && stored.value === value;
  };
  // Ignore when outputs were last published: that time is no change, and a recent one would make the decision skip
  // them.
  const undated = ({ outputs, ...rest }: Progress): Progress => ({
    ...rest,
    outputs: outputs && { ...outputs, at: 0 },
  });
  const situation = situationOf(ports, { ...row, progress: undated(row.progress) });
  try {
    let move = await answer(next(situation), answers);
    if (move.action.type === 'publish' && (await mapAll(move.action.outputs, isStored)).every(Boolean))
      move = await answer(next({ ...situation, done: { published: true } }), answers);
    const { action, history, progress } = move;
    const isSame = canonical(undated(progress)) === canonical(situation.row.progress);
    return action.type === 'rest' && action.againInMs === undefined && history.length === 0 && isSame;
  } catch {
    return false;
  }
}
