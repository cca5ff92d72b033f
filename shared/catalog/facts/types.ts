import type { ArmId } from '../../model/arm-id.ts';
import type { Inquiry } from '../../model/inquiry.ts';
import type { Json, JsonObject, Path } from '../../model/json.ts';
import type { ReplacementFacts } from './replacement.ts';

/** The object that holds a field, as the manifest and Azure have it, and as it is about to be sent. */
export interface Siblings {
  wanted: JsonObject;
  live: JsonObject;
  merged: JsonObject;
}

/** Facts by dotted wire path. `*` is any key of a map, and a path runs through a list to each of its items. */
export type Fields = Record<string, FieldFacts>;

/** What the generated shapes cannot tell about one field. */
export interface FieldFacts {
  fields?: Fields;

  /** Azure's to set, whatever the SDK says. */
  readOnly?: boolean;
  /** The far end of a link that is written elsewhere. It is sent only if the manifest gives it. */
  backReference?: boolean;
  /** Azure's answer does not show what was sent, so it is compared with what was last applied. */
  writeOnly?: boolean;
  /** Write-only whenever Azure leaves it out of its answer, and compared as usual when it shows it. */
  mayBeOmitted?: boolean;
  /**
   * Plain text to ASO, but it holds a credential. It is compared and sent as usual, and never shown. A function tells
   * from the object around it. Plans and history hide it either way, since it may be marked as secret only later.
   */
  sensitive?: boolean | ((holder: JsonObject) => boolean);
  /** An instruction for the first write: never compared and never sent again. */
  createOnly?: boolean;
  /** Azure cannot change it in place. A function picks the changes that it cannot make. */
  fixed?: boolean | ((from: Json | undefined, to: Json | undefined, siblings: Siblings) => boolean);

  /** The one spelling that all equivalent texts share. */
  fold?: (text: string) => string;
  /** Overrules the comparison of two texts. */
  judge?: (texts: { wanted: string; applied?: string; live: string }, siblings: Siblings) => Verdict;
  /** What it means when Azure leaves the field out. With `fixed`, adding or dropping the field is refused too. */
  absent?: Json;
  /** The sibling that spells the same value as a list. */
  plural?: string;

  /** Dropped from the manifest, it keeps its live value: there is nothing to go back to. */
  kept?: boolean;
  /** What to send once it is dropped, where leaving it out would change nothing. */
  cleared?: Json;
  /** While this holds, the live value stands. */
  leftWhen?: (siblings: Siblings) => boolean;
  /** Siblings that must go when this field is set. */
  excludes?: string[];
  /** A value that Azure goes on showing, but refuses once it is past. It is then left out, and equals any other such. */
  isPast?: (text: string, now: number) => boolean;
  /** Azure refuses the field unless this holds for the object around it, even where it has shown the field there. */
  onlyWhen?: (merged: JsonObject) => boolean;
  /** Adjusts `merged` after all other facts, whether or not the object has changed. */
  finish?: (siblings: Siblings) => void;

  /** An object whose keys are the user's. Keys are case-sensitive unless it is `caseless`. */
  map?: 'exact' | 'caseless';
  /** One value: no part of it can belong to someone else. */
  whole?: boolean;
  /** A list whose order has a meaning. */
  ordered?: boolean;
  /** The fields that tell a list's items apart, if not `name` or `id`. */
  key?: string[];
  /** Others may add to this list of plain values. A function picks the additions that can stay beside ours. */
  shared?: boolean | ((theirs: Json, ours: Json[]) => boolean);
  /** Azure's ids for the items do not have the list's name in them, and lead nowhere. They go by that name instead. */
  hasOtherSegment?: boolean;
  /** Items are given inline at creation, and can afterwards change only as resources of their own. */
  endpoint?: ChildEndpoint;
}

export type Verdict = 'same' | 'different' | 'fixed';

export interface ChildEndpoint {
  /** The children's segment in an id. */
  segment: string;
  bodyOf(item: JsonObject): JsonObject;
  /** The parent cannot do without one such item: they are written first, and the last one is not deleted. */
  isEssential(item: JsonObject): boolean;
  /** The item cannot be written until the parent's own changes are made. */
  followsParent(item: JsonObject, liveParent: JsonObject): boolean;
  /** The item that import leaves inline, because the parent cannot be created without one. */
  keptInline(items: Json[]): Json | undefined;
  /** Its fixed fields can be changed by making it anew, if the manifest allows that. */
  replacement?: ReplacementFacts;
}

