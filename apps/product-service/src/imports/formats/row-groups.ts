import { fingerprint } from './identities.js';
import type { Layout } from './layout.js';
import type { Place, Row } from './row.js';

/** Links rows to their product's head row, wherever in the file they are. It keeps only places. */
export class RowGroups {
  private readonly headOffsets = new Map<bigint, number>();
  private readonly sharedNames = new Set<bigint>();
  /** For each name, its rows' offsets and lines in turn: far smaller than an object for each. */
  private readonly members = new Map<bigint, number[]>();

  constructor(private readonly layout: Layout) {}

  /** Notes a row, and says whether it starts a product. */
  observe(row: Row): boolean {
    const names = this.namesOf(row);
    for (const name of names) {
      if (!this.headOffsets.has(name)) this.headOffsets.set(name, row.offset);
      else if (!this.layout.owner(row)) this.sharedNames.add(name);
    }
    const owner = this.ownerOf(row);
    if (owner === undefined) return !this.layout.orphanReason(row);
    if (this.headOffsets.get(owner) === row.offset) return true;
    const places = this.members.get(owner);
    if (places) places.push(row.offset, row.line);
    else this.members.set(owner, [row.offset, row.line]);
    return false;
  }

  /** Whether another row's product takes this one in. */
  isMember(row: Row): boolean {
    const owner = this.ownerOf(row);
    if (owner === undefined || this.sharedNames.has(owner)) return false;
    return (this.headOffsets.get(owner) ?? row.offset) !== row.offset;
  }

  /** The places of the other rows of the product that `head` starts. */
  *membersOf(head: Row): Generator<Place> {
    for (const name of this.namesOf(head)) {
      const places = this.sharedNames.has(name) ? [] : (this.members.get(name) ?? []);
      for (let at = 0; at < places.length; at += 2) {
        yield { offset: places[at]!, line: places[at + 1]! };
      }
    }
  }

  private namesOf(row: Row): bigint[] {
    return [...new Set(this.layout.names(row))].map((name) => fingerprint('name', name));
  }

  private ownerOf(row: Row): bigint | undefined {
    const owner = this.layout.owner(row);
    return owner ? fingerprint('name', owner) : undefined;
  }
}
