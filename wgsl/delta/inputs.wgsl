// The arguments of the gated delta rule. A place is (sequence, token, head).

import package::lib::numbers::{inverse_rms, sigmoid};

override KEY_WIDTH: u32;
override STATEFUL: bool;
override POSITIONED: bool;

const KEY_QUADS = (KEY_WIDTH + 3u) / 4u;
const QUERY_SCALE = inverseSqrt(f32(KEY_WIDTH));

var<uniform> tokens: u32;
var<uniform> heads: u32;
var<uniform> heads_per_key: u32;
var<uniform> resumes: u32; // 0 if the states hold nothing yet

// These count the vectors in which a kernel takes v, out and the states.
var<uniform> width: u32;
var<uniform> v_strides: vec3u;
var<uniform> out_strides: vec3u;
var<uniform> state_strides: vec3u; // of a sequence, a head and a key

var<uniform> q_strides: vec3u;
var<uniform> k_strides: vec3u;
var<uniform> a_strides: vec3u;
var<uniform> b_strides: vec3u;

var<storage, read> q: array<vec4f>;
var<storage, read> k: array<vec4f>;
var<storage, read> a: array<f32>;
var<storage, read> b: array<f32>;
var<storage, read> log_rate: array<f32>;
var<storage, read> step_bias: array<f32>;
var<storage, read> position: array<u32>;

fn has_past(sequence: u32) -> bool {
    @if(POSITIONED) if position[sequence] == 0u {
        return false;
    }
    return resumes != 0u;
}

struct QueryKey {
    query: vec4f,
    key: vec4f,
}

// A quad of a key head, or zeros past its tokens or its width.
fn query_key(place: vec3u, quad: u32) -> QueryKey {
    if place.y < tokens && quad < KEY_QUADS {
        return QueryKey(q[dot(place, q_strides) + quad], k[dot(place, k_strides) + quad]);
    }
    return QueryKey();
}

fn inverse_lengths(squares: vec4f) -> vec4f {
    return inverse_rms(squares, 1u, 1e-6);
}

// A device's log has too few digits near 1, where the error would add up over a long memory.
// This takes ln(1 + e) = 2·atanh(e/(2 + e)) from its series.
fn softplus(x: f32) -> f32 {
    let e = exp(-abs(x));
    let s = e / (2.0 + e);
    var series = 0.0;
    @unroll for (var power = 15; power > 0; power -= 2) {
        series = fma(series, s * s, 2.0 / f32(power));
    }
    return max(x, 0.0) + series * s;
}

// (β, ln α). Past the last token they leave the state as it is.
fn gates_at(place: vec3u) -> vec2f {
    if place.y >= tokens {
        return vec2f();
    }
    let step_size = softplus(a[dot(place, a_strides)] + step_bias[place.z]);
    return vec2f(sigmoid(vec4f(b[dot(place, b_strides)])).x, -exp(log_rate[place.z]) * step_size);
}
