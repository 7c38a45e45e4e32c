// Attention for one query over one split of the keys, for HEADS heads that share them.
// A team reads whole keys and values, one octet a thread, and keeps a softmax of its own.

import package::attention::common::{
    HIDDEN, NO_MAXIMUM, OCTETS, cache_starts, key_count, key_octet, q_strides, queries, score_scale, value_octet, visible_keys,
};
import package::attention::splits::{TILE_KEYS, keys_per_split, partial_index};
import package::lib::numbers::{dot_add, largest, unpack_f16};
import package::lib::team::{TEAM, THREADS, team_sum};
import package::lib::types::In;

override HEADS: u32;

const TEAMS = THREADS / TEAM;
const_assert TILE_KEYS == 4u * TEAMS;

var<storage, read> q: array<vec4<In>>;
var<storage, read_write> partial_outputs: array<vec4f>;
var<storage, read_write> partial_sums: array<vec2f>; // (maximum, total)

var<workgroup> team_outputs: array<vec4f, HEADS * TEAMS * 2u * OCTETS>;
var<workgroup> team_sums: array<vec2f, HEADS * TEAMS>;

struct Octet {
    low: vec4f,
    high: vec4f,
}

struct Softmax {
    maximum: f32,
    total: f32,
    output: Octet,
}

fn unpack_octet(words: vec4u) -> Octet {
    return Octet(unpack_f16(words.xy), unpack_f16(words.zw));
}

fn add_keys(old: Softmax, scores: vec4f, values: array<Octet, 4>) -> Softmax {
    let maximum = max(old.maximum, largest(scores));
    let decay = exp2(old.maximum - maximum);
    let weights = exp2(scores - maximum);
    var output = Octet(old.output.low * decay, old.output.high * decay);
    @unroll for (var j = 0u; j < 4u; j++) {
        output.low += weights[j] * values[j].low;
        output.high += weights[j] * values[j].high;
    }
    return Softmax(maximum, dot_add(weights, vec4f(1.0), old.total * decay), output);
}

fn merge_teams(token: u32, first_head: u32, split: u32, thread: u32) {
    for (var unit = thread; unit < HEADS * 2u * OCTETS; unit += THREADS) {
        let h = unit / (2u * OCTETS);
        let quad = unit % (2u * OCTETS);
        var maximum = NO_MAXIMUM;
        for (var team = 0u; team < TEAMS; team++) {
            maximum = max(maximum, team_sums[h * TEAMS + team].x);
        }
        var total = 0.0;
        var output = vec4f();
        for (var team = 0u; team < TEAMS; team++) {
            let sums = team_sums[h * TEAMS + team];
            let weight = exp2(sums.x - maximum);
            total += weight * sums.y;
            output += weight * team_outputs[(h * TEAMS + team) * 2u * OCTETS + quad];
        }
        let at = partial_index(token, first_head + h, split);
        partial_outputs[at * 2u * OCTETS + quad] = output;
        if quad == 0u {
            partial_sums[at] = vec2f(maximum, total);
        }
    }
}

@compute @workgroup_size(THREADS)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) thread: u32) {
    let first_head = group.x * HEADS;
    let split = group.y;
    let sequence = group.z / queries;
    let query_index = group.z % queries;
    let team = thread / TEAM;
    let member = thread % TEAM;
    let octet = min(member, OCTETS - 1u);

    var query: array<Octet, HEADS>;
    var softmax: array<Softmax, HEADS>;
    @unroll for (var h = 0u; h < HEADS; h++) {
        let at = dot(vec3u(sequence, query_index, first_head + h), q_strides) + 2u * octet;
        let scale = select(0.0, score_scale, member < OCTETS);
        query[h] = Octet(vec4f(q[at]) * scale, vec4f(q[at + 1u]) * scale);
        softmax[h].maximum = NO_MAXIMUM;
    }

    let visible = visible_keys(sequence, query_index, key_count(sequence));
    let span = keys_per_split(visible);
    let end = min((split + 1u) * span, visible);
    if split * span >= end {
        return;
    }
    let starts = cache_starts(sequence, first_head, octet);
    for (var first_key = split * span; first_key < end; first_key += TILE_KEYS) {
        let indices = first_key + team + TEAMS * vec4u(0u, 1u, 2u, 3u);
        var keys: array<Octet, 4>;
        var values: array<Octet, 4>;
        @unroll for (var j = 0u; j < 4u; j++) {
            let key = min(indices[j], end - 1u);
            keys[j] = unpack_octet(key_octet(starts, key, 0u));
            values[j] = unpack_octet(value_octet(starts, key, 0u));
        }
        @unroll for (var h = 0u; h < HEADS; h++) {
            var products: vec4f;
            @unroll for (var j = 0u; j < 4u; j++) {
                products[j] = dot_add(query[h].high, keys[j].high, dot(query[h].low, keys[j].low));
            }
            let scores = select(vec4f(HIDDEN), team_sum(products, thread), indices < vec4u(end));
            softmax[h] = add_keys(softmax[h], scores, values);
        }
    }

    if member < OCTETS {
        @unroll for (var h = 0u; h < HEADS; h++) {
            let at = h * TEAMS + team;
            team_outputs[(at * OCTETS + octet) * 2u] = softmax[h].output.low;
            team_outputs[(at * OCTETS + octet) * 2u + 1u] = softmax[h].output.high;
            if member == 0u {
                team_sums[at] = vec2f(softmax[h].maximum, softmax[h].total);
            }
        }
    }
    workgroupBarrier();
    merge_teams(group.z, first_head, split, thread);
}
