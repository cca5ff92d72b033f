import { locksOf } from '../../catalog/facts.ts';
import type { ObjectKey } from '../../model/manifest.ts';
import type { Work } from '../../state/index.ts';

/**
 * Sorts the work so that the longest chain of dependent operations starts first. Siblings that share a lock count as a
 * chain, since they run one at a time.
 */
export function longestChainFirst(work: readonly Work[]): Work[] {
  const following = new Map<ObjectKey, number>();
  const inTurn = new Map<string, number>();
  for (const { key, armId, waitsFor = [] } of work.toReversed()) {
    const lock = armId && locksOf(armId, {})[0];
    for (const other of waitsFor) {
      const turns = lock ? (inTurn.get(`${other} ${lock}`) ?? 0) + 1 : 1;
      if (lock) inTurn.set(`${other} ${lock}`, turns);
      following.set(other, Math.max(following.get(other) ?? 0, turns + (following.get(key) ?? 0)));
    }
  }
  return work.toSorted((a, b) => (following.get(b.key) ?? 0) - (following.get(a.key) ?? 0));
}
