import { concealed } from '../../model/conceal.ts';
import { parseKey, type Manifest, type ObjectKey } from '../../model/manifest.ts';
import { isoOf } from '../../model/time.ts';
import { HIDDEN } from '../../model/values.ts';
import type { ObjectStatus, ObjectView, StatusCondition } from '../../model/views.ts';
import {
  AT_ONCE,
  describePause,
  fixForPauses,
  isSecret,
  originOf,
  pauseOver,
  type ObjectRow,
  type Output,
  type Pause,
} from '../../state/index.ts';
import { namesIn, stateOf, type Shown } from './state.ts';

/** `outputs` are the values that other objects have exported to this ConfigMap or Secret. */
export function objectView(
  row: ObjectRow,
  pauses: readonly Pause[],
  outputs: readonly Output[],
  now: number,
): ObjectView {
  const { manifest, progress, generation, deleting } = row;
  const { namespace } = manifest.metadata;
  const own = stateOf(row);
  const pause = pauseOver(pauses, row);
  const state: Shown =
    pause && own.phase === 'Ready' ? { phase: 'Paused', reason: 'Paused', message: describePause(pause) } : own;
  const observedGeneration = progress.generation || undefined;
  const resting = own.phase === 'Ready' || own.phase === 'Paused';
  const status: ObjectStatus = {
    ...progress.azure,
    ...state,
    // Computed from the current pauses, which may have changed since the object's last step.
    fix: pause && state.phase === 'Paused' ? fixForPauses(pauses, row) : state.fix,
    id: progress.armId,
    observedGeneration,
    waitingFor: namesIn(namespace, state.waitingFor),
    dependsOn: namesIn(namespace, progress.dependsOn),
    nextAttemptAt: resting ? undefined : isoOf(row.due === AT_ONCE ? now : row.due),
    conditions: conditionsOf(own, pause, progress.since, observedGeneration),
    origin: originOf(row),
    stack: row.stack,
    otherStacks: row.otherStacks,
    partOf: row.partOf && namesIn(namespace, [row.partOf])[0],
    parts: row.parts && namesIn(namespace, row.parts),
    drift: progress.drift,
    undeclared: progress.undeclared,
    warnings: progress.warnings?.length ? progress.warnings : undefined,
  };
  const metadata = { ...manifest.metadata, generation, deletionTimestamp: deleting && isoOf(deleting.at) };
  return { ...manifest, metadata, data: dataOf(row.key, manifest.data, outputs), status };
}

/** A ConfigMap or Secret that exists only because objects export to it. */
export function outputsView(key: ObjectKey, outputs: readonly Output[], now: number): ObjectView {
  const { namespace, kind, name } = parseKey(key);
  const dependsOn = namesIn(namespace, [...new Set(outputs.map(({ producer }) => producer))]);
  const state: Shown = { phase: 'Ready', reason: 'Exported', message: `Written by ${dependsOn.join(', ')}.` };
  return {
    apiVersion: 'v1',
    kind,
    metadata: { name, namespace, generation: 1 },
    data: dataOf(key, undefined, outputs),
    status: {
      ...state,
      observedGeneration: 1,
      waitingFor: [],
      dependsOn,
      conditions: conditionsOf(state, undefined, now, 1),
    },
  };
}

function dataOf(key: ObjectKey, declared: Manifest['data'], outputs: readonly Output[]): Manifest['data'] {
  const entries = [
    ...Object.entries(declared ?? {}),
    ...outputs.map(({ name, value }) => [name, concealed(value)] as const),
  ];
  return entries.length > 0
    ? Object.fromEntries(entries.map(([name, value]) => [name, isSecret(key) ? HIDDEN : value]))
    : undefined;
}

/** Rendered from the one state, so that they cannot contradict it or each other. */
function conditionsOf(
  { phase, reason, message }: Shown,
  pause: Pause | undefined,
  since: number,
  observedGeneration?: number,
): StatusCondition[] {
  const base = { reason, message, observedGeneration, lastTransitionTime: isoOf(since) };
  const activity =
    phase === 'Stalled' ? 'Stalled' : phase === 'Ready' || phase === 'Paused' ? undefined : 'Reconciling';
  const paused = pause && {
    ...base,
    reason: 'Paused',
    message: describePause(pause),
    lastTransitionTime: isoOf(pause.since),
  };
  return [
    { type: 'Ready', status: phase === 'Ready' ? 'True' : 'False', ...base },
    ...(activity ? [{ type: activity, status: 'True', ...base } as const] : []),
    ...(paused ? [{ type: 'Paused', status: 'True', ...paused } as const] : []),
  ];
}
