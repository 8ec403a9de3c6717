import { v4 as randomUuid, validate as isUuid } from 'uuid';

const STORAGE_KEY = 'visitor-id';

// `crypto.randomUUID` is missing over plain http, as when a phone opens your laptop's address.
function visitorId(): string {
  try {
    const kept = localStorage.getItem(STORAGE_KEY);
    const id = kept && isUuid(kept) ? kept : randomUuid();
    localStorage.setItem(STORAGE_KEY, id);
    return id;
  } catch {
    // Storage is blocked, so the history lasts until the page is reloaded.
    return randomUuid();
  }
}

/** For the personal routes. Public reads go without it. */
export const visitorHeaders = { 'X-Visitor-Id': visitorId() };
