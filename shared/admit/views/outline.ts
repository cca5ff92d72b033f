import type { Ports } from '../../model/ports.ts';
import { AT_ONCE, blankProgress, isReady, type ObjectRow } from '../../state/index.ts';
import { concealedRow } from './concealed-row.ts';
import { stateOf, type Shown } from './state.ts';

const MOST_MESSAGE_CHARACTERS = 1000;
const MOST_CHANGES = 5;

/** What the overview keeps of an object. */
export interface Outline {
  /** A trimmed row: only the names, the id, the drift, whether it is being deleted, and when its state last changed. */
  row: ObjectRow;
  state: Shown;
  /** The object's last ARM call failed, and it is backing off. */
  isRefused: boolean;
  /** The object is Ready with nothing left to do, so it will not release what it holds. */
  isSettled: boolean;
  /** When its next step is due. Infinity if the row does not tell. */
  dueAt: number;
}

export async function outlineOf(ports: Ports, stored: ObjectRow): Promise<Outline> {
  // Only a stalled or drifted object is shown with Azure's messages or values, so only those need redacting.
  const isQuoted = stored.progress.state.phase === 'Stalled' || stored.progress.drift !== undefined;
  const whole = isQuoted ? await concealedRow(ports, stored) : stored;
  const { key, generation, revision, requestId, due, deleting, partOf, manifest, progress } = whole;
  const { name, namespace, labels } = manifest.metadata;
  const state = stateOf(whole);
  const isLong = state.message.length > MOST_MESSAGE_CHARACTERS;
  return {
    row: {
      ...{ key, generation, revision, requestId, due, deleting, partOf, history: [] },
      manifest: { apiVersion: manifest.apiVersion, kind: manifest.kind, metadata: { name, namespace, labels } },
      progress: {
        ...blankProgress(progress.since),
        armId: progress.armId,
        drift: progress.drift?.slice(0, MOST_CHANGES),
      },
    },
    state: isLong ? { ...state, message: `${state.message.slice(0, MOST_MESSAGE_CHARACTERS)}…` } : state,
    isRefused: progress.backoff !== undefined,
    isSettled: isReady(whole) && !deleting && !state.waitingFor?.length,
    dueAt: Math.min(due === AT_ONCE ? askedAt(stored) : due, stored.lease?.until ?? Infinity),
  };
}

/**
 * A `due` of `AT_ONCE` does not say since when the row has been due. For a request that no step has seen, the history
 * does.
 */
function askedAt({ revision, requestId, history, progress }: ObjectRow): number {
  const asked = progress.revision === revision ? undefined : history.findLast((entry) => entry.requestId === requestId);
  return asked ? Date.parse(asked.at) : Infinity;
}
