import { mapAll, unique } from '../model/collections.ts';
import { isError, Refusal } from '../model/finding.ts';
import { parseKey } from '../model/manifest.ts';
import { asInterrupted } from '../model/overloaded.ts';
import type { Ports } from '../model/ports.ts';
import type { Caller, DeleteOptions, ObjectName, Review, Submission } from '../model/service.ts';
import type { PlanView, RequestView } from '../model/views.ts';
import { readRequestRow, type ObjectRow } from '../state/index.ts';
import { contestedIds, requireExpected } from './expect.ts';
import { keyNamed, notFound } from './kind-names.ts';
import { accept, type Checked } from './ledger/accept.ts';
import { logNotListed, noteOutcome } from './ledger/outcome.ts';
import { workFor } from './ledger/work.ts';
import { digestedPlanOf } from './plan-digest.ts';
import { writesIn } from './plan.ts';
import { checkConsent, NEEDS_CONSENT } from './prepare/consent.ts';
import { UNNUMBERED, type Admission } from './prepare/declare.ts';
import { parseSubmission, type Parsed } from './prepare/documents.ts';
import { withAllBelow } from './prepare/owned.ts';
import { Overlay } from './prepare/overlay.ts';
import {
  namespacesOf,
  prepare,
  refuseOnErrors,
  refuseOutright,
  requireAccess,
  type Prepared,
} from './prepare/prepare.ts';
import { removeWithChildren } from './prepare/removal.ts';
import { checkSharing, releaseFor } from './prepare/sharing.ts';
import { concealedRecordOf, recordOf } from './review-record.ts';
import { requestView } from './views/request-view.ts';

const REQUEST_ID = /^[\w-]{1,64}$/;

function checker(ports: Ports, submission: Submission): { parsed: Parsed; check(): Promise<Prepared> } {
  const parsed = parseSubmission(submission);
  refuseOutright(parsed, submission, submission.caller);
  const check = async (): Promise<Prepared> => {
    const prepared = await prepare(ports, ports.store, parsed, submission);
    refuseOnErrors(prepared.findings);
    return prepared;
  };
  return { parsed, check };
}

export async function plan(ports: Ports, submission: Submission): Promise<PlanView> {
  return expectedPlan(await checker(ports, submission).check(), submission);
}

async function expectedPlan(prepared: Prepared, { expect }: Review): Promise<PlanView> {
  const planned = await digestedPlanOf(prepared);
  requireExpected(prepared.ports.cipher, planned, expect);
  return planned;
}

/**
 * Converts a request that has passed its checks to its stored form, with a `confirm` that enforces `expect` and
 * `adoptOnly`.
 */
async function checkedOf(prepared: Prepared, options: Review & Pick<Submission, 'adoptOnly'>): Promise<Checked> {
  const { expect, adoptOnly } = options;
  return {
    work: await workFor(prepared),
    warnings: prepared.findings.filter((finding) => !isError(finding)),
    review: await concealedRecordOf(prepared, options),
    contested: expect === undefined ? [] : contestedIds(prepared.entries),
    // Must run after `workFor`, since planning mutates the rows.
    async confirm() {
      if (!adoptOnly && expect === undefined) return;
      const planned = await expectedPlan(prepared, options);
      if (adoptOnly) refuseOnErrors(writesIn(planned, prepared));
    },
  };
}

export async function submit(ports: Ports, submission: Submission): Promise<RequestView> {
  const { body, caller, stack, prune, takeOver, adoptOnly, allowDelete = [], idempotencyKey: key, reply } = submission;
  const { parsed, check } = checker(ports, submission);
  // With no review, `content` is the same as in earlier releases, so their idempotency keys still match.
  const review = recordOf(submission);
  const content = [body, stack, !!prune, !!takeOver, !!adoptOnly, ...allowDelete, ...(review ? [review] : [])];
  const id = await accept(ports, {
    namespaces: namespacesOf(parsed),
    caller: caller.name,
    stack,
    reply,
    idempotency: key === undefined ? undefined : { key, content },
    prepare: async () => checkedOf(await check(), submission),
  });
  return readRequest(ports, id, caller).catch(asInterrupted);
}

export function deleteObjects(
  ports: Ports,
  objects: ObjectName[],
  caller: Caller,
  options: DeleteOptions = {},
): Promise<RequestView> {
  return requestFor(ports, objects, caller, () => prepareDeletion(ports, objects, options), options);
}

