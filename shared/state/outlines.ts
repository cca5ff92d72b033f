// A cache of what the overview needs from every object in a namespace. Rows are large and seldom change, so an instance
// lists only their ETags, and reads only the rows whose ETag has changed.
import { mapAll, type ObjectKey, type Store, type Stored } from '../model/index.ts';
import { decode, type StoredObject } from './format-1.ts';
import { isGone, type ObjectRow } from './object.ts';
import { isKnownFormat } from './rows.ts';

/** Rows are read a page at a time, so that an instance never holds a whole namespace of them. */
const PAGE = 500;
/** With more changed rows than this in a page, one list costs less than a read of each. */
const FEW = 16;

export interface Outlines<Outline> {
  /** Without tombstones. */
  objects: Map<ObjectKey, Outline>;
  /** How many rows are of a newer format. */
  unreadable: number;
}

interface Remembered<Outline> {
  etag: string;
  outline: Outline | 'gone' | 'unreadable';
}

/**
 * Each result is as fresh as a full list of the rows would be. Outlines are cached by ETag, so `outlineOf` must return
 * something small that depends only on the row.
 */
export function outlineReader<Outline extends object>(
  store: Store,
  outlineOf: (row: ObjectRow) => Promise<Outline>,
): (namespace: string) => Promise<Outlines<Outline>> {
  const memory = new Map<string, Map<string, Remembered<Outline>>>();
  const remember = async ({ etag, value }: Stored<StoredObject>): Promise<Remembered<Outline>> => {
    if (!isKnownFormat(value)) return { etag, outline: 'unreadable' };
    const row = decode(value);
    return { etag, outline: isGone(row) ? 'gone' : await outlineOf(row) };
  };

  return async (partition) => {
    const versions = await store.list('objects', partition, { select: 'etags' });
    const before = memory.get(partition);
    const current = new Map<string, Remembered<Outline>>();
    for (let at = 0; at < versions.length; at += PAGE) {
      const changed: string[] = [];
      for (const { key, etag } of versions.slice(at, at + PAGE)) {
        const known = before?.get(key);
        if (known?.etag === etag) current.set(key, known);
        else changed.push(key);
      }
      const range = { after: versions[at - 1]?.key, before: versions[at + PAGE]?.key };
      const rows =
        changed.length > FEW
          ? await store.list<StoredObject>('objects', partition, range)
          : await mapAll(changed, (key) => store.get<StoredObject>({ table: 'objects', partition, key }));
      await mapAll(rows, async (row) => {
        if (row && current.get(row.key)?.etag !== row.etag) current.set(row.key, await remember(row));
      });
    }
    memory.set(partition, current);

    const outlines: Outlines<Outline> = { objects: new Map(), unreadable: 0 };
    for (const [key, { outline }] of current) {
      if (outline === 'unreadable') outlines.unreadable++;
      else if (outline !== 'gone') outlines.objects.set(`${partition}/${key}`, outline);
    }
    return outlines;
  };
}
