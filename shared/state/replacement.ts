import type { JsonObject } from '../model/index.ts';

/**
 * A child, such as a node pool, that is being recreated while a temporary sibling carries its load. The child is the
 * object's own resource or one of its inline members. Each stage is stored before its write is sent.
 */
export interface Replacement {
  /**
   * - `covering`: the temporary one is made.
   * - `withdrawing`: the temporary one is deleted, and the original was never touched.
   * - `removing`: the original is deleted.
   * - `removed`: it has been seen gone, so what is found under its name is someone else's.
   * - `remaking`: the new one is made.
   * - `clearing`: the temporary one is deleted.
   */
  stage: 'covering' | 'withdrawing' | 'removing' | 'removed' | 'remaking' | 'clearing';
  id: string;
  temporaryId: string;
  parentIdentity?: string;
  /** The largest capacity that the original has had. Nothing is deleted unless the child that remains has as much. */
  capacity: number;
  /** The original's body. The new child copies from it every value that the manifest does not set. */
  original: JsonObject;
  /**
   * By field, digests of the manifest's values when we last created the temporary or the new child. They distinguish a
   * later edit from a value that Azure did not accept.
   */
  asked?: Record<string, string>;
}
