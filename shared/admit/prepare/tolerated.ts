import { checkResource, type Problem } from '../../checks/index.ts';
import { parseArmId } from '../../model/arm-id.ts';
import { listed, mapAll, unique } from '../../model/collections.ts';
import { answer, type Answers, type Declared } from '../../model/inquiry.ts';
import { textAt, type JsonObject } from '../../model/json.ts';
import { labelOf, parseKey } from '../../model/manifest.ts';
import { compare } from '../../diff/index.ts';
import { consult, parentDeclaring, type Located } from '../../reconcile/index.ts';
import { detaches, type ObjectRow } from '../../state/index.ts';
import type { Admission } from './declare.ts';

const isBlocking = ({ severity }: Problem): boolean => severity !== 'warning';

function asWarning(problem: Problem, why: string): Problem {
  return { ...problem, severity: 'warning', message: `${problem.message} ${why}, so it is not refused.` };
}

/**
 * Downgrades to warnings the problems that the resource already has in Azure. Only a problem that this request
 * introduces is refused.
 */
export async function tolerateExisting(
  problems: Problem[],
  { progress: { applied, exists } }: ObjectRow,
  subject: Declared,
  { id, wanted, template }: Located,
  answers: Answers,
): Promise<Problem[]> {
  const errors = problems.filter(isBlocking);
  if (errors.length === 0) return problems;
  const read = await answers.live(id, template.apiVersion);
  const live = read.state === 'found' ? read.body : read.state === 'unreadable' && exists ? applied : undefined;
  if (!live) return problems;

  let running = errors;
  if (compare({ id, wanted, applied, live, ignore: template.ignore }).changes.length > 0) {
    const before = await answer(checkResource({ ...subject, body: live, exists: true }), answers);
    running = pairedWith(before.problems, live, errors, subject.body);
  }
  return problems.map((each) =>
    running.includes(each) ? asWarning(each, 'It runs in Azure like this already') : each,
  );
}

/**
 * The current problems that were there before. Each old one matches one of its code, at the same place if possible:
 * Azure reorders lists, and a clash between two items is reported on the later one.
 */
function pairedWith(old: Problem[], oldBody: JsonObject, current: Problem[], body: JsonObject): Problem[] {
  const placeOf = ({ code, path }: Problem, within: JsonObject): string => {
    const named = path.map(
      (step, at) => (typeof step === 'number' && textAt(within, ...path.slice(0, at + 1), 'name')) || step,
    );
    return [code, ...named].join('/').toLowerCase();
  };
  const spare = old.map((problem) => ({ code: problem.code, place: placeOf(problem, oldBody) }));
  const take = (at: number): boolean => at >= 0 && spare.splice(at, 1).length > 0;
  const inPlace = current.filter((problem) => {
    const wanted = placeOf(problem, body);
    return take(spare.findIndex(({ place }) => place === wanted));
  });
  return current.filter(
    (problem) => inPlace.includes(problem) || take(spare.findIndex(({ code }) => code === problem.code)),
  );
}

/**
 * The checks do not know about deletions. If the resource that causes a problem is being deleted, `row` waits for that
 * deletion instead of being refused.
 */
export function tolerateUntilDeleted(problems: Problem[], admission: Admission, row: ObjectRow): Promise<Problem[]> {
  const { overlay } = admission;
  return mapAll(problems, async (problem) => {
    const ids = (problem.blockers ?? []).flatMap((id) => [id, ...(parseArmId(id)?.ancestors ?? [])]);
    const managers = await mapAll(unique(ids), (id) => overlay.claimant(id));
    const leaving = (
      await mapAll(managers, async (other) => (other && (await isLeavingAzure(admission, other)) ? [other.key] : []))
    ).flat();
    if (leaving.length === 0) return problem;
    row.replaces = unique(row.replaces ?? [], leaving);
    return asWarning(
      problem,
      `It waits for the deletion of ${listed(unique(leaving).map((key) => labelOf(parseKey(key))))}`,
    );
  });
}

export async function isLeavingAzure({ ports, overlay }: Admission, row: ObjectRow): Promise<boolean> {
  return row.deleting !== undefined && !detaches(row) && !(await consult(ports, overlay, row, parentDeclaring(row)));
}
