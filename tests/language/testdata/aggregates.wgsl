import package::lib::results::{begin, put};

struct Span { first: i32, last: i32 }
struct Record { valid: bool, span: Span, corners: array<vec3i, 2> }

const PRIMES = array(2, 3, 5, 7);
const SPANS = array(Span(1, 2), Span(3, 4));

var<private> total = 5;
var<private> history: array<Span, 2>;

fn record(n: i32) -> Record {
    return Record(n % 2 == 1, Span(n, 2 * n), array(vec3i(n, n + 1, n + 2), vec3i(vec2i(-n), 9)));
}

fn swap(a: ptr<function, i32>, b: ptr<function, i32>) {
    let held = *a;
    *a = *b;
    *b = held;
}

fn reverse(span: ptr<function, Span>) {
    var first = (*span).first;
    swap(&first, &(*span).last);
    (*span).first = first;
}

fn fill(values: ptr<function, array<i32, 4>>, start: i32) {
    for (var i = 0; i < 4; i++) { (*values)[i] = start + i; }
}

fn add_to(sum: ptr<private, i32>, n: i32) { *sum += n; }

@compute @workgroup_size(32)
fn main(@builtin(local_invocation_index) thread: u32) {
    let n = i32(thread);
    begin(thread);

    // Values, indexed at run time.
    put(PRIMES[n % 4] + 10 * PRIMES[(n + 1) % 4]);
    put(SPANS[n % 2].last);
    put(record(n).corners[n % 2][n % 3]);

    // Assignment copies.
    var original = record(n);
    var copy = original;
    copy.span.last = -1;
    copy.corners[0].y *= 2;
    copy.corners[0][n % 3] += 100;
    put(original.span.last + i32(copy.valid));
    put(dot(copy.corners[0], vec3i(1, 10, 100)));
    put(dot(original.corners[0].zxxy, vec4i(1, 10, 100, 1000)));

    // Everything starts as zero.
    var empty: Record;
    var large: array<i32, 300>;
    large[n] = 1;
    put(i32(empty.valid) + empty.corners[n % 2].z + Record().span.first + large[n + 1] + history[n % 2].last);

    // Pointers, to variables and into them.
    var values: array<i32, 4>;
    fill(&values, n);
    swap(&values[n % 4], &original.span.first);
    reverse(&original.span);
    put(values[n % 4] + 100 * original.span.last + 10000 * original.span.first);
    add_to(&total, n);
    add_to(&history[n % 2].first, total);
    put(history[0].first - history[1].first);

    var x = n;
    x += 9;
    x *= 6;
    x -= 2;
    x /= 2;
    x %= 50;
    x <<= 3u;
    x >>= 1u;
    x |= 3;
    x &= 0xfd;
    x ^= 0x11;
    x--;
    put(x);
}
