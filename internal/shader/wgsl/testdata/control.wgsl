// Loops and branches, including the forms that wgpu 0.19 gets wrong.
var<uniform> n: u32;
var<storage, read_write> out: array<u32>;

fn first_square_over(bound: u32) -> u32 {
    var i = 0u;
    loop {
        if i * i > bound { return i; }
        i++;
    }
}

fn classify(x: u32) -> u32 {
    switch x {
        case 0u, 1u: { return 10u; }
        case 2u, default: {
            if x == 2u { return 20u; } else if x == 3u { return 30u; } else { return 40u; }
        }
    }
}

fn first_of_unrolled(x: u32) -> u32 {
    @unroll for (var i = 1u; i < 3u; i++) {
        let product = x * i;
        return product;
    }
    return 0u;
}

@compute @workgroup_size(1)
fn main() {
    var total = 0u;
    for (var i = 0u; i < n; i++) {
        var fresh: u32;
        fresh += i;
        total += fresh;
    }
    out[0] = total;

    var position = 0u;
    loop {
        let stride = position + 1u;
        if stride == 2u { continue; }
        out[1] += stride;
        continuing {
            position += stride;
            break if position > n;
        }
    }

    while position > 2u { position /= 2u; }
    out[2] = position;
    out[3] = first_square_over(n);
    out[4] = classify(n - 4u) + classify(n - 3u) + classify(n - 2u) + classify(n);
    out[5] = first_of_unrolled(n);

    let pair = vec2(n, 2u * n);
    @unroll for (var i = 0u; i < 2u; i++) {
        let next = i + 1u;
        if next < 2u { out[6] += pair[next]; }
    }
}
