import type { Finding } from '../model/finding.ts';
import { keyOf, labelOf, sameId, type PlannedResource } from '../model/index.ts';
import type { Batch } from './prepare/batches.ts';

/**
 * Replaces the writes of each batch with one PUT of their parent. The PUT is listed under the parent if that is new,
 * and otherwise under the first member by name, so that the order of documents does not change a plan's digest.
 */
export function combineWrites(
  planned: readonly PlannedResource[],
  batches: readonly Batch[],
  warnings: readonly Finding[],
): void {
  const warned = (...codes: string[]): Set<string | undefined> =>
    new Set(warnings.filter(({ code }) => codes.includes(code)).map(({ resource }) => resource));
  const [unread, waiting] = [warned('Unreadable'), warned('NotDeclared', 'NotInAzure')];
  // A batch does not wait for a member that cites something missing.
  const ready = planned.filter((resource) => !waiting.has(labelOf(resource)));
  const byKey = new Map(ready.map((resource) => [keyOf(resource), resource]));
  for (const { parentId, rows } of batches) {
    const writing = rows.flatMap(({ key }) => byKey.get(key) ?? []).filter(({ writes }) => writes.length > 0);
    // The parent joins the shared PUT only if it is being created. An existing parent is updated first, by itself.
    const created = writing.filter(({ armId, action }) => sameId(armId, parentId) && action === 'create');
    const siblings = writing.filter(({ armId }) => !sameId(armId, parentId));
    const [first, ...others] = [...created, ...siblings.sort((a, b) => (keyOf(a) < keyOf(b) ? -1 : 1))];
    if (!first || others.length === 0 || unread.has(labelOf(first))) continue;
    first.writes = [{ method: 'PUT', id: parentId }];
    const company = others.length === 1 ? labelOf(others[0] ?? first) : `${others.length} others`;
    addNote(first, `One write of ${parentId.split('/').at(-1)} carries it and ${company}.`);
    for (const other of others) Object.assign(other, { writes: [], writtenWith: labelOf(first) });
  }
}

function addNote(resource: PlannedResource, note: string): void {
  resource.note = resource.note ? `${resource.note} ${note}` : note;
}
