// Stages a chunk of tokens for matrix.wgsl: its queries and keys in f16, and each token's factors.

import package::lib::fragment::{SUBGROUP, THREADS};
import package::lib::numbers::{f16_excess, power_of_two};
import package::scan::inputs::{RANK, key, query};
import package::scan::window::{TILE_PAIRS, token_index, turn_at, weights};

override OUTPUTS: bool;
override ENTRIES: u32; // the tokens' ranks, padded to whole fragments

const SLOTS = (ENTRIES + RANK - 1u) / RANK; // tokens, padding included
const SUBGROUPS = THREADS / SUBGROUP;
const LANE_PAIRS = (TILE_PAIRS + SUBGROUP - 1u) / SUBGROUP;

struct Token {
    decay: f32, // Λ
    least_decay: f32, // the least Λ so far, which is this one unless the state grows
    query_scale: f32,
    value_scale: f32, // the key's scale, times the larger of the two w
    own: f32, // the two w, over the larger
    onward: f32,
}

// An extra 16 bytes keep a fragment's rows in different memory banks.
const STRIDE = TILE_PAIRS + 4u;
var<workgroup> query_tile: array<vec2<f16>, ENTRIES * STRIDE>;
var<workgroup> key_tile: array<vec2<f16>, ENTRIES * STRIDE>;
var<workgroup> tokens: array<Token, SLOTS>;

struct Chunk {
    start: vec3u,
    count: u32, // of tokens
    corner: vec2u, // of this subgroup's share of the state
}

// Slots past the chunk's end repeat its last token, without weight.
fn place_of(chunk: Chunk, slot: u32) -> vec3u {
    return chunk.start + vec3u(0u, min(slot, chunk.count - 1u), 0u);
}

// Narrows a token's queries or keys into their tile, and returns their scale.
fn stage_entries(are_queries: bool, chunk: Chunk, slot: u32, lane: u32) -> f32 {
    let at = place_of(chunk, slot);
    var entries: array<array<vec2f, RANK>, LANE_PAIRS>;
    var peak = vec2f();
    @unroll for (var i = 0u; i < LANE_PAIRS; i++) {
        let pair = chunk.corner.y / 2u + (i * SUBGROUP + lane) % TILE_PAIRS;
        let turn = turn_at(at, pair);
        @unroll for (var rank = 0u; rank < RANK; rank++) {
            if OUTPUTS && are_queries {
                entries[i][rank] = query(at, rank, pair, turn);
            } else {
                entries[i][rank] = key(at, rank, pair, turn);
            }
            peak = max(peak, abs(entries[i][rank]));
        }
    }
    let excess = f16_excess(subgroupMax(max(peak.x, peak.y)));
    @unroll for (var i = 0u; i < LANE_PAIRS; i++) {
        @unroll for (var rank = 0u; rank < RANK; rank++) {
            let entry = slot * RANK + rank;
            let pair = i * SUBGROUP + lane;
            let narrowed = vec2<f16>(entries[i][rank] * power_of_two(-excess));
            if (ENTRIES % RANK == 0u || entry < ENTRIES) && (TILE_PAIRS % SUBGROUP == 0u || pair < TILE_PAIRS) {
                if OUTPUTS && are_queries {
                    query_tile[entry * STRIDE + pair] = narrowed;
                } else {
                    key_tile[entry * STRIDE + pair] = narrowed;
                }
            }
        }
    }
    return power_of_two(excess);
}

// Each subgroup stages whole tokens.
fn stage(chunk: Chunk, thread: u32) {
    let lane = thread % SUBGROUP;
    let weight = select(vec4f(), weights[token_index(place_of(chunk, lane))], lane < chunk.count);
    let decay = subgroupInclusiveAdd(weight.x);
    for (var slot = thread / SUBGROUP; slot < SLOTS; slot += SUBGROUPS) {
        let holder = min(slot, chunk.count - 1u);
        let w = select(vec2f(), subgroupShuffle(vec2f(weight.y, weight.y + weight.w), holder), slot < chunk.count);
        let larger = max(max(abs(w.x), abs(w.y)), 1e-37);
        var token: Token;
        token.decay = subgroupShuffle(decay, holder);
        token.value_scale = stage_entries(false, chunk, slot, lane) * larger;
        token.own = w.x / larger;
        token.onward = w.y / larger;
        @if(OUTPUTS) {
            token.least_decay = subgroupMin(select(token.decay, decay, lane < holder));
            token.query_scale = stage_entries(true, chunk, slot, lane);
        }
        if lane == 0u {
            tokens[slot] = token;
        }
    }
}
