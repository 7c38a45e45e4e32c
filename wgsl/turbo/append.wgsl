// Norms and turns each head, transforms it, and stores its codes and its norms in a TurboQuant cache.

import package::lib::hadamard::{hadamard, standard_signs};
import package::lib::head::{QUADS, nan, share_of};
import package::lib::rotation::{heads, in_cache, out_strides, rotated};
import package::lib::team::{THREADS, team_sum};
import package::turbo::codebook::{BITS, NORMS, UNIT, fill_centroids, nearest};

// A head with no more than this norm has the codes of zeros.
const LEAST_NORM = 1.0e-10;
// Past this norm, a score could fall below the finite one that stands for a hidden key.
const LARGEST_NORM = 1.0e12f;

const NORM_QUADS = QUADS / NORMS;
const WORD_QUADS = 8u / BITS;

var<storage, read_write> codes: array<u32>;
var<storage, read_write> norms: array<f32>;

var<uniform> norm_strides: vec3u;

var<workgroup> quad_codes: array<u32, THREADS>;

// The root mean square of the part of the head that shares a norm with this quad.
fn deviation_of(r: vec4f, quad: u32, thread: u32) -> f32 {
    let upper = quad >= NORM_QUADS;
    let squares = team_sum(select(vec4f(), vec4f(dot(r, r)), vec4<bool>(!upper, upper, false, false)), thread);
    return sqrt(select(squares.x, squares.y, upper) / f32(4u * NORM_QUADS));
}

// The word that starts with this thread's codes.
fn word_of(u: vec4f, thread: u32) -> u32 {
    var word = 0u;
    @unroll for (var i = 0u; i < 4u; i++) {
        word |= nearest(u[i]) << (i * BITS);
    }
    @if(WORD_QUADS == 2u) {
        quad_codes[thread] = word;
        workgroupBarrier();
        word |= quad_codes[thread | 1u] << 16u;
    }
    return word;
}

@compute @workgroup_size(THREADS)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) thread: u32) {
    fill_centroids(thread);
    let share = share_of(group.y, group.x, heads, thread);
    let r = hadamard(array<vec4f, 1>(rotated(share, thread) * standard_signs(share.quad)), thread)[0];
    let deviation = deviation_of(r, share.quad, thread);
    let norm = deviation / UNIT;
    // As bits, every NaN is larger too.
    let spoiled = bitcast<u32>(norm) > bitcast<u32>(LARGEST_NORM);
    workgroupBarrier();
    let word = word_of(select(r / deviation, vec4f(), spoiled || norm <= LEAST_NORM), thread);

    let slot = in_cache(share);
    if slot.inside && slot.quad % WORD_QUADS == 0u {
        codes[dot(slot.head, out_strides) + slot.quad / WORD_QUADS] = word;
    }
    if slot.inside && slot.quad % NORM_QUADS == 0u {
        norms[dot(slot.head, norm_strides) + slot.quad / NORM_QUADS] = select(norm, nan, spoiled);
    }
}
