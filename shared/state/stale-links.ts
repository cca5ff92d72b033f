// A step or an admission that has lost its row to another writer can still write a link, and then die before reporting
// it. Such a link is always one that the row once listed. So the row remembers its former links, and repairs them once
// no such writer can still be running, or at once if the writer survives to report them.
import { MINUTE_MS, unique, without } from '../model/index.ts';
import { withOutbox, type ObjectRow, type Progress, type StaleLinks } from './object.ts';

export type LinkNames = Omit<StaleLinks, 'clearAt'>;

/** Twice the longest that a function may run. */
export const WRITERS_GONE_MS = 10 * MINUTE_MS;

/** Every link that the current lease holder may write or remove. */
export function linksOf({ edges, locks, outbox }: Progress): LinkNames {
  return { edges: unique(edges, outbox?.unlink ?? []), locks: unique(locks, outbox?.unlock ?? []) };
}

export function withStale(
  stale: StaleLinks[] | undefined,
  links: LinkNames,
  clearAt: number,
): StaleLinks[] | undefined {
  return links.edges.length + links.locks.length > 0 ? [...(stale ?? []), { ...links, clearAt }] : stale;
}

/**
 * Puts the removal of due, unused stale links in the outbox. During an upgrade, a late writer of the older release may
 * also have removed a link that is in use, so all current links are written again.
 */
export function withLinksRepaired(row: ObjectRow, now: number): ObjectRow {
  const { staleLinks = [], progress } = row;
  const due = staleLinks.filter(({ clearAt }) => clearAt <= now);
  if (due.length === 0) return row;
  const unused = (name: keyof LinkNames): string[] =>
    without(
      due.flatMap((links) => links[name]),
      progress[name],
    );
  const outbox = withOutbox(progress.outbox, { unlink: unused('edges'), unlock: unused('locks') });
  return {
    ...row,
    staleLinks: due.length < staleLinks.length ? without(staleLinks, due) : undefined,
    progress: { ...progress, outbox, relink: true, claimed: false },
  };
}
