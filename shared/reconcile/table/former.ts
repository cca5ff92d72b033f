import { unique } from '../../model/collections.ts';
import { MINUTE_MS } from '../../model/time.ts';
import type { Links, Progress } from './row.ts';

/*
 * A step or an admission that has been overtaken can still write a link, and then die before it can say so. It can
 * only be a link that the row once named, so the row remembers those, and clears them once more when no such
 * writer can be left.
 */

/** Twice the longest that a function may run. */
const WRITERS_GONE_MS = 10 * MINUTE_MS;
const MOST_KEPT = 200;

export function withFormer(former: Progress['former'], { edges, locks }: Links, now: number): Progress['former'] {
  if (edges.length + locks.length === 0) return former;
  return {
    edges: unique(former?.edges ?? [], edges).slice(-MOST_KEPT),
    locks: unique(former?.locks ?? [], locks).slice(-MOST_KEPT),
    clearAt: now + WRITERS_GONE_MS,
  };
}

/** All that whoever has the row now may touch. */
export function linksOf({ edges, locks, owed }: Progress): Links {
  return { edges: unique(edges, owed?.unlink ?? []), locks: unique(locks, owed?.unlock ?? []) };
}
