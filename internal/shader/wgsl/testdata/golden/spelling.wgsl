struct Arguments {
    out_offset: u32,
    size_x: u32,
    size_y: u32,
    scale: f32,
    shift: i32,
}

@group(0) @binding(0) var<uniform> args_2: Arguments;

@group(0) @binding(1) var<storage, read_write> out: array<u32>;

var<private> lowest: f32 = -3.4028234663852886e+38f;

fn divide_u32(a: u32, b: u32) -> u32 {
    let divisor = select(b, u32(1u), b == u32(0u));
    return a / divisor;
}

fn extractBits_u32(word: u32, offset: u32, count: u32) -> u32 {
    let start = min(offset, 32u);
    return extractBits(word, start, min(count, 32u - start));
}

fn insertBits_u32(word: u32, field: u32, offset: u32, count: u32) -> u32 {
    let start = min(offset, 32u);
    return insertBits(word, field, start, min(count, 32u - start));
}

fn args(step_1: u32) -> u32 {
    return step_1 + 1u;
}

@compute @workgroup_size(1, 1, 1)
fn main(
    @builtin(local_invocation_index) lane: u32,
    @builtin(workgroup_id) group: vec3u,
) {
    let a = args_2.size_x;
    let b = vec2u(args_2.size_x, args_2.size_y)[lane + 1u];
    {
        let a_2 = a + 1u;
        out[args_2.out_offset + group.x] = args(a_2);
    }
    out[args_2.out_offset + 1u] = divide_u32((a + b) * (b - (a - 1u)), divide_u32(b, a));
    out[args_2.out_offset + 2u] = ((a << 4u) | (b & 0xffu)) ^ (a >> 1u);
    out[args_2.out_offset + 3u] = select(0u, 1u, all(vec2<bool>((a < b), b > a))) + u32(a < (b >> 1u) || (a == 3u && !(b < a)));
    out[args_2.out_offset + u32(args_2.shift + 6i)] = bitcast<u32>(-(-args_2.shift) - i32(-2147483648));
    out[args_2.out_offset + 5u] = bitcast<u32>(min(lowest, 1e-45f));
    out[args_2.out_offset + 6u] = u32(dot(vec2f(vec2u(args_2.size_x, args_2.size_y)) * args_2.scale, 2.0f - vec2f(1.5f, -1000.0f) * args_2.scale));
    out[args_2.out_offset + 7u] = extractBits_u32(~a, 4u * b, 16u) + extractBits(b, 1u, 2u) + insertBits_u32(0u, a, 4u * b + 3u, 8u);
}
