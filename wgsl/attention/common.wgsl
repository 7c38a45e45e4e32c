// What the attention kernels share: which keys a query sees, and how its result is scaled.
// Scores are in base 2, and strides are those of (sequence, token, head) in a tensor's own elements.

override WIDTH: u32; // of a head, a multiple of 8
override CAUSAL: bool;
override POSITIONED: bool;
override PREFIXED: bool; // the first keys and values are those of prefix_k and prefix_v
override LISTED: bool; // visible_list limits each query's keys
override PIECE: bool; // the queries are some of all_queries, from piece_start on
override OUT_SCALED: bool;
override GATED: bool; // the result is multiplied by the sigmoid of gate

const OCTETS = WIDTH / 8u;

struct Octet {
    low: vec4f,
    high: vec4f,
}

// Finite stand-ins for minus infinity. A hidden score stays far below the maximum of no scores, so its weight is 0.
const HIDDEN = -3.0e38;
const NO_MAXIMUM = -2.9e38;

var<storage, read> position: array<u32>;
var<storage, read> visible_list: array<u32>;

var<uniform> q_strides: vec3u;
var<uniform> k_strides: vec3u;
var<uniform> v_strides: vec3u;
var<uniform> out_strides: vec3u;
var<uniform> gate_strides: vec3u;
var<uniform> queries: u32;
var<uniform> key_capacity: u32; // the prefix included
var<uniform> heads: u32;
var<uniform> heads_per_key: u32;
var<uniform> score_scale: f32;
var<uniform> prefix_keys: u32;
var<uniform> list_strides: vec2u;
var<uniform> piece_start: u32;
var<uniform> all_queries: u32;
var<uniform> out_scale: f32;

// The keys of a sequence. It counts those that fell past the cache's end, since they place the queries.
fn key_count(sequence: u32) -> u32 {
    @if(POSITIONED) {
        var count = min(position[sequence], key_capacity);
        @if(PREFIXED) count += prefix_keys;
        @if(PIECE) return count + all_queries;
        @else return count + queries;
    } @else {
        return key_capacity;
    }
}

// How many of the first count keys the cache holds.
fn held_keys(count: u32) -> u32 {
    @if(POSITIONED) return min(count, key_capacity);
    @else return count;
}

// The number of leading keys that a query sees, out of count, before the list is consulted.
fn reachable_keys(query: u32, count: u32) -> u32 {
    @if(!CAUSAL) return held_keys(count);
    @elif(PIECE) return held_keys(max(count + piece_start + min(query + 1u, queries), all_queries) - all_queries);
    @else return held_keys(max(count + min(query + 1u, queries), queries) - queries);
}

// The number of leading keys that a query sees, out of count.
fn visible_keys(sequence: u32, query: u32, count: u32) -> u32 {
    @if(LISTED) return min(reachable_keys(query, count), visible_list[dot(vec2u(sequence, min(query, queries - 1u)), list_strides)]);
    @else return reachable_keys(query, count);
}

// The fewest keys that any of the queries from first to last sees. A list may be in any order.
fn fewest_visible(sequence: u32, first: u32, last: u32, count: u32) -> u32 {
    var fewest = visible_keys(sequence, first, count);
    @if(LISTED) for (var query = first + 1u; query <= min(last, queries - 1u); query++) {
        fewest = min(fewest, visible_keys(sequence, query, count));
    }
    return fewest;
}

// And the most.
fn most_visible(sequence: u32, first: u32, last: u32, count: u32) -> u32 {
    var most = visible_keys(sequence, last, count);
    @if(LISTED) for (var query = first; query < min(last, queries); query++) {
        most = max(most, visible_keys(sequence, query, count));
    }
    return most;
}

// What a sum of weighted values is multiplied by. It is 0 for a query that sees no key.
fn normaliser(total: f32) -> f32 {
    @if(OUT_SCALED) return select(out_scale / total, 0.0, total == 0.0);
    @else return select(1.0 / total, 0.0, total == 0.0);
}
