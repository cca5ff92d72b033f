import type { Remark } from '../../model/finding.ts';
import type { Answers } from '../../model/inquiry.ts';
import { listAt, textAt, type JsonObject, type Path } from '../../model/json.ts';
import type { Change } from '../../model/views.ts';
import { compare, fixedChanges } from '../../diff/index.ts';
import {
  consult,
  describeChange,
  isMadeByReplacing,
  isReplaceable,
  problemsOfReplacing,
  replacementAdvice,
  type Located,
} from '../../reconcile/index.ts';
import { lifeOf, type ObjectRow } from '../../state/index.ts';
import type { Admission } from './declare.ts';
import type { Entry } from './overlay.ts';

/**
 * Refuses changes to immutable fields, unless the resource may be replaced to make the change and the replacement
 * passes its checks.
 */
export async function checkFixedFields(
  { ports, overlay }: Admission,
  entry: Entry,
  located: Located,
  answers: Answers,
): Promise<(Remark & { path: Path })[]> {
  const { row } = entry;
  const { id, wanted, template } = located;
  const input = { id, wanted, applied: row.progress.applied, ignore: template.ignore };
  const problems = new Map<string, Remark & { path: Path }>();
  for (const change of await changedFixedFields(entry, located, answers)) {
    const remarks = isMadeByReplacing(row, located, change)
      ? await consult(ports, overlay, row, problemsOfReplacing(row, input, change))
      : [fixedFieldChanged(change, row, located)];
    for (const remark of remarks) problems.set(remark.message, { ...remark, path: pathIn(wanted, change) });
  }
  return [...problems.values()];
}

/** Compares with Azure, where the resource may have been recreated, or with the stored body if Azure is unreadable. */
async function changedFixedFields(
  { row, stored, action }: Entry,
  { id, wanted, template }: Located,
  answers: Answers,
): Promise<Change[]> {
  const { applied, notes = [] } = row.progress;
  if (!stored || !lifeOf(row) || action === 'unchanged' || isReplaceable(row)) return [];
  const live = await answers.live(id, template.apiVersion);
  if (live.state !== 'found')
    return live.state === 'unreadable' && applied ? fixedChanges(id, applied, wanted, template.ignore) : [];
  const edited = applied && fixedChanges(id, applied, wanted, template.ignore).map(({ path }) => path);
  const isKnownDrift = ({ path }: Change): boolean =>
    notes.some((note) => note.path === path) && !edited?.includes(path);
  return compare({ id, wanted, applied, live: live.body, ignore: template.ignore }).fixed.filter(
    (change) => !isKnownDrift(change),
  );
}

/** The finding for a change to an immutable field, with the field's path in `wanted`. */
export function fixedFieldChanged(change: Change, row: ObjectRow, located: Located): Remark & { path: Path } {
  return {
    code: 'FixedFieldChanged',
    path: pathIn(located.wanted, change),
    message: `Azure cannot change ${describeChange(change)} after creation.`,
    fix:
      replacementAdvice(row, located, change) ??
      'Restore the old value, or declare a new resource under another name and delete this one.',
  };
}

/** A change gives a list item by name, and a manifest's path gives it by position. */
function pathIn(body: JsonObject, change: Change): Path {
  const path: (string | number)[] = [];
  for (const [step, item] of change.path.matchAll(/\[([^\]]*)]|[^.[]+/g)) {
    const at = item === undefined ? step : positionOf(item, body, path);
    if (at === -1) break;
    path.push(at);
  }
  return path;
}

function positionOf(name: string, body: JsonObject, list: Path): number {
  return listAt(body, ...list).findIndex((item) => textAt(item, 'name')?.toLowerCase() === name.toLowerCase());
}
