// How attention/matrix.wgsl passes keys and values through workgroup memory, KEYS at a time.
// A wide head's output would not fit in registers, so each of PARTS workgroups takes one part of the values.

import package::attention::cache::{Starts, Stored, halves, key_octet, value_octet};
import package::attention::common::{OCTETS, WIDTH};
import package::lib::fragment::{FRAGMENT_M, FRAGMENT_N, Left, Right, SUBGROUP, THREADS};

override KEYS: u32;
override PARTS: u32;

const WIDTH_FRAGMENTS = WIDTH / FRAGMENT_N;
const PART_FRAGMENTS = WIDTH_FRAGMENTS / PARTS;
const KEY_FRAGMENTS = KEYS / FRAGMENT_N;
const FRAGMENT_OCTETS = FRAGMENT_N / 8u;
const PART_OCTETS = OCTETS / PARTS;
const KEY_LOADS = (KEYS * OCTETS + THREADS - 1u) / THREADS;
const VALUE_LOADS = (KEYS * PART_OCTETS + THREADS - 1u) / THREADS;

// An odd stride keeps a fragment's rows in different memory banks.
const KEY_STRIDE = OCTETS | 1u;
const VALUE_STRIDE = PART_OCTETS | 1u;
var<workgroup> key_tile: array<vec4u, KEYS * KEY_STRIDE>;
var<workgroup> value_tile: array<vec4u, max(KEYS * VALUE_STRIDE, THREADS / SUBGROUP * FRAGMENT_M * FRAGMENT_OCTETS)>;

alias KeyLoads = array<Stored, KEY_LOADS>;
alias ValueLoads = array<Stored, VALUE_LOADS>;

// What a workgroup reads. Keys past the last repeat it, so that stale cache slots are never read.
struct Source {
    starts: Starts,
    part: u32,
    last_key: u32,
    last_value: u32,
}

// The (key, octet) of a thread's i-th load, in a tile whose rows have some octets.
fn place_of(i: u32, octets: u32, thread: u32) -> vec2u {
    if THREADS % octets == 0u {
        return vec2u(thread / octets + i * (THREADS / octets), thread % octets); // spelled out, to take one register for all
    }
    let unit = thread + i * THREADS;
    return vec2u(unit / octets, unit % octets);
}

fn in_tile(i: u32, octets: u32, thread: u32) -> bool {
    return (i + 1u) * THREADS <= KEYS * octets || thread + i * THREADS < KEYS * octets;
}

fn fetch_keys(source: Source, first_key: u32, thread: u32) -> KeyLoads {
    var loads: KeyLoads;
    @unroll for (var i = 0u; i < KEY_LOADS; i++) {
        let at = place_of(i, OCTETS, thread);
        loads[i] = key_octet(source.starts, min(first_key + at.x, source.last_key), at.y);
    }
    return loads;
}

fn fetch_values(source: Source, first_key: u32, thread: u32) -> ValueLoads {
    var loads: ValueLoads;
    @unroll for (var i = 0u; i < VALUE_LOADS; i++) {
        let at = place_of(i, PART_OCTETS, thread);
        loads[i] = value_octet(source.starts, min(first_key + at.x, source.last_value), source.part * PART_OCTETS + at.y);
    }
    return loads;
}

fn stage_keys(loads: KeyLoads, thread: u32) {
    @unroll for (var i = 0u; i < KEY_LOADS; i++) {
        if in_tile(i, OCTETS, thread) {
            key_tile[dot(place_of(i, OCTETS, thread), vec2u(KEY_STRIDE, 1u))] = halves(loads[i]);
        }
    }
}

fn stage_values(loads: ValueLoads, thread: u32) {
    @unroll for (var i = 0u; i < VALUE_LOADS; i++) {
        if in_tile(i, PART_OCTETS, thread) {
            value_tile[dot(place_of(i, PART_OCTETS, thread), vec2u(VALUE_STRIDE, 1u))] = halves(loads[i]);
        }
    }
}

// Fragment j of the staged keys, and d of their width, transposed.
fn staged_keys(j: u32, d: u32) -> Right {
    return subgroupMatrixLoad<Right>(&key_tile, j * FRAGMENT_N * KEY_STRIDE + d * FRAGMENT_OCTETS, true, KEY_STRIDE);
}

fn staged_values(j: u32, d: u32) -> Right {
    return subgroupMatrixLoad<Right>(&value_tile, j * FRAGMENT_N * VALUE_STRIDE + d * FRAGMENT_OCTETS, false, VALUE_STRIDE);
}

// The same operand, after a trip through the room of the values, before any are staged.
// NVIDIA's compiler keeps one that was built from elements as f32, in twice the registers, and rounds it at each use.
fn packed(left: Left, thread: u32) -> Left {
    let start = thread / SUBGROUP * FRAGMENT_M * FRAGMENT_OCTETS;
    subgroupBarrier();
    subgroupMatrixStore(&value_tile, start, left, false, FRAGMENT_OCTETS);
    subgroupBarrier();
    return subgroupMatrixLoad<Left>(&value_tile, start, false, FRAGMENT_OCTETS);
}
