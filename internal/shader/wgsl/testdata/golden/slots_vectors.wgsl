struct Arguments {
    scales_offset: u32,
    pairs_offset: u32,
    quads_offset: u32,
    peaks_offset: u32,
}

@group(0) @binding(0) var<uniform> args: Arguments;

@group(0) @binding(1) var<storage, read> scales: array<f32>;
@group(0) @binding(2) var<storage, read_write> slot1: array<vec2u>; // pairs, quads
@group(0) @binding(3) var<storage, read_write> peaks: array<atomic<i32>>;

fn store_component_quads(index: u32, component: u32, value: f32) {
    let at = (args.quads_offset + index) * 2u;
    slot1[at + component / 2u][component % 2u] = bitcast<u32>(value);
}

fn load_quads(index: u32) -> vec4f {
    let at = (args.quads_offset + index) * 2u;
    return bitcast<vec4f>(vec4u(slot1[at], slot1[at + 1u]));
}

fn store_quads(index: u32, value: vec4f) {
    let at = (args.quads_offset + index) * 2u;
    let words = bitcast<vec4u>(value);
    slot1[at] = words.xy;
    slot1[at + 1u] = words.zw;
}

fn load_pairs(index: u32) -> vec2i {
    let at = args.pairs_offset + index;
    return bitcast<vec2i>(slot1[at]);
}

fn store_component_pairs(index: u32, component: u32, value: i32) {
    let at = args.pairs_offset + index;
    slot1[at + component / 2u][component % 2u] = bitcast<u32>(value);
}

@compute @workgroup_size(4, 1, 1)
fn main(@builtin(local_invocation_index) lane: u32) {
    store_component_quads(0u, lane, load_quads(0u)[lane] * scales[args.scales_offset + lane]);
    store_quads(lane + 1u, load_quads(lane + 1u).wzyx + f32(load_pairs(lane).y));
    store_component_pairs(lane, 0u, -load_pairs(lane).y);
    let signed_ = i32(lane) - 2i;
    _ = atomicMax(&peaks[args.peaks_offset], signed_);
    _ = atomicMin(&peaks[args.peaks_offset + 1u], signed_);
    _ = atomicAdd(&peaks[args.peaks_offset + 2u], signed_);
    if lane == 0u {
        atomicStore(&peaks[args.peaks_offset + 3u], atomicLoad(&peaks[args.peaks_offset + 3u]) - 1i);
    }
}
