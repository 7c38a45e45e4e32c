// What the attention kernels share: the cache, and which keys a query sees.
// Scores are in base 2, and strides are those of (sequence, token, head) in a tensor's own elements.

override WIDTH: u32; // of a head, a multiple of 8
override CAUSAL: bool;
override POSITIONED: bool;

const OCTETS = WIDTH / 8u;

// Finite stand-ins for minus infinity. A hidden score stays far below the maximum of no scores, so its weight is 0.
const HIDDEN = -3.0e38;
const NO_MAXIMUM = -1.0e20;

var<storage, read> k: array<vec4u>;
var<storage, read> v: array<vec4u>;
var<storage, read> position: array<u32>;

var<uniform> q_strides: vec3u;
var<uniform> k_strides: vec3u;
var<uniform> v_strides: vec3u;
var<uniform> out_strides: vec3u;
var<uniform> queries: u32;
var<uniform> key_capacity: u32;
var<uniform> heads_per_key: u32;
var<uniform> score_scale: f32;

// The keys of a sequence. It counts those that fell past the cache's end, since they place the queries.
fn key_count(sequence: u32) -> u32 {
    @if(POSITIONED) return min(position[sequence], key_capacity) + queries;
    @else return key_capacity;
}

// How many of the first count keys the cache holds.
fn held_keys(count: u32) -> u32 {
    @if(POSITIONED) return min(count, key_capacity);
    @else return count;
}

// The number of leading keys that a query sees, out of count.
fn visible_keys(query: u32, count: u32) -> u32 {
    @if(CAUSAL) return held_keys(max(count + min(query + 1u, queries), queries) - queries);
    @else return held_keys(count);
}

// The index of a query head's first key, and of its first value.
fn cache_starts(sequence: u32, head: u32) -> vec2u {
    let at = vec3u(sequence, 0u, head / heads_per_key);
    return vec2u(dot(at, k_strides), dot(at, v_strides));
}

// 1 / total, or 0 for a query that sees no key.
fn normaliser(total: f32) -> f32 {
    return select(1.0 / total, 0.0, total == 0.0);
}
