import { outOfReach } from '../../catalog/reach.ts';
import { checkResource, type Problem } from '../../checks/index.ts';
import { manifestPathOf } from '../../mapping/template.ts';
import { mapAll, memoized } from '../../model/collections.ts';
import { actorOf, type Actor } from '../../model/identities.ts';
import { answer, type Answers } from '../../model/inquiry.ts';
import { valueAt } from '../../model/json.ts';
import { annotationList, labelOf, parseKey } from '../../model/manifest.ts';
import type { ValidationView } from '../../model/views.ts';
import { declaredOf, isResource, lookups, type Located } from '../../reconcile/index.ts';
import { isReadOnly } from '../../state/index.ts';
import type { Admission } from './declare.ts';
import type { Entry } from './overlay.ts';
import { tolerateUntilDeleted, tolerateExisting } from './tolerated.ts';
import { checkFixedFields } from './fixed-fields.ts';
import { likelyIdOf, templateIfAny } from './placement.ts';

interface Outcome {
  problems: Problem[];
  unchecked: string[];
}

const NOTHING: Outcome = { problems: [], unchecked: [] };

/** For an object that has no ARM id yet, so that nothing can be looked up for it. */
const NO_ANSWERS: Answers = {
  declared: () => Promise.resolve(undefined),
  declaredWithin: () => Promise.resolve([]),
  declaredCiting: () => Promise.resolve([]),
  live: () => Promise.resolve({ state: 'unreadable' }),
  usages: () => Promise.resolve(undefined),
  isAddressFree: () => Promise.resolve(undefined),
};

/** Runs the checks, and refuses changes to fixed fields. Returns what could not be checked. */
export async function preflight(admission: Admission): Promise<ValidationView['unchecked']> {
  const { overlay, ports } = admission;
  const answersIn = memoized((namespace) =>
    memoized((credential) => lookups(ports, { namespace, credential }, overlay, (row) => overlay.resolve(row))),
  );
  const answersFor = ({ namespace, credential }: Actor): Answers => answersIn(namespace)(credential);
  const subjects = overlay.declared.filter(
    (entry) =>
      isResource(entry.row.manifest) && !isReadOnly(entry.row.manifest) && (!entry.flawed || templateIfAny(entry)),
  );
  const results = await mapAll(subjects, async (entry) => ({
    entry,
    ...(await checkEntry(admission, entry, answersFor(actorOf(entry.row.manifest)))),
  }));

  for (const { entry, problems } of results) {
    for (const problem of problems) overlay.report(entry, manifestPathOf(entry.row.manifest, problem.path), problem);
  }
  return results.flatMap(({ entry: { row }, unchecked }) =>
    unchecked.map((message) => ({ resource: labelOf(parseKey(row.key)), message })),
  );
}

async function checkEntry(admission: Admission, entry: Entry, answers: Answers): Promise<Outcome> {
  const { overlay, ports } = admission;
  const { row, action, flawed } = entry;
  const { namespace } = row.manifest.metadata;
  if (action === 'unchanged' && row.progress.appliedDigest !== undefined && row.progress.state.phase === 'Ready')
    return NOTHING;
  const resolved = await overlay.resolve(row);
  // `checkScopes` refuses this object. Skip the checks, whose messages could reveal resources outside its scopes.
  if (outOfReach(row.manifest, resolved, ports.namespaces.scopesOf(namespace)).length > 0) return NOTHING;

  const placed = resolved.id !== undefined;
  const located = {
    ...resolved,
    id: resolved.id ?? likelyIdOf(resolved.template, ports.namespaces.subscriptionOf(namespace)),
  };
  const subject = declaredOf(row, located);
  const found = await answer(checkResource(subject), placed ? answers : NO_ANSWERS);
  const waived = annotationList(row.manifest, 'skipChecks');
  const unwaived = found.problems.filter(
    (each) => !waived.includes(each.code) && (!flawed || isAboutAValue(each, located)),
  );
  const problems = await tolerateUntilDeleted(
    await tolerateExisting(unwaived, row, subject, located, answers),
    admission,
    row,
  );
  if (!placed) return { problems, unchecked: ['Its owner is not declared, so it was checked only against itself.'] };

  const fixed = flawed ? [] : await checkFixedFields(admission, entry, located, answers);
  return { ...found, problems: [...fixed, ...problems] };
}

/** An invalid field is missing from a flawed manifest's body, so report only problems with values that are present. */
function isAboutAValue({ path }: Problem, { wanted }: Located): boolean {
  return ['string', 'number'].includes(typeof valueAt(wanted, ...path));
}
