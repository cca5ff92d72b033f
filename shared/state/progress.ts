// The part of an object's row that only its steps write.
import type { ArmFailure } from '../catalog/errors.ts';
import type { Write } from '../diff/index.ts';
import type { ActivityEntry } from '../model/activity.ts';
import type { Change, JsonObject, ObjectKey, Phase } from '../model/index.ts';
import type { Replacement } from './replacement.ts';

/** What an edge, a hold or a wait points at: an ARM id, or the key of an object that has none. */
export type Target = string;

export interface State {
  phase: Phase | 'Gone';
  reason: string;
  message: string;
  fix?: string;
  /** Object keys and ARM ids. */
  waitingFor?: string[];
}

export interface Progress extends Status, Baseline, Links {
  armId?: string;
  ownership: Ownership;
  /** For a shared resource group that another object manages: the origin last seen in that object's row. */
  sharedOrigin?: Life['origin'];
  write: WriteState;
  replacement?: Replacement;
  /** When our last write ended. Reads can lag behind it for a while. */
  writtenAt?: number;
  /** Until then, a PUT that got no answer may still take effect. */
  lateWriteDeadline?: number;
  /** The correlation ids of our last writes, by which their Event Grid events are recognised as ours. */
  correlationIds?: string[];
  backoff?: { failures: number; class: string };
  /** Another writer has undone `repairs` consecutive repairs of these paths. */
  conflict?: { paths: string[]; repairs: number; lastAt: number; rival?: string };
  /** We have sent a write to repair a health condition, and have not yet seen the resource healthy since. */
  repairing?: boolean;
  slot?: Slot;
  /** While the object waits for many dependencies: those that were not Ready when last read. */
  unready?: ObjectKey[];
  /** Objects that will run with this object's next step, and so get no message of their own when they are due. */
  followers?: { keys: ObjectKey[]; due: number };
  /**
   * Set after Azure refused a shared write. The object then shares writes only with siblings that have the same `part`,
   * which narrows down the faulty one. See reconcile/rules/split.ts.
   */
  part?: string;
  outbox?: Outbox;
  /**
   * Entries that may not have been copied to the activity list yet. Only `Lease` sets this and `formerAddress`; no rule
   * does.
   */
  unlisted?: { position: string; item: ActivityEntry }[];
  /** The resource's last public address, kept while Azure shows none so that a different one can be reported later. */
  formerAddress?: string;
}

/** The part of the progress that the object's status shows. */
interface Status {
  state: State;
  /** When the phase or reason last changed. */
  since: number;
  /** The generation and revision that `state` describes. */
  generation: number;
  revision: number;
  /** The last few generations that became Ready, or Gone, and the last revision that did. */
  readyGenerations: number[];
  readyRevision?: number;
  /** The last revision that a step saw. A new revision resets the back-off. */
  attempted?: number;
  lastStall?: string;
  exists?: boolean;
  /** Azure's read-only values. */
  azure?: JsonObject;
  drift?: Change[];
  /** The ids of members that no manifest declares. */
  undeclared?: string[];
  /**
   * While the object's own resource is missing: the id of an equivalent one, such as the same grant under another name.
   */
  heldBy?: string;
  warnings?: string[];
  /** `running` is an ARM action that returned 202, with the URL to poll for its result. */
  outputs?: { entries: string[]; at: number; running?: { action: string; url: string } };
}

/** What the next comparison with Azure starts from. */
interface Baseline {
  /** What we may have put in Azure, and so must clear when the manifest drops it. */
  applied?: JsonObject;
  /** The wanted body at the time of our last write. Kept until Azure matches the manifest. */
  sent?: JsonObject;
  /**
   * The digest of the wanted body when Azure last matched it. While the wanted body has this digest, any difference is
   * drift.
   */
  appliedDigest?: string;
  /**
   * By id, what we had applied to inline members that now have objects of their own. Each such object starts with this
   * as its `applied`.
   */
  handed?: Record<string, JsonObject>;
  /**
   * `notes` are differences that Azure itself causes, which are not repaired. `suspects` are the digests of differences
   * that have outlasted one write, and become notes if they outlast the next.
   */
  notes?: Note[];
  suspects?: string[];
  eventsSeen?: number;
  /**
   * Secret values that this resource was given, still sealed. They are kept for redaction: Azure may echo a value long
   * after the Secret has changed.
   */
  given?: { entry: string; sealed: string }[];
  wellKnown?: Record<string, string>;
}

/** A link in the table counts only while its object's row names it, so the row is always written first. */
interface Links {
  edges: Target[];
  /** Set while `edges` may name rows that are not written yet. */
  relink?: boolean;
  /**
   * What the resource uses, which therefore must not be deleted. A weak hold counts only when both objects are being
   * deleted.
   */
  holds: Target[];
  weakHolds?: Target[];
  dependsOn: string[];
  /** The locks that the object holds or waits for. */
  locks: string[];
  claimed?: boolean;
}

