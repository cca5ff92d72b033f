/** A request's commit, as stored in the head row of each of its namespaces. */
export interface Commit {
  id: string;
  attempt: string;
  /** The revision that the request's objects get: above that of every earlier request in its namespaces. */
  number: number;
  /** The first namespace's head decides whether the request is accepted. */
  namespaces: string[];
  /**
   * The first head's number when the request was checked. Absent for a format 1 commit, which is on the installation's
   * row.
   */
  base?: number;
}
