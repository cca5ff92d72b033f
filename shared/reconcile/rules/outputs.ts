// The values that `operatorSpec` exports to ConfigMaps and Secrets.
import { failureOf, isSuccess, UNREADABLE } from '../../arm/answers.ts';
import { actionsOf, destinationsOf, evaluateOutputs, relatedOf } from '../../mapping/outputs.ts';
import { armUrl, isObject, keyOf, listed, SECOND_MS, unique, without } from '../../model/index.ts';
import type { ArmResponse, Json, JsonObject } from '../../model/index.ts';
import { isReady, type Progress } from '../../state/object.ts';
import type { Located } from '../resolve.ts';
import { secretsOf } from '../secrets.ts';
import { ask, post, type Draft, type Asking, type Rest, type Rule } from './draft.ts';
import { CORRELATION_HEADER, rememberCorrelation } from './send.ts';
import { again, failed } from './status.ts';

const ACTION_POLL_MS = 10 * SECOND_MS;

function exportedBy({ progress }: Draft): NonNullable<Progress['outputs']> {
  return progress.outputs ?? { entries: [], at: 0 };
}

export function* publishOutputs(draft: Draft, { id, template }: Located, live: JsonObject): Rule {
  const { row, progress, now, done } = draft;
  const { manifest, key: producer } = row;
  if (destinationsOf(manifest).length === 0) return keepOnly(draft, []);

  // Listing keys raises an event, so do it only for a change or the hourly check, and not on every reconcile.
  const actions = actionsOf(manifest);
  const isRecent = now - (progress.outputs?.at ?? 0) < draft.timing.resyncMs / 2;
  if (actions.length > 0 && isRecent && !exportedBy(draft).running && isReady(row)) return undefined;
  const results: Record<string, Json> = {};
  for (const action of actions) {
    const response = yield* callAction(draft, id, action, template.apiVersion);
    if (response.status === 202) return whileActionRuns(draft, action, response);
    if (!isSuccess(response)) return failed(draft, failureOf(response, id));
    // An action's result has no id. What has one is a resource, and not the answer to this call.
    if (!isObject(response.body) || response.body.id || Object.keys(response.body).length === 0)
      return failed(draft, UNREADABLE);
    results[action] = response.body;
  }
  for (const related of relatedOf(manifest, live)) {
    const read = yield* ask('read', related.id, related.apiVersion);
    if (read.state === 'unreadable') return failed(draft, read.failure);
    if (read.state === 'found') results[related.id] = read.body;
  }

  const { values, problems } = evaluateOutputs(manifest, live, results, secretsOf(draft.cipher, row));
  const { namespace } = manifest.metadata;
  const outputs = values.map(({ kind, name, key, value }) => ({
    holder: keyOf({ namespace, group: '', kind, name }),
    name: key,
    producer,
    value,
  }));
  const entries = outputs.map(({ holder, name }) => `${holder}/${name}`);
  const named = unique(progress.outputs?.entries ?? [], entries);
  progress.outputs = done.published ? { entries: named, at: now } : { ...exportedBy(draft), entries: named };
  if (!done.published) return { type: 'publish', outputs };
  if (problems.length === 0) return keepOnly(draft, entries);
  const fix = 'Correct the expression in operatorSpec, or export a value that this resource has.';
  return failed(draft, { class: 'person', code: 'OutputFailed', message: listed(problems), fix });
}

/** An action that Azure answered with 202 is polled and not called again: each call may issue a new credential. */
function* callAction(draft: Draft, id: string, action: string, apiVersion: string): Asking<ArmResponse> {
  const { progress, correlationId } = draft;
  const { running, ...outputs } = exportedBy(draft);
  if (running?.action === action) {
    const response = yield* ask('call', { method: 'GET', url: running.url }, id);
    // The answer is needed once more after it has been published, and `publishOutputs` then drops the URL.
    if (!isSuccess(response)) progress.outputs = outputs;
    return response;
  }
  rememberCorrelation(draft, correlationId);
  const [url, headers] = [armUrl(`${id}/${action}`, apiVersion), { [CORRELATION_HEADER]: correlationId }];
  return yield* ask('call', { method: 'POST', url, headers }, id);
}

function whileActionRuns(draft: Draft, action: string, { headers }: ArmResponse): Rest {
  const url = headers.location ?? exportedBy(draft).running?.url;
  if (!url) return failed(draft, UNREADABLE);
  const exported = { ...exportedBy(draft), running: { action, url } };
  draft.progress.outputs = exported;
  const state = { phase: 'Applying', reason: 'Exporting', message: 'Azure is issuing what it exports.' } as const;
  // What has been exported stays good while it is renewed.
  return again(ACTION_POLL_MS, exported.at > 0 ? undefined : state);
}

/** Withdraws every exported value that is not in `entries`. */
export function keepOnly(draft: Draft, entries: string[]): undefined {
  const { outputs } = draft.progress;
  if (!outputs) return;
  post(draft, { withdraw: without(outputs.entries, entries) });
  draft.progress.outputs = { ...outputs, entries };
}
