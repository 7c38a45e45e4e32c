struct Arguments {
    x_offset: u32,
    y_offset: u32,
    words_offset: u32,
}

@group(0) @binding(0) var<uniform> args: Arguments;

@group(0) @binding(1) var<storage, read> x: array<vec2u>;
@group(0) @binding(2) var<storage, read_write> y: array<vec2u>;
@group(0) @binding(3) var<storage, read_write> words: array<vec2u>;

var<workgroup> tile: array<vec2u, 4>;

fn f16_unpack4(words_: vec2u) -> vec4f {
    return vec4f(unpack2x16float(words_.x), unpack2x16float(words_.y));
}

fn f16_bits(x_: f32) -> u32 {
    let bits = bitcast<u32>(x_);
    let magnitude = bits & 0x7fffffffu;
    let bounded = clamp(magnitude, 0x33000000u, 0x47800000u);
    let exponent = min(bounded >> 23u, 113u);
    let dropped = 126u - exponent;
    let exact = bounded - ((exponent - 1u) << 23u);
    let under_half = (1u << (dropped - 1u)) - 1u;
    let odd = (exact >> dropped) & 1u;
    let rounded = (exact + under_half + odd) >> dropped;
    let is_nan = magnitude > 0x7f800000u;
    return select(rounded, 32256u, is_nan) | ((bits >> 16u) & 0x8000u);
}

fn f16_pack2(v: vec2f) -> u32 {
    return f16_bits(v.x) | (f16_bits(v.y) << 16u);
}

fn f16_pack4(v: vec4f) -> vec2u {
    return vec2u(f16_pack2(v.xy), f16_pack2(v.zw));
}

fn f16_widen2(word: u32) -> vec2f {
    return vec2f(unpack2x16float(word).x, unpack2x16float(word >> 16u).x);
}

fn f16_widen4(words_: vec2u) -> vec4f {
    return vec4f(f16_widen2(words_.x), f16_widen2(words_.y));
}

fn f16_round(x_: f32) -> f32 {
    return unpack2x16float(f16_bits(x_)).x;
}

fn f16_insert(word: u32, component: u32, x_: f32) -> u32 {
    let shift = (component & 1u) * 16u;
    return (word & ~(65535u << shift)) | (f16_bits(x_) << shift);
}

@compute @workgroup_size(4, 1, 1)
fn main(@builtin(local_invocation_index) lane: u32) {
    let loaded = x[args.x_offset + lane];
    tile[3u - lane] = loaded;
    workgroupBarrier();
    words[args.words_offset + lane] = tile[lane];
    y[args.y_offset + lane] = f16_pack4(f16_unpack4(x[args.x_offset + lane]) * 0.5f);
    {
        let component = f16_widen4(y[args.y_offset + lane])[lane] + f16_round(f16_widen2(tile[lane].y).x * 2.0f);
        y[args.y_offset + lane][lane / 2u] = f16_insert(y[args.y_offset + lane][lane / 2u], lane, component);
    }
}
