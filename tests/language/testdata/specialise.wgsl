import package::lib::results;
@if(SQUARE) import package::lib::square as rule;
@else import package::lib::double as rule;

override SQUARE: bool;
override OFFSET: i32;
override TERMS: u32;
override SCALE: f32 = 1.5;

struct Terms {
    values: array<i32, TERMS>,
    @if(SQUARE) extra: i32,
}

fn helper(n: i32) -> i32 { return n + OFFSET; }

@compute @workgroup_size(32)
fn main(@builtin(local_invocation_index) thread: u32) {
    let n = i32(thread);
    results::begin(thread);
    results::put(rule::apply(n));
    results::put(helper(n));
    results::put(i32(f32(n) * SCALE));

    var terms: Terms;
    @unroll for (var i = 0u; i < TERMS; i++) {
        const weight = 1 << i;
        @unroll for (var j = 0u; j <= i; j += 2u) { terms.values[i] += n * weight; }
    }
    var sum = 0;
    @unroll for (var i = 0u; i < TERMS; i++) {
        @if(i % 2 == 0) { sum += terms.values[i]; }
        @else { sum -= terms.values[i]; }
    }
    @if(SQUARE) {
        terms.extra = 1000;
        sum += terms.extra;
    }
    results::put(sum);
}
