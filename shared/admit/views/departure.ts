import { commandFor } from '../../blueprints/commands.ts';
import { Refusal } from '../../model/finding.ts';
import { labelOf, parseKey } from '../../model/manifest.ts';
import { isoOf } from '../../model/time.ts';
import { removerOf, type ObjectRow } from '../../state/index.ts';

/** The 404 for a tombstone: what became of the object, when, and who asked for that. */
export function departed(row: ObjectRow): Refusal {
  const { key, movedTo, history, progress } = row;
  const ref = parseKey(key);
  // Prefer the history's time, since `since` is reset when a tombstone's retention is extended.
  const end = history.findLast(({ event }) => /^(Deleted|Detached|Renamed)$/.test(event));
  const at = movedTo ? isoOf(row.deleting?.at ?? progress.since) : (end?.at ?? isoOf(progress.since));
  const caller = removerOf(row);
  const what = movedTo ? `renamed to ${labelOf(parseKey(movedTo))}` : progress.state.reason.toLowerCase();
  const how = movedTo ? '' : ` ${progress.state.message}`;
  return Refusal.of(404, {
    code: 'NotFound',
    resource: labelOf(ref),
    message: `${labelOf(ref)} in namespace ${ref.namespace} was ${what} at ${at}${caller ? ` by ${caller}` : ''}.${how}`,
    fix: `Run ${movedTo ? commandFor('describe', movedTo) : commandFor('history', key)}.`,
  });
}
