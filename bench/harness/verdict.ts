export function verdict(isMet: boolean): string {
  return isMet ? 'met' : 'MISSED';
}
