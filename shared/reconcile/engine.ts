import { LRUCache } from 'lru-cache';
import type { Ports, Stored } from '../model/ports.ts';
import type { Lease } from './lease.ts';
import { Pacer } from './pacer.ts';
import type { Sightings } from './sightings.ts';
import type { ObjectRow, Target } from './table/row.ts';

/** One instance of the app. What it remembers only saves calls: the table is the truth. */
export interface Engine {
  ports: Ports;
  pacer: Pacer;
  sightings: Sightings;
  /** Correlation ids of writes that this instance made, whose events need no look at the table. */
  ownWrites: LRUCache<string, true>;
  /** Rows that this instance has sent a message for, as it left them. If one is unchanged, its next step needs no read. */
  released: LRUCache<string, Stored<ObjectRow>>;
}

/** One look at one object. */
export interface Step extends Engine {
  lease: Lease;
  /** What the object cites now, once the step knows. Other edges go, unless they hold something. */
  cited?: Target[];
}

export function createEngine(ports: Ports): Engine {
  return {
    ports,
    pacer: new Pacer(ports),
    sightings: new LRUCache({ max: 1000 }),
    ownWrites: new LRUCache({ max: 5000 }),
    released: new LRUCache({ max: 256 }),
  };
}
