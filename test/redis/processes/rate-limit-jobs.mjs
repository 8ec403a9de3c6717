export async function countAllowed(service, { request, count }) {
  const results = await Promise.all(
    Array.from({ length: count }, () => service('RateLimitService').consume(request)),
  );
  return results.filter(({ allowed }) => allowed).length;
}
