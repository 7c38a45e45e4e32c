struct Arguments {
    scales_offset: u32,
    pairs_offset: u32,
    quads_offset: u32,
    peaks_offset: u32,
}

@group(0) @binding(0) var<uniform> args: Arguments;

@group(0) @binding(1) var<storage, read_write> slot0: array<atomic<u32>>; // scales, pairs, quads, peaks

fn store_component_quads(index: u32, component: u32, value: f32) {
    let at = (args.quads_offset + index) * 4u;
    atomicStore(&slot0[at + component], bitcast<u32>(value));
}

fn load_quads(index: u32) -> vec4f {
    let at = (args.quads_offset + index) * 4u;
    return bitcast<vec4f>(vec4u(atomicLoad(&slot0[at]), atomicLoad(&slot0[at + 1u]), atomicLoad(&slot0[at + 2u]), atomicLoad(&slot0[at + 3u])));
}

fn load_scales(index: u32) -> f32 {
    let at = args.scales_offset + index;
    return bitcast<f32>(atomicLoad(&slot0[at]));
}

fn store_quads(index: u32, value: vec4f) {
    let at = (args.quads_offset + index) * 4u;
    let words = bitcast<vec4u>(value);
    atomicStore(&slot0[at], words.x);
    atomicStore(&slot0[at + 1u], words.y);
    atomicStore(&slot0[at + 2u], words.z);
    atomicStore(&slot0[at + 3u], words.w);
}

fn load_pairs(index: u32) -> vec2i {
    let at = (args.pairs_offset + index) * 2u;
    return bitcast<vec2i>(vec2u(atomicLoad(&slot0[at]), atomicLoad(&slot0[at + 1u])));
}

fn store_component_pairs(index: u32, component: u32, value: i32) {
    let at = (args.pairs_offset + index) * 2u;
    atomicStore(&slot0[at + component], bitcast<u32>(value));
}

fn atomicMax_peaks(index: u32, value: i32) -> i32 {
    let at = args.peaks_offset + index;
    var old: u32;
    loop {
        old = atomicLoad(&slot0[at]);
        let chosen = bitcast<u32>(max(bitcast<i32>(old), value));
        if atomicCompareExchangeWeak(&slot0[at], old, chosen).exchanged { break; }
    }
    return bitcast<i32>(old);
}

fn atomicMin_peaks(index: u32, value: i32) -> i32 {
    let at = args.peaks_offset + index;
    var old: u32;
    loop {
        old = atomicLoad(&slot0[at]);
        let chosen = bitcast<u32>(min(bitcast<i32>(old), value));
        if atomicCompareExchangeWeak(&slot0[at], old, chosen).exchanged { break; }
    }
    return bitcast<i32>(old);
}

fn atomicAdd_peaks(index: u32, value: i32) -> i32 {
    let at = args.peaks_offset + index;
    return bitcast<i32>(atomicAdd(&slot0[at], bitcast<u32>(value)));
}

fn atomicStore_peaks(index: u32, value: i32) {
    let at = args.peaks_offset + index;
    atomicStore(&slot0[at], bitcast<u32>(value));
}

fn atomicLoad_peaks(index: u32) -> i32 {
    let at = args.peaks_offset + index;
    return bitcast<i32>(atomicLoad(&slot0[at]));
}

@compute @workgroup_size(4, 1, 1)
fn main(@builtin(local_invocation_index) lane: u32) {
    store_component_quads(0u, lane, load_quads(0u)[lane] * load_scales(lane));
    store_quads(lane + 1u, load_quads(lane + 1u).wzyx + f32(load_pairs(lane).y));
    store_component_pairs(lane, 0u, -load_pairs(lane).y);
    let signed_ = i32(lane) - 2i;
    _ = atomicMax_peaks(0u, signed_);
    _ = atomicMin_peaks(1u, signed_);
    _ = atomicAdd_peaks(2u, signed_);
    if lane == 0u {
        atomicStore_peaks(3u, atomicLoad_peaks(3u) - 1i);
    }
}
