// Expressions that have to be split into statements.
var<uniform> n: u32;
var<storage, read_write> out: array<u32>;

struct Pair { low: u32, high: array<u32, 2> }

const PRIMES = array(2u, 3u, 5u, 7u, 11u, 13u);

var<private> calls: u32;
var<private> tallies: array<u32, 2>;

fn count() -> u32 {
    calls++;
    return calls;
}

fn double(p: ptr<function, u32>) { *p *= 2u; }

fn bump(p: ptr<private, u32>) -> u32 {
    *p += 3u;
    return *p;
}

fn powers(x: u32) -> array<u32, 3> { return array(x, x * x, x * x * x); }

fn pick(values: array<u32, 3>, i: u32) -> u32 { return values[i]; }

@compute @workgroup_size(1)
fn main() {
    if n > 9u && count() > 0u { out[0] = 99u; }
    out[1] = calls + u32(n > 1u || count() > 0u) + 10u * u32(n > 9u || count() == 1u);
    while calls < n && count() < 9u { out[2]++; }
    calls += count();
    out[3] = calls;

    var pair = Pair(1u, array(2u, 3u));
    double(&pair.high[n - 4u]);
    out[4] = pair.high[0] + pair.high[1];
    out[5] = bump(&tallies[1]) + tallies[1];

    let squares = array(n, n * n);
    out[6] = PRIMES[n] + squares[n - 4u];
    out[7] = powers(n)[n - 3u] + pick(powers(2u), n - 4u);
}