export interface Default {
  path: Path;
  value: Json;
}

/**
 * A path under the parent's id. It is read at the parent's API version unless it names one. What `isElsewhere` is
 * listed there and goes with the parent, but has its id beside the parent's.
 */
export type Collection = string | { path: string; apiVersion?: string; isElsewhere?: boolean };

/** Whether Azure refuses to have both resources at once. The other may be of any type. */
export type Conflict = (
  own: ArmId & { body: JsonObject },
  other: ArmId & { body: JsonObject; isSibling: boolean },
) => boolean;

/** Children that Azure deletes with their parent. */
export interface Contents {
  /** Lists under the parent's `properties`, where its shape does not show that their items are resources. */
  inline?: string[];
  listed?: Collection[] | ((parent: JsonObject) => Collection[]);
  madeByAzure?: (child: JsonObject, parent: JsonObject) => boolean;
}

/** A value that `operatorSpec.configMaps` or `operatorSpec.secrets` can name. */
export interface Export {
  /** The POST action whose answer holds it, as a path under the resource. Such a value is a secret. */
  action?: string;
  /** The id of another resource whose body holds it. */
  related?(live: JsonObject): string | undefined;
  /** `answer` is that of the action, or the body of the related resource. */
  read(live: JsonObject, answer: Json | undefined): string | undefined;
}

/** An order that no reference shows: a resource waits for others that refer to something it has to do with. */
export interface ImpliedOrder {
  /** The type of those that go first. */
  type: string;
  /** Narrows them by their bodies. */
  picks?: (body: JsonObject) => boolean;
  /** The ids that they refer to, given the body of the one that waits and the lower-case ids that it cites. */
  via: (body: JsonObject, cited: readonly string[]) => string[];
  /** What its references of this type cite counts as cited too. */
  through?: string;
  /** Azure needs them only to create the one that waits. Once that exists, only those of its own request go first. */
  isForCreation?: boolean;
  /** A property that they may copy from the status of such a resource, in place of a reference. */
  copied?: { from: string; property: string };
}

/** Sets fields that a PUT sets only at creation. Afterwards Azure refuses or ignores a change, and takes it by this call. */
export interface Setter {
  method: 'PUT' | 'POST';
  /** An action or a child endpoint, under the resource's id. `LIST/*` is that of each member, which `bodyOf` then gets. */
  path: string;
  /** Dotted wire paths of what the call sets. */
  fields: string[];
  /** The one of them that an update leaves out, since Azure refuses it whenever it is not the value in force. */
  leftOutOfUpdates?: string;
  /** The call's body, from the resource's. Undefined when that lacks what the call needs. */
  bodyOf(resource: JsonObject): JsonObject | undefined;
}

