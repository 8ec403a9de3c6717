import { hash, timingSafeEqual } from 'node:crypto';

/** A key that guesses are compared with in constant time. */
export class Secret {
  readonly #digest: Buffer;

  constructor(key: string) {
    this.#digest = digest(key);
  }

  matches(guess: string): boolean {
    return timingSafeEqual(digest(guess), this.#digest);
  }
}

/** Digests are equally long, so comparing them does not reveal the key's length. */
function digest(key: string): Buffer {
  return hash('sha256', key, 'buffer');
}
