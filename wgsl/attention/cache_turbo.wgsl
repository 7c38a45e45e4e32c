// Keys and values as the codes and norms of a TurboQuant cache. They stay transformed.

import package::attention::common::{OCTETS, Octet, k_strides, v_strides};
import package::lib::numbers::LARGEST_F16;
import package::turbo::codebook::{BITS, CODES, NORMS, POSITIVE, UNIT, centroid_quad};

@if(BITS == 4u) alias Codes = u32;
@else alias Codes = vec2u;

struct Stored {
    codes: Codes,
    norm: f32,
}

var<storage, read> k: array<Codes>;
var<storage, read> v: array<Codes>;
var<storage, read> k_norms: array<f32>;
var<storage, read> v_norms: array<f32>;

var<uniform> k_norm_strides: vec3u;
var<uniform> v_norm_strides: vec3u;

// The indices of an octet of a head's first key (x), and of its first value (y).
struct Starts {
    codes: vec2u,
    norms: vec2u,
}

fn norm_of(octet: u32) -> u32 {
    @if(NORMS == 1u) return 0u;
    @else return octet / (OCTETS / NORMS);
}

fn starts_of(at: vec3u, octet: u32) -> Starts {
    return Starts(
        vec2u(dot(at, k_strides), dot(at, v_strides)) + octet,
        vec2u(dot(at, k_norm_strides), dot(at, v_norm_strides)) + norm_of(octet),
    );
}

fn key_octet(starts: Starts, key: u32, octet: u32) -> Stored {
    return Stored(k[starts.codes.x + key * k_strides.y + octet], k_norms[starts.norms.x + key * k_norm_strides.y + norm_of(octet)]);
}

fn value_octet(starts: Starts, key: u32, octet: u32) -> Stored {
    return Stored(v[starts.codes.y + key * v_strides.y + octet], v_norms[starts.norms.y + key * v_norm_strides.y + norm_of(octet)]);
}

fn unscaled(stored: Stored) -> Octet {
    @if(BITS == 4u) let quads = vec2u(stored.codes, stored.codes >> 16u);
    @else let quads = stored.codes;
    return Octet(centroid_quad(quads.x), centroid_quad(quads.y));
}

fn scale_of(stored: Stored) -> f32 {
    return stored.norm * UNIT;
}

// An infinite key could be given a weight of 0 and go unnoticed, so one that might not fit becomes NaN.
fn halves(stored: Stored) -> vec4u {
    const LARGEST_SCALE = LARGEST_F16 / POSITIVE[CODES / 2u - 1u];
    let spoiled = select(0u, 0x7fc00000u, abs(scale_of(stored)) > LARGEST_SCALE);
    let scale = bitcast<f32>(bitcast<u32>(scale_of(stored)) | spoiled);
    let octet = unscaled(stored);
    return vec4u(bitcast<vec2u>(vec4<f16>(octet.low * scale)), bitcast<vec2u>(vec4<f16>(octet.high * scale)));
}