export interface KindFacts {
  fields?: Fields;
  /** Adjusts the whole body after all other facts. */
  finish?: FieldFacts['finish'];
  setters?: Setter[];
  /** Values for a new resource. Each applies only where the body has none. */
  defaults?: (body: JsonObject) => Default[];
  /** Settles values in a new resource's body that depend on what Azure has. */
  beforeCreate?: (id: ArmId, body: JsonObject) => Inquiry<JsonObject>;
  /** Azure takes only a UUID as its name, so one is derived unless the manifest gives it. */
  isNamedByUuid?: boolean;
  waitsFor?: ImpliedOrder[];
  /** It is a lock on the scope that it is in: Azure refuses deletions there, or all writes. */
  forbids?: (body: JsonObject) => 'deletions' | 'writes';
  /**
   * It holds nothing but what it says. A change to a fixed field replaces it, and another that it `conflictsWith` does
   * as well, if the two agree on the `terms` under `properties`.
   */
  grant?: { terms: string[] };
  /** Lists under `properties` that people add members to. Those that nothing declares are named, or removed. */
  openLists?: string[];
  /** Lists under `properties` that show what uses it. Azure refuses to remove it until all are empty. */
  usersIn?: string[];
  /** A type that Azure lets it cite before that exists. One that no object declares is not waited for. */
  mayCiteMissing?: string;
  /** By ASO's names for them. */
  exports?: Record<string, Export>;
  /** Fields that Azure usually fills in, but that someone chose in this live body. Import keeps them. */
  chosenFields?: (live: JsonObject) => string[];
  /** An extension kind that import takes along with the resource that it is on. */
  isImportedWithScope?: boolean;
  /** Azure runs one write at a time on the resource and its children together. */
  takesTurns?: boolean;
  /**
   * Several of them can be changed in one write of their parent, whose body lists them. That write is made at this API
   * version or a later one, since an earlier one would not show, and so would drop, some of what others have set.
   */
  writtenInParent?: { leastApiVersion: string };
  /** Other resources that a write holds. */
  alsoLocks?: (body: JsonObject) => (string | undefined)[];
  /** The same, where only Azure's answer names them. What those name in turn is held too. */
  locksShown?: (live: JsonObject) => (string | undefined)[];
  /** When its parent is being deleted too, Azure deletes it with the parent and it gets no DELETE of its own. */
  goesWithParent?: (id: ArmId) => boolean;
  /** It has no DELETE: it comes and goes with its parent, like a storage account's blob service. */
  isSetting?: boolean;
  /** Azure shows one whether or not anything was set, and its DELETE only takes back what was. */
  isOnlyReset?: boolean;
  /** It has no GET, so it is looked for in its parent's list. */
  isOnlyListed?: boolean;
  /** Query parameters that its DELETE needs. */
  deleteOptions?: (live: JsonObject) => Record<string, string>;
  /** Resources outside it that Azure deletes with it, and the change to its manifest that spares them. */
  takesAlong?: { ids: (live: JsonObject) => string[]; unless: string };
  /** What to take for its `provisioningState`, where Azure shows that elsewhere or in other words. */
  stateOf?: (live: JsonObject) => string | undefined;
  /** The field that changes when it is deleted and created again, if not `resourceGuid`. */
  identity?: Path;
  /** The status with which Azure answers a PUT that creates it, and no other PUT. */
  createdStatus?: 201 | 202;
  /** Its answer to a write may give another time of creation than reads do. */
  isIdentifiedByReads?: boolean;
  /** Its provider counts writes for each resource, so a 429 need not slow any other. */
  throttledAlone?: boolean;
  contents?: Contents;
  /**
   * The list that shows all that a GET of it shows: that of its `own` type, or its `parent`'s, where it is inline.
   * Without this fact no list is trusted, and it is read by itself each hour.
   */
  wholeInList?: 'own' | 'parent';
  /** Deleting it loses what no manifest can bring back. The default is its provider's, and true for an unknown type. */
  holdsData?: boolean;
  /** The name of a group that Azure deletes with it, and the types there that it needs in order to run. */
  managedGroup?: { name: Path; ownTypes: RegExp };
  /** Azure answers with it under another scope than the one that was asked for. */
  isKnownByName?: boolean;
  /** Its name is unique in all of Azure. */
  hasGlobalName?: boolean;
  /** It takes the public addresses that it cites for itself. */
  attachesAddresses?: boolean;
  /** Only one resource that `attachesAddresses` can have it at a time. */
  isPublicAddress?: boolean;
  /** The read-only value that holds an address which Azure picks, and which is another when the resource is made anew. */
  addressIn?: string;
  conflictsWith?: Conflict;
}

/** Facts by ARM type. */
export type Kinds = Record<string, KindFacts>;

/** A token bucket. */
export interface RateLimit {
  size: number;
  perSecond: number;
}

export interface ProviderFacts {
  /** Its own limits, beside ARM's. Deletes count as writes. */
  rateLimits?: Record<'read' | 'write', RateLimit>;
  /** The default for its known types. */
  holdsData?: boolean;
}

/** Quirks that a family brings to resources of any type, including types that the catalog lacks. */
export interface AnyTypeFacts {
  /** The service that made this resource, if no person did. Import leaves such a resource out. */
  makerOf?: (id: string, live: JsonObject) => string | undefined;
  /** What import writes for a field of this name, at any depth. Undefined leaves the field out. */
  imported?: Record<string, (value: Json, siblings: JsonObject) => Json | undefined>;
  /** The tags that a service sets. Import leaves them out. */
  serviceTags?: RegExp;
  /** Fields that the status shows although a manifest can set them, because Azure often chooses their value. */
  statusFields?: string[];
  /** Fields that hold the user's own text. An ARM id in one is not a reference. */
  freeText?: string[];
  /** Values that ASO takes and Plumbline refuses. */
  unsupported?: { path: Path; value: string; fix: string }[];
}

/** All quirks of a group of related kinds. General code reads them, and names no kind itself. */
export interface Family {
  kinds: Kinds;
  /** By namespace, such as `Microsoft.Network`. */
  providers?: Record<string, ProviderFacts>;
  anyType?: AnyTypeFacts;
}
