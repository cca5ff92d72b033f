import { gunzipSync, gzipSync } from 'node:zlib';
import type { BatchWrite, Condition } from '../model/ports.ts';
import { checkKey } from './table-keys.ts';

/** A string property holds 64 KiB of UTF-16. Longer JSON is compressed into binary properties. */
const MAX_TEXT_LENGTH = 32_000;
const PART_BYTES = 64_000;
/** In base64 and with the longest keys, twelve parts stay within an entity's 1 MiB. */
const MAX_PARTS = 12;

const MAX_TRANSACTION_WRITES = 100;
const MAX_TRANSACTION_BYTES = 4 * 1024 * 1024;
/** What surrounds a row in a transaction: headers, and its keys in both the URL and the body. */
const ENVELOPE_BYTES = 10_000;

/** A value as an entity's properties: `json`, or `gzip0`, `gzip1`, … */
export type Properties = Record<string, string | Uint8Array>;

export interface RowWrite {
  key: string;
  properties: Properties;
  condition: Condition;
}

export function toProperties(value: unknown): Properties {
  const json = JSON.stringify(value ?? null);
  if (json.length <= MAX_TEXT_LENGTH) return { json };

  const packed = gzipSync(json, { level: 1 });
  if (packed.length > MAX_PARTS * PART_BYTES) {
    throw new RangeError(`A row of ${packed.length} compressed bytes does not fit in a table entity.`);
  }
  const properties: Properties = {};
  for (let part = 0; part * PART_BYTES < packed.length; part++) {
    properties[`gzip${part}`] = packed.subarray(part * PART_BYTES, (part + 1) * PART_BYTES);
  }
  return properties;
}

export function fromProperties(properties: Record<string, unknown>): unknown {
  if (typeof properties.json === 'string') return JSON.parse(properties.json);
  const parts: Uint8Array[] = [];
  while (`gzip${parts.length}` in properties) parts.push(properties[`gzip${parts.length}`] as Uint8Array);
  return JSON.parse(gunzipSync(Buffer.concat(parts)).toString());
}

export function toRowWrite({ key, value, condition }: BatchWrite): RowWrite {
  checkKey(key);
  return { key, properties: toProperties(value), condition };
}

/** Groups writes, in order, within the service's limits. A transaction may name a key only once. */
export function toTransactions<Write extends RowWrite>(writes: readonly Write[]): Write[][] {
  const transactions: Write[][] = [];
  let current: Write[] = [];
  let bytes = 0;
  for (const write of writes) {
    const size = ENVELOPE_BYTES + wireBytes(write.properties);
    const isFull = current.length === MAX_TRANSACTION_WRITES || bytes + size > MAX_TRANSACTION_BYTES;
    if (isFull || current.some(({ key }) => key === write.key)) {
      transactions.push(current);
      current = [];
      bytes = 0;
    }
    current.push(write);
    bytes += size;
  }
  return current.length > 0 ? [...transactions, current] : transactions;
}

/** Text travels as a JSON string, and binary in base64. */
function wireBytes(properties: Properties): number {
  return Object.values(properties)
    .map((part) => (typeof part === 'string' ? Buffer.byteLength(JSON.stringify(part)) : (part.length * 4) / 3))
    .reduce((sum, bytes) => sum + bytes, 0);
}
