// A seeded generator (Park and Miller's), so that each example is the same on every visit.
// The function that it returns gives an integer from 0 to count - 1.
export function seededRandint(seed) {
  return (count) => (seed = (seed * 48271) % 2147483647) % count;
}
