/** An item as its source now has it. */
export interface TypeaheadItem {
  id: string;
  /** Grows with every change of the item, its removal included. */
  version: number;
  /** Null removes the item, and its weight with it. */
  text: string | null;
}

export interface TypeaheadWeight {
  id: string;
  /** Zero or more; the highest comes first. An item starts at zero. */
  weight: number;
}

export interface TypeaheadMatches {
  /** The best matches, best first. */
  ids: string[];
  /** False when a query of several words gave up before it had enough. Matches may follow those in `ids`. */
  complete: boolean;
}