export async function planDeletion(
  ports: Ports,
  objects: ObjectName[],
  caller: Caller,
  options: DeleteOptions = {},
): Promise<PlanView> {
  requireAccess(caller, namespacesNamedBy(objects));
  const prepared = await prepareDeletion(ports, objects, options);
  const findings = prepared.findings.map((finding) =>
    finding.code === NEEDS_CONSENT ? ({ ...finding, severity: 'warning' } as const) : finding,
  );
  refuseOnErrors(findings);
  return expectedPlan({ ...prepared, findings }, options);
}

function prepareDeletion(ports: Ports, objects: readonly ObjectName[], options: DeleteOptions): Promise<Prepared> {
  return prepareStored(ports, objects, options, async (admission, rows) => {
    await removeWithChildren(admission, releaseFor(admission, rows, options.stack), options.detach ?? false);
    await checkSharing(admission);
    await checkConsent(admission);
  });
}

/** Reconciling a blueprint also reconciles its parts. */
export function reconcileObject(
  ports: Ports,
  object: ObjectName,
  caller: Caller,
  { recreate = false } = {},
): Promise<RequestView> {
  return requestFor(ports, [object], caller, () =>
    prepareStored(ports, [object], {}, async ({ overlay }, rows) => {
      for (const stored of await withAllBelow(overlay, rows)) {
        const row = { ...stored, retry: { revision: UNNUMBERED, recreate } };
        overlay.entries.set(row.key, { row, stored, action: 'reconciled' });
      }
    }),
  );
}

/** Works out a request about objects that are stored already. */
async function prepareStored(
  ports: Ports,
  objects: readonly ObjectName[],
  { ignoreMissing, allowDelete }: DeleteOptions,
  mark: (admission: Admission, rows: ObjectRow[]) => Promise<void>,
): Promise<Prepared> {
  const overlay = new Overlay(ports.store, objects.map(keyNamed));
  const rows = await mapAll(objects, async (object) => overlay.stored.row(keyNamed(object)));
  const missing = objects
    .filter((_, at) => !rows[at])
    .flatMap((object) => notFound(parseKey(keyNamed(object))).findings);
  if (missing.length > 0 && !ignoreMissing) throw new Refusal(404, missing);
  const admission = { ports, overlay, options: { allowDelete } };
  await mark(admission, unique(rows.filter((row) => row !== undefined)));
  const fix = 'If it was deleted before, nothing is left to do.';
  const findings = [
    ...overlay.findings,
    ...missing.map((finding) => ({ ...finding, severity: 'warning' as const, fix })),
  ];
  return { ...admission, entries: [...overlay.entries.values()], findings, unchecked: [] };
}

function namespacesNamedBy(objects: readonly ObjectName[]): string[] {
  return unique(objects.map(({ namespace }) => namespace));
}

async function requestFor(
  ports: Ports,
  objects: readonly ObjectName[],
  caller: Caller,
  prepareIt: () => Promise<Prepared>,
  options: DeleteOptions = {},
): Promise<RequestView> {
  const namespaces = namespacesNamedBy(objects);
  requireAccess(caller, namespaces);
  const id = await accept(ports, {
    namespaces,
    caller: caller.name,
    stack: options.stack,
    prepare: async () => {
      const prepared = await prepareIt();
      refuseOnErrors(prepared.findings);
      return checkedOf(prepared, options);
    },
  });
  return readRequest(ports, id, caller).catch(asInterrupted);
}

export async function readRequest(ports: Ports, id: string, caller: Caller): Promise<RequestView> {
  const accepted = REQUEST_ID.test(id) ? (await readRequestRow(ports.store, id))?.value.accepted : undefined;
  if (!accepted) {
    throw Refusal.of(404, {
      code: 'NotFound',
      message: 'There is no such request.',
      fix: 'Check the id. Requests are kept for seven days.',
    });
  }
  const readable = accepted.namespaces.filter((namespace) => caller.mayUse(namespace));
  const isWhole = readable.length === accepted.namespaces.length;
  if (!isWhole && readable.length === 0) {
    throw Refusal.of(403, {
      code: 'Forbidden',
      message: 'You may not read this request.',
      fix: 'Ask whoever sent it for a role in its namespace.',
    });
  }
  const view = await requestView(ports, id, accepted, isWhole ? undefined : readable);
  // A caller who has seen the request end must find the same status in the lists. If this write fails, the request's
  // own step retries it.
  if (view.status !== 'Running')
    await noteOutcome(ports, id, accepted, view).catch((error: unknown) => logNotListed(ports, id, error));
  return view;
}