/** Whose the resource is. docs/architecture.md has the transitions. */
export type Ownership = { is: 'unknown' } | Owned;

export type Owned = Life &
  (
    | { is: 'known' }
    /**
     * The creating PUTs in `sent` got no answer, so only the resource's content can show whether one of them created
     * it. `correlationId` is the last one's.
     */
    | { is: 'creating'; sent: JsonObject[]; correlationId?: string }
    /** The resource was seen to be missing, so whatever is found under its id later is someone else's. */
    | { is: 'lost' }
  );

/** The one incarnation of the resource that we made or adopted. */
export interface Life {
  origin: 'created' | 'adopted';
  since: number;
  /**
   * Tells this incarnation from a recreated one; see `identityOf`. A child that has no identity is known by its
   * owner's.
   */
  identity?: string;
  ownerIdentity?: string;
  /** The inline members that we made, by lower-case id, and when. */
  members: Record<string, number>;
  /** The resource has been seen in working order, so it may hold data. */
  existed: boolean;
  /**
   * The last revision at which the resource was seen working. A `recreate` granted by that revision is then used up.
   */
  existedAt?: number;
  /**
   * A read showed a different resource under this id. Replicas may be stale, so no read before this time settles whose
   * it is.
   */
  recheckAt?: number;
  /**
   * The bodies sent before an update that is not known to have landed. After a stale 404, a new resource with no
   * identity counts as ours if it matches one of them.
   */
  formerBodies?: JsonObject[];
  /** The time until which a DELETE that got no answer may still take effect. */
  lateDeletionDeadline?: number;
}

export type WriteState =
  | { is: 'idle' }
  /**
   * Stored before the call, and kept until there is a clear answer. `failure` is an error that leaves the outcome
   * unknown.
   */
  | { is: 'sent'; operation: Operation; failure?: ArmFailure }
  /**
   * ARM accepted the write. With `peek`, the first poll reads the resource instead of the operation, which saves a call
   * if the write has finished.
   */
  | { is: 'polling'; operation: Operation; poll?: Poll; peek?: boolean }
  /** The write got no answer, and no operation is running. If the write is still needed, it counts as a failure. */
  | { is: 'unanswered'; failure: ArmFailure }
  /** The write succeeded, but no read has shown its result yet. */
  | { is: 'verifying'; written: Written };

export interface Poll {
  url: string;
  style: 'status' | 'location';
  failures: number;
}

export interface Call {
  method: Write['method'];
  via?: Write['via'];
  /** The resource, or a child of it that has its own endpoint. */
  id: string;
  purpose: 'create' | 'recreate' | 'update' | 'repair' | 'delete';
  /** The paths of the changes that the call makes. */
  paths: string[];
  /** The ETag from before the write, if the write changed it. A read that still shows this ETag is stale. */
  staleEtag?: string;
  eventsSeen: number;
}

export interface Operation extends Call {
  /** The status text for a write that is one stage of a replacement. */
  summary?: string;
  startedAt: number;
  revision: number;
  correlationId: string;
  changes: Change[];
  /**
   * For a shared write: the `part` that the object gets if the write fails. If absent, a failure is the object's own.
   */
  partIfRefused?: string;
  /** The write restores values that we had set before, so it counts towards `conflict`. */
  contested: boolean;
  /** Values that ARM's response showed it will store differently from how they were sent. */
  notes?: Note[];
  /** The previous `lateWriteDeadline`, which is restored once this write is known to have landed. */
  deadlineBefore?: number;
}

export interface Written extends Call {
  /** How many reads since the write have still shown the old state. */
  staleReads?: number;
  /** The failure count from before the write. It is restored if the resource turns out to have failed after all. */
  failuresBefore?: number;
  /** ARM's own record of the operation said that it succeeded. */
  attested?: boolean;
}

export interface Note {
  path: string;
  /** A digest of the wanted and the live value, so that the note lapses when either changes. */
  digest: string;
  /** Azure did not take the value, as opposed to spelling it otherwise or not showing it. */
  rejected?: boolean;
}

/** A turn to call ARM, handed out while a subscription is being paced. */
export interface Slot {
  at: number;
  epoch: number;
  kind: string;
}

/** What a step has to do to other rows. It is stored first, so that a crash cannot lose it. */
export interface Outbox {
  unlink?: Target[];
  unclaim?: string;
  unlock?: string[];
  /** The ConfigMap and Secret keys that the object no longer exports. */
  withdraw?: string[];
  /** Targets that the object no longer holds. Their deletion may be waiting for that. */
  released?: Target[];
  /** Targets whose dependants are to be enqueued: only those that wait (`wakeWaiting`), or all of them (`wakeAll`). */
  wakeWaiting?: Target[];
  wakeAll?: Target[];
  /** Objects to enqueue. `wake` cuts a back-off short, and `hint` does not. */
  wake?: ObjectKey[];
  hint?: ObjectKey[];
}
