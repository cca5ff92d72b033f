import { digestOf, parseKey } from '../model/index.ts';
import { isId, type Target } from './object.ts';

const MAX_PATH_LENGTH = 280;
const GROUP_PART = /^(\/subscriptions\/[^/]+(\/resourcegroups\/[^/]+)?)?/;

export interface Place {
  partition: string;
  /**
   * Ends in a slash, so that a prefix query finds the target and what is inside it, and no sibling with a longer name.
   */
  path: string;
}

/**
 * Links are partitioned by resource group: one range then finds everything under an id, and a request's links
 * go in few transactions. ARM allows a subscription far fewer writes than a partition can take.
 */
export function placeOf(target: Target): Place {
  if (!isId(target)) {
    const { namespace } = parseKey(target);
    return { partition: `namespace:${namespace}`, path: `${target.slice(namespace.length)}/` };
  }
  const id = target.toLowerCase();
  const group = GROUP_PART.exec(id)?.[0] ?? '';
  const path = encodeURI(id.slice(group.length));
  return {
    partition: `group:${digestOf(group)}`,
    path: path.length > MAX_PATH_LENGTH ? `${path.slice(0, MAX_PATH_LENGTH)}${digestOf(path)}/` : `${path}/`,
  };
}
