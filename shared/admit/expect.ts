// Implements `expect`: a request is refused unless its plan is the one that was reviewed.
import { Refusal, type Finding } from '../model/finding.ts';
import { labelOf } from '../model/manifest.ts';
import type { Cipher } from '../model/ports.ts';
import type { PlannedResource } from '../model/views.ts';
import { isShareable } from '../state/index.ts';
import { differencesFrom, type Aspect, type DigestedPlan } from './plan-digest.ts';
import type { Entry } from './prepare/overlay.ts';

const MOST_LISTED = 100;
const MOST_CHANGES = 10;
const MOST_VALUE_CHARACTERS = 100;
const PLAN_AGAIN = 'Plan again, review that plan, and pass its digest.';

const CAUSES: Record<Aspect, string> = {
  asked: 'The request differs: its manifests, a secret, its options, or which objects it removes.',
  stored: 'The stored objects differ: another request has changed them, or this one names others.',
  effect: 'What it would do in Azure differs.',
};

/**
 * The ids whose plan a request in another namespace could change: those of new objects, and of shared groups that this
 * request changes.
 */
export function contestedIds(entries: readonly Entry[]): string[] {
  return entries.flatMap(({ row: { progress }, action, overrides }) => {
    const isContested = action === 'created' || (isShareable(progress.armId) && (action !== 'unchanged' || overrides));
    return (isContested && progress.armId) || [];
  });
}

/** Refuses unless `plan` is the one that had the digest `expected`. */
export function requireExpected(cipher: Cipher, plan: DigestedPlan, expected: string | undefined): void {
  if (expected === undefined) return;
  // Two plans that both failed to read a resource have the same digest, which proves nothing about what would be done
  // to it.
  const unread = plan.warnings.filter(({ code }) => code === 'Unreadable');
  if (unread.length > 0) {
    const message = 'Azure could not be read, so the request cannot be held to a plan.';
    const fix = 'Send it again once Azure can be read. If the reviewed plan has the warning Unreadable, plan again.';
    throw new Refusal(409, [
      { severity: 'error', code: 'PlanUnverified', message, fix },
      ...unread.slice(0, MOST_LISTED),
    ]);
  }
  if (plan.digest !== expected) throw new Refusal(409, explain(cipher, plan, expected));
}

/** The new digest is withheld, so that nobody passes it without having seen its plan. */
function explain(cipher: Cipher, plan: DigestedPlan, expected: string): Finding[] {
  const differences = differencesFrom(cipher, expected, plan);
  const causes = differences?.aspects.map((aspect) => CAUSES[aspect]) ?? [
    'The expected value is not a whole digest, or is from another release.',
  ];
  const suspects = differences?.resources.length
    ? differences.resources
    : plan.resources.filter(({ action }) => action !== 'none');
  const more = suspects.length > MOST_LISTED ? [`Of ${suspects.length} objects, ${MOST_LISTED} are listed.`] : [];
  const message = ['The request would not do what the reviewed plan showed.', ...causes, ...more].join(' ');
  return [
    { severity: 'error', code: 'PlanChanged', message, fix: PLAN_AGAIN },
    ...suspects.slice(0, MOST_LISTED).map((resource): Finding => ({
      severity: 'error',
      code: 'PlannedNow',
      resource: labelOf(resource),
      message: `In namespace ${resource.namespace}, its plan is now: ${describe(resource)}`,
      fix: 'Compare this with the reviewed plan.',
    })),
  ];
}

function describe({ action, changes: inAzure, annotations = [], note }: PlannedResource): string {
  const changes = [...annotations, ...inAzure];
  const shown = (value: unknown): string => {
    const text = JSON.stringify(value) ?? 'nothing';
    return text.length > MOST_VALUE_CHARACTERS ? `${text.slice(0, MOST_VALUE_CHARACTERS)}…` : text;
  };
  const parts = changes.slice(0, MOST_CHANGES).map(({ path, from, to }) => `${path}: ${shown(from)} -> ${shown(to)}`);
  if (changes.length > MOST_CHANGES) parts.push(`${changes.length - MOST_CHANGES} more`);
  const what = action === 'none' ? 'no change' : action;
  return [parts.length > 0 ? `${what} (${parts.join('; ')}).` : `${what}.`, ...(note ? [note] : [])].join(' ');
}
