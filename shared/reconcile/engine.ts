import { LRUCache } from 'lru-cache';
import { createGateways, type Gateways } from '../arm/gateway.ts';
import type { Ports, Stored } from '../model/index.ts';
import type { ObjectRow } from '../state/index.ts';
import type { ResourceSummary } from './rules/draft.ts';

/** The state of one app instance. Its caches only save calls: the table is the source of truth. */
export interface Engine {
  ports: Ports;
  gateways: Gateways;
  /**
   * Recent reads by actor and lower-case id, cached because many objects tend to ask about the same resource at once.
   */
  summaries: LRUCache<string, { at: number; summary: Promise<ResourceSummary> }>;
  /** Correlation ids of this instance's writes, so that their events can be dropped without reading the table. */
  ownWrites: LRUCache<string, true>;
  /**
   * Rows that this instance has enqueued, as it last wrote them. If a row is unchanged, its next step needs no read.
   */
  cachedRows: LRUCache<string, Stored<ObjectRow>>;
}

export function createEngine(ports: Ports): Engine {
  const cache = <T extends object | true>(max: number): LRUCache<string, T> => new LRUCache({ max });
  return {
    ports,
    gateways: createGateways(ports),
    summaries: cache(1000),
    ownWrites: cache(5000),
    cachedRows: cache(256),
  };
}
