struct Arguments {
    out_offset: u32,
    n: u32,
}

@group(0) @binding(0) var<uniform> args: Arguments;

@group(0) @binding(1) var<storage, read_write> out: array<u32>;

fn first_square_over(bound: u32) -> u32 {
    var i = 0u;
    loop {
        if i * i > bound {
            return i;
        }
        i++;
    }
    return 0u;
}

fn classify(x: u32) -> u32 {
    switch x {
        case 0u, 1u: {
            return 10u;
        }
        case 2u, default: {
            if x == 2u {
                return 20u;
            } else if x == 3u {
                return 30u;
            } else {
                return 40u;
            }
        }
    }
}

fn first_of_unrolled(x: u32) -> u32 {
    {
        let product = x * 1u;
        return product;
    }
}

@compute @workgroup_size(1, 1, 1)
fn main() {
    var total = 0u;
    for (var i = 0u; i < args.n; i++) {
        var fresh = 0u;
        fresh += i;
        total += fresh;
    }
    out[args.out_offset] = total;
    var position = 0u;
    loop {
        let stride = position + 1u;
        if stride == 2u {
            continue;
        }
        out[args.out_offset + 1u] += stride;
        continuing {
            position += stride;
            break if position > args.n;
        }
    }
    while position > 2u {
        position /= 2u;
    }
    out[args.out_offset + 2u] = position;
    out[args.out_offset + 3u] = first_square_over(args.n);
    out[args.out_offset + 4u] = classify(args.n - 4u) + classify(args.n - 3u) + classify(args.n - 2u) + classify(args.n);
    out[args.out_offset + 5u] = first_of_unrolled(args.n);
    let pair = vec2u(args.n, 2u * args.n);
    {
        let next = 1u;
        if next < 2u {
            out[args.out_offset + 6u] += pair[next];
        }
    }
    {
        var next = 2u;
        if next < 2u {
            out[args.out_offset + 6u] += pair[next];
        }
    }
}
