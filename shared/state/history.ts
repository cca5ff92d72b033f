import { canonical, DAY_MS, isoOf, type Change, type HistoryEntry, type Json } from '../model/index.ts';

const MAX_ENTRIES = 50;
const MAX_CHARACTERS = 32_000;
const MAX_AGE_MS = 90 * DAY_MS;
const MAX_CHANGES = 20;
const MAX_VALUE_CHARACTERS = 200;

export type Happening = Omit<HistoryEntry, 'at'>;

/** Truncates the list and its values, so that the changes fit in a row. */
export function briefChanges(changes: readonly Change[]): Change[] {
  return changes.slice(0, MAX_CHANGES).map((change) => ({ ...change, from: brief(change.from), to: brief(change.to) }));
}

function brief(value: Json | undefined): Json | undefined {
  const text = typeof value === 'string' ? value : (JSON.stringify(value) ?? '');
  return text.length > MAX_VALUE_CHARACTERS ? `${text.slice(0, MAX_VALUE_CHARACTERS)}…` : value;
}

export function entryOf(happening: Happening, now: number): HistoryEntry {
  return { at: isoOf(now), ...happening, changes: happening.changes && briefChanges(happening.changes) };
}

/**
 * History is kept in the object's row, so an entry is written atomically with the change that it records. The oldest
 * entries are dropped to make room.
 */
export function withEntries(history: HistoryEntry[], entries: readonly HistoryEntry[], now: number): HistoryEntry[] {
  // A table write is retried if its response was lost, so the row may have these entries already.
  const known = new Set(history.slice(-entries.length - 1).map(canonical));
  const oldest = isoOf(now - MAX_AGE_MS);
  const kept = [...history, ...entries.filter((entry) => !known.has(canonical(entry)))].filter(
    (entry) => entry.at >= oldest,
  );
  return entries.length > 0 ? newestThatFit(kept) : kept;
}

export function newestThatFit<Entry>(entries: readonly Entry[]): Entry[] {
  const kept = entries.slice(-MAX_ENTRIES);
  while (kept.length > 1 && JSON.stringify(kept).length > MAX_CHARACTERS) kept.shift();
  return kept;
}

/** The last drift, unless a repair has followed it. */
export function unrepairedDrift(history: readonly HistoryEntry[]): HistoryEntry | undefined {
  const last = history.findLast(({ event }) => /^(Drifted|Repaired|Recreated)$/.test(event));
  return last?.event === 'Drifted' ? last : undefined;
}

/** Who asked for the removal or the rename that made this generation. */
export function removerOf({
  history,
  generation,
}: {
  history: HistoryEntry[];
  generation: number;
}): string | undefined {
  const asked = history.find((entry) => entry.generation === generation && /^(Requested|Renamed)$/.test(entry.event));
  return asked?.caller;
}
