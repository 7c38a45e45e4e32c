// Keys and values in f16, after those of a prefix if there is one.

import package::attention::common::{Octet, PREFIXED, k_strides, prefix_keys, v_strides};
import package::lib::numbers::unpack_f16;

alias Stored = vec4u;

var<storage, read> k: array<Stored>;
var<storage, read> v: array<Stored>;
var<storage, read> prefix_k: array<Stored>;
var<storage, read> prefix_v: array<Stored>;

var<uniform> prefix_k_strides: vec3u;
var<uniform> prefix_v_strides: vec3u;

// The index of an octet of a head's first key (x), and of its first value (y).
struct Starts {
    own: vec2u,
    @if(PREFIXED) prefix: vec2u,
}

fn starts_of(at: vec3u, octet: u32) -> Starts {
    let own = vec2u(dot(at, k_strides), dot(at, v_strides)) + octet;
    @if(PREFIXED) return Starts(own, vec2u(dot(at, prefix_k_strides), dot(at, prefix_v_strides)) + octet);
    @else return Starts(own);
}

fn key_octet(starts: Starts, key: u32, octet: u32) -> Stored {
    @if(PREFIXED) {
        if key < prefix_keys {
            return prefix_k[starts.prefix.x + key * prefix_k_strides.y + octet];
        }
        return k[starts.own.x + (key - prefix_keys) * k_strides.y + octet];
    } @else {
        return k[starts.own.x + key * k_strides.y + octet];
    }
}

fn value_octet(starts: Starts, key: u32, octet: u32) -> Stored {
    @if(PREFIXED) {
        if key < prefix_keys {
            return prefix_v[starts.prefix.y + key * prefix_v_strides.y + octet];
        }
        return v[starts.own.y + (key - prefix_keys) * v_strides.y + octet];
    } @else {
        return v[starts.own.y + key * v_strides.y + octet];
    }
}

fn unscaled(stored: Stored) -> Octet {
    return Octet(unpack_f16(stored.xy), unpack_f16(stored.zw));
}

fn scale_of(stored: Stored) -> f32 {
    return 1.0;
}

fn halves(stored: Stored) -> vec4u {
    return stored;
}
