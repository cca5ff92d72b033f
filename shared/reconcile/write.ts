// A run's one write to Azure: an object's own, or a PUT of the parent that several siblings share.
import { failureOf, isSuccess } from '../arm/answers.ts';
import { answer, mapAll, unique, without } from '../model/index.ts';
import * as state from '../state/index.ts';
import { operationOf } from '../state/index.ts';
import { afterAnswer, draftOf, restWith } from './next.ts';
import type { Send } from './rules/draft.ts';
import { combine, type CombinedWrite, type Writer } from './rules/siblings.ts';
import { again } from './rules/status.ts';
import { decide, decideOrRecover, each, logFields, rowOf, situationOf, type Run, type Step } from './step.ts';

type Sending = Step & { action: Send };

function isSending(step: Step): step is Sending {
  return step.action?.type === 'send';
}

export function writersIn(steps: Iterable<Step>): Writer[] {
  return [...steps]
    .filter(isSending)
    .map(({ lease, action }) => ({ row: { ...lease.row, progress: action.otherwise }, send: action }));
}

/**
 * Every step ends with a `rest` action. A step whose write could not be sent in this run is requeued. `absent`: siblings
 * that could share the write, and are not in the run.
 */
export async function writeToAzure(run: Run, absent: readonly state.ObjectRow[]): Promise<void> {
  const sending = (): Sending[] => [...run.steps.values()].filter(isSending);
  const [first] = sending();
  const writers = writersIn(sending());
  if (!first || !writers[0]) return;
  const draft = draftOf({ ...situationOf(first), row: writers[0].row });
  const combined = await answer(combine(draft, writers, absent), run.lookups.answers).catch((error: unknown) => {
    run.errors.push(error);
    return undefined;
  });
  const going =
    combined?.type === 'combined' ? sending().filter(({ lease }) => combined.writers.has(lease.row.key)) : [];
  if (combined?.type === 'combined') await send(run, going, combined);
  else if (!combined) await send(run, [first]);
  await each(sending(), async (step) => {
    step.lease.progress = step.action.otherwise;
    const rest = combined?.type === 'rest' ? combined : again(0);
    (step as Step).action = await decide(step, (situation) => restWith(situation, rest));
  });
}

async function send(run: Run, steps: readonly Sending[], combined?: CombinedWrite): Promise<void> {
  const going: Sending[] = [];
  await each(steps, (step) =>
    decideOrRecover(step, async () => {
      if (combined) notePart(step, combined);
      if (await step.lease.saveIfCurrent(step.action.history)) going.push(step);
      return step.action;
    }),
  );
  const [first] = steps;
  // The body holds every step's change, so send nothing if a later request has outdated any of them, or any intent
  // could not be stored.
  if (!first || going.length < steps.length) return;
  await takeOverLocks(run, steps);

  const { id, request } = combined ?? { id: first.action.write.id, request: first.action.request };
  const response = await run.gateway.send(request, id);
  await each(going, (step) => {
    const { action } = step;
    return decideOrRecover(step, () => decide(step, (situation) => afterAnswer(situation, action, response, combined)));
  });
  const fields = logFields(first.lease);
  const code = isSuccess(response) ? undefined : failureOf(response, id).code;
  const call = { method: request.method, status: String(response.status), armId: id, code };
  run.ports.telemetry.log('info', 'arm.write', { ...fields, ...call, objects: combined && going.length });
  const awaitsEcho = (step: Step): boolean => step.lease.progress.write.is === 'sent' || state.awaitsEcho(rowOf(step));
  if (!going.some(awaitsEcho)) run.answered = String(fields.correlationId).toLowerCase();
}

function notePart({ lease }: Step, { writers }: CombinedWrite): void {
  const operation = operationOf(lease.progress);
  const partIfRefused = writers.get(lease.row.key);
  if (operation)
    lease.progress = { ...lease.progress, write: { is: 'sent', operation: { ...operation, partIfRefused } } };
}

/**
 * A lock must be held until the operation ends, so a writer takes over any lock that was borrowed from a step that is
 * not writing.
 */
async function takeOverLocks(run: Run, going: readonly Step[]): Promise<void> {
  const writing = new Set(going.map(({ lease }) => lease.row.key));
  const lent = going.flatMap(({ done }) => done.locks?.borrowed ?? []).filter(({ holder }) => !writing.has(holder));
  const holders = new Map(lent.map(({ scope, holder }) => [scope, holder]));
  const [heir] = going;
  if (!heir || holders.size === 0) return;
  const { lease } = heir;
  const [{ locks, outbox }, scopes] = [lease.progress, [...holders.keys()]];
  // The outbox's `unlock` was meant to leave the queue for these locks. Now it would release the locks themselves.
  const unlock = without(outbox?.unlock ?? [], scopes);
  lease.progress = { ...lease.progress, locks: unique(locks, scopes).sort(), outbox: outbox && { ...outbox, unlock } };
  await lease.save();
  await mapAll(holders, ([scope, holder]) => state.passLock(run.ports.store, scope, holder, lease.row.key));
}
