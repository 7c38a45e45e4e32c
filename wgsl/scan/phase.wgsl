// Angles as phases: integers in units of 2π/2³². They wrap for free and add without rounding, in any order.
//
// What a token adds is worked out in integers too. The error of a float product is the same for
// each token of a steady input, and would reach 1e-3 rad within some ten thousand of them.
// A vec2u is a number of 64 bits, with the low word first.

import package::lib::numbers::exponent_of;
import package::scan::inputs::{OFFICIAL, step_at};

var<storage, read> angle: array<f32>;
var<uniform> angle_strides: vec4u;

const INVERSE_TWO_PI = vec2u(0x4e44152au, 0xa2f9836eu); // times 2^66
const LOG2_E = vec2u(0x5c17f0bcu, 0xb8aa3b29u); // times 2^63
const LN_2 = 0xb17217f8u; // times 2^32
const RADIANS_PER_UNIT = 6.283185307179586 / 4294967296.0;

// |value| is about significand · 2^(exponent_of(|value|) − 31). Subnormals count as zero.
fn significand_of(value: f32) -> u32 {
    let bits = bitcast<u32>(value);
    return select((bits << 8u) | 0x80000000u, 0u, (bits & 0x7f800000u) == 0u);
}

// a·b / 2^32
fn multiply_high(a: u32, b: u32) -> u32 {
    let low = (a & 0xffffu) * (b & 0xffffu);
    let first = (a >> 16u) * (b & 0xffffu) + (low >> 16u);
    let second = (a & 0xffffu) * (b >> 16u) + (first & 0xffffu);
    return (a >> 16u) * (b >> 16u) + (first >> 16u) + (second >> 16u);
}

// a·b / 2^32
fn multiply_wide(a: u32, b: vec2u) -> vec2u {
    let low = a * b.y + multiply_high(a, b.x);
    return vec2u(low, multiply_high(a, b.y) + u32(low < a * b.y));
}

// The low word of value / 2^shift.
fn shifted(value: vec2u, shift: i32) -> u32 {
    if shift >= 64 || shift <= -32 {
        return 0u;
    }
    if shift >= 32 {
        return value.y >> u32(shift - 32);
    }
    if shift > 0 {
        return (value.x >> u32(shift)) | (value.y << u32(32 - shift));
    }
    return value.x << u32(-shift);
}

// tanh(magnitude) · 2^32, to a few units, as (1 − e)/(1 + e) with e = exp(−2·magnitude).
fn fixed_tanh(magnitude: f32) -> u32 {
    let clamped = min(magnitude, 16.0);
    let halvings = multiply_wide(significand_of(clamped), LOG2_E);
    let point = 61 - exponent_of(clamped);
    let rest = multiply_high(shifted(halvings, point - 32), LN_2);
    var fall = 0u; // 1 − exp(−rest)
    @unroll for (var term = 11u; term > 0u; term--) {
        fall = (rest - multiply_high(rest, fall) + term / 2u) / term;
    }
    let e = shifted(vec2u(~fall, 0u), i32(shifted(halvings, point)));

    // A float's quotient, a little low so that it fits, and then its remainder's.
    let inverse = 1.0 / (1.0 + f32(e) / 4294967296.0);
    let estimate = u32(f32(~e) * inverse * 0.99999);
    let remainder = bitcast<i32>(~e - estimate - multiply_high(estimate, e));
    return estimate + bitcast<u32>(i32(round(f32(remainder) * inverse)));
}

fn rate_at(at: vec3u, pair: u32) -> f32 {
    return angle[dot(vec4u(at, pair), angle_strides)];
}

// What a token adds to the phase of a pair.
fn phase_step(at: vec3u, pair: u32) -> u32 {
    let rate = rate_at(at, pair);
    let step = step_at(at);
    var point = 32 - exponent_of(abs(step));
    @if(OFFICIAL) let turns = vec2u(0u, fixed_tanh(abs(rate)));
    @else let turns = multiply_wide(significand_of(rate), INVERSE_TWO_PI);
    @if(!OFFICIAL) point -= exponent_of(abs(rate));

    let product = multiply_wide(significand_of(step), turns);
    let magnitude = shifted(product, point) + (shifted(product, point - 1) & 1u);
    return select(magnitude, 0u - magnitude, (bitcast<u32>(rate) ^ bitcast<u32>(step)) >= 0x80000000u);
}

// The cosine and sine of a token's phase. They are NaN if its rate is one that a phase cannot show.
fn turn_by(phase: u32, at: vec3u, pair: u32) -> vec2f {
    const LARGEST_RATE = select(0x7f7fffffu, 0x7f800000u, OFFICIAL);
    let spoiled = select(0u, 0x7fc00000u, (bitcast<u32>(rate_at(at, pair)) & 0x7fffffffu) > LARGEST_RATE);
    let radians = f32(bitcast<i32>(phase)) * RADIANS_PER_UNIT;
    return bitcast<vec2f>(bitcast<vec2u>(vec2f(cos(radians), sin(radians))) | vec2u(spoiled));
}
