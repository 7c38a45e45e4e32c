struct Pair {
    low: u32,
    high: array<u32, 2>,
}

struct Arguments {
    out_offset: u32,
    n: u32,
}

@group(0) @binding(0) var<uniform> args: Arguments;

@group(0) @binding(1) var<storage, read_write> out: array<u32>;

var<private> calls: u32;
var<private> tallies: array<u32, 2>;
var<private> part: u32;

var<private> table: array<u32, 6> = array<u32, 6>(2u, 3u, 5u, 7u, 11u, 13u);

fn count() -> u32 {
    calls++;
    return calls;
}

fn double(p: ptr<function, u32>) {
    *p *= 2u;
}

fn bump(p: ptr<private, u32>) -> u32 {
    *p += 3u;
    return *p;
}

fn powers(x: u32) -> array<u32, 3> {
    return array<u32, 3>(x, x * x, x * x * x);
}

fn pick(values_value: array<u32, 3>, i: u32) -> u32 {
    var values = values_value;
    return values[i];
}

@compute @workgroup_size(1, 1, 1)
fn main() {
    var holds = args.n > 9u;
    if holds {
        holds = count() > 0u;
    }
    if holds {
        out[args.out_offset] = 99u;
    }
    let operand = calls;
    var holds_2 = args.n > 1u;
    if !holds_2 {
        holds_2 = count() > 0u;
    }
    let operand_2 = holds_2;
    let operand_3 = u32(operand_2);
    let operand_4 = operand + operand_3;
    var holds_3 = args.n > 9u;
    if !holds_3 {
        holds_3 = count() == 1u;
    }
    let operand_5 = holds_3;
    let operand_6 = u32(operand_5);
    let operand_7 = 10u * operand_6;
    out[args.out_offset + 1u] = operand_4 + operand_7;
    loop {
        var holds_4 = calls < args.n;
        if holds_4 {
            holds_4 = count() < 9u;
        }
        let operand_8 = holds_4;
        if !operand_8 {
            break;
        }
        out[args.out_offset + 2u]++;
    }
    calls = calls + count();
    out[args.out_offset + 3u] = calls;
    var pair = Pair(1u, array<u32, 2>(2u, 3u));
    let operand_8 = args.n - 4u;
    var part_2 = pair.high[operand_8];
    double(&part_2);
    pair.high[operand_8] = part_2;
    out[args.out_offset + 4u] = pair.high[0] + pair.high[1];
    part = tallies[1];
    let result = bump(&part);
    tallies[1] = part;
    let operand_9 = tallies[1];
    out[args.out_offset + 5u] = result + operand_9;
    var squares = array<u32, 2>(args.n, args.n * args.n);
    out[args.out_offset + 6u] = table[args.n] + squares[args.n - 4u];
    var operand_10 = powers(args.n);
    let operand_11 = args.n - 3u;
    let operand_12 = operand_10[operand_11];
    let operand_13 = pick(powers(2u), args.n - 4u);
    out[args.out_offset + 7u] = operand_12 + operand_13;
}
