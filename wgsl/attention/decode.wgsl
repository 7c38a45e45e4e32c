// Attention for one query over one split of the keys, for up to HEADS heads that share them.
// A team reads whole keys and values, one octet a thread, and keeps a softmax of its own.
//
// Over a TurboQuant cache it also transforms the query, and its partial result back, which saves two launches.

import package::attention::cache::{CODED, Starts, Stored, cache_starts, key_octet, prepare_decoding, scale_of, unscaled, value_octet};
import package::attention::common::{HIDDEN, NO_MAXIMUM, OCTETS, Octet, key_count, q_strides, queries, score_scale, visible_keys};
import package::attention::slots::{HEADS, THROUGH_MEMORY, Update, head_in, own_sum, share_octet, shared_octet, spread};
import package::attention::splits::{TILE_KEYS, keys_per_split, partial_index};
import package::lib::hadamard::{Share, hadamard, standard_signs};
import package::lib::numbers::{dot_add, largest};
import package::lib::team::{TEAM, THREADS};
import package::lib::types::In;

override USED_HEADS: u32; // the others repeat the last

const TEAMS = THREADS / TEAM;
const_assert TILE_KEYS == 4u * TEAMS && HEADS <= TEAMS;

var<storage, read> q: array<vec4<In>>;
var<storage, read_write> partial_outputs: array<vec4f>;
var<storage, read_write> partial_sums: array<vec2f>; // (maximum, total)

var<workgroup> team_sums: array<vec2f, HEADS * TEAMS>;

// A thread's octet of each head, by slot.
alias Slots = array<Octet, HEADS>;
// A thread's octet of its team's four keys, or values.
alias Loads = array<Stored, 4>;

struct Softmax {
    maximum: f32,
    total: f32,
}

fn signed(octet: Octet, thread: u32) -> Octet {
    return Octet(octet.low * standard_signs(thread % TEAM * 2u), octet.high * standard_signs(thread % TEAM * 2u + 1u));
}

// The transform treats all bits of a column's index alike, so a thread may hold an octet in place of its usual quads.
fn transformed(octet: Octet, thread: u32) -> Octet {
    let share = hadamard(Share(octet.low, octet.high), thread);
    return Octet(share[0], share[1]);
}

fn load_query(first_row: vec3u, head: u32, thread: u32) -> Octet {
    let at = dot(first_row, q_strides) + min(head, USED_HEADS - 1u) * q_strides.z + 2u * min(thread % TEAM, OCTETS - 1u);
    let scale = select(0.0, score_scale, thread % TEAM < OCTETS);
    return Octet(vec4f(q[at]) * scale, vec4f(q[at + 1u]) * scale);
}

// Team h transforms head h for all.
fn transform_queries(of_team: Octet, thread: u32) -> Slots {
    share_octet(0u, thread, transformed(signed(of_team, thread), thread));
    workgroupBarrier();
    var query: Slots;
    @unroll for (var slot = 0u; slot < HEADS; slot++) {
        query[slot] = shared_octet(0u, head_in(slot, thread) * TEAM + thread % TEAM);
    }
    @if(THROUGH_MEMORY) workgroupBarrier();
    return query;
}

fn keys_of_team(first_key: u32, thread: u32) -> vec4u {
    return first_key + thread / TEAM + TEAMS * vec4u(0u, 1u, 2u, 3u);
}

// Keys past the end repeat the last one, so that stale cache slots are never read.
fn fetch(values: bool, starts: Starts, first_key: u32, end: u32, thread: u32) -> Loads {
    let keys = min(keys_of_team(first_key, thread), vec4u(end - 1u));
    var loads: Loads;
    @unroll for (var j = 0u; j < 4u; j++) {
        if values {
            loads[j] = value_octet(starts, keys[j], 0u);
        } else {
            loads[j] = key_octet(starts, keys[j], 0u);
        }
    }
    return loads;
}

fn multiply_keys(query: Slots, keys: Loads) -> array<vec4f, HEADS> {
    var products: array<vec4f, HEADS>;
    @unroll for (var j = 0u; j < 4u; j++) {
        let key = unscaled(keys[j]);
        @unroll for (var slot = 0u; slot < HEADS; slot++) {
            products[slot][j] = scale_of(keys[j]) * dot_add(query[slot].high, key.high, dot(query[slot].low, key.low));
        }
    }
    return products;
}

// The weights are for unscaled values.
fn weigh(softmax: ptr<function, Softmax>, scores: vec4f, values: Loads) -> Update {
    let maximum = max((*softmax).maximum, largest(scores));
    let decay = exp2((*softmax).maximum - maximum);
    let weights = exp2(scores - maximum);
    *softmax = Softmax(maximum, dot_add(weights, vec4f(1.0), (*softmax).total * decay));
    return Update(decay, weights * vec4f(scale_of(values[0]), scale_of(values[1]), scale_of(values[2]), scale_of(values[3])));
}

fn add_values(output: ptr<function, Slots>, updates: array<Update, HEADS>, values: Loads) {
    @unroll for (var slot = 0u; slot < HEADS; slot++) {
        (*output)[slot].low *= updates[slot].decay;
        (*output)[slot].high *= updates[slot].decay;
    }
    @unroll for (var j = 0u; j < 4u; j++) {
        let value = unscaled(values[j]);
        @unroll for (var slot = 0u; slot < HEADS; slot++) {
            (*output)[slot].low += updates[slot].weights[j] * value.low;
            (*output)[slot].high += updates[slot].weights[j] * value.high;
        }
    }
}

// Team h finishes head h.
fn store_partials(softmax: Softmax, outputs: Slots, token: u32, first_head: u32, split: u32, thread: u32) {
    let head = thread / TEAM;
    let member = thread % TEAM;
    @if(CODED || THROUGH_MEMORY) workgroupBarrier();
    @unroll for (var slot = 0u; slot < HEADS; slot++) {
        share_octet(head_in(slot, thread), thread, outputs[slot]);
    }
    if member < HEADS {
        team_sums[member * TEAMS + thread / TEAM] = vec2f(softmax.maximum, softmax.total);
    }
    workgroupBarrier();

    var joined = Softmax(NO_MAXIMUM, 0.0);
    var output: Octet;
    if head < USED_HEADS {
        for (var team = 0u; team < TEAMS; team++) {
            joined.maximum = max(joined.maximum, team_sums[head * TEAMS + team].x);
        }
        for (var team = 0u; team < TEAMS; team++) {
            let sums = team_sums[head * TEAMS + team];
            let part = shared_octet(head, team * TEAM + member);
            let weight = exp2(sums.x - joined.maximum);
            joined.total += weight * sums.y;
            output.low += weight * part.low;
            output.high += weight * part.high;
        }
    }
    @if(CODED) output = signed(transformed(output, thread), thread);
    if head < USED_HEADS && member < OCTETS {
        let at = partial_index(token, first_head + head, split);
        partial_outputs[2u * (at * OCTETS + member)] = output.low;
        partial_outputs[2u * (at * OCTETS + member) + 1u] = output.high;
        if member == 0u {
            partial_sums[at] = vec2f(joined.maximum, joined.total);
        }
    }
}

@compute @workgroup_size(THREADS)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) thread: u32) {
    let first_row = vec3u(group.z / queries, group.z % queries, group.x * USED_HEADS);
    let split = group.y;

    var query: Slots;
    @if(CODED) let query_of_team = load_query(first_row, thread / TEAM, thread);
    @else @unroll for (var slot = 0u; slot < HEADS; slot++) {
        query[slot] = load_query(first_row, head_in(slot, thread), thread);
    }

    let visible = visible_keys(first_row.x, first_row.y, key_count(first_row.x));
    let span = keys_per_split(visible);
    let end = min((split + 1u) * span, visible);
    if split * span >= end {
        return;
    }
    let starts = cache_starts(first_row.x, first_row.z, min(thread % TEAM, OCTETS - 1u));
    var keys = fetch(false, starts, split * span, end, thread);
    var values = fetch(true, starts, split * span, end, thread);
    prepare_decoding(thread);
    @if(CODED) query = transform_queries(query_of_team, thread);

    var softmax = Softmax(NO_MAXIMUM, 0.0);
    var output: Slots;
    for (var first_key = split * span; first_key < end; first_key += TILE_KEYS) {
        // Each load is under way while the other's arithmetic runs.
        let products = multiply_keys(query, keys);
        keys = fetch(false, starts, first_key + TILE_KEYS, end, thread);
        let scores = select(vec4f(HIDDEN), own_sum(products, thread), keys_of_team(first_key, thread) < vec4u(end));
        add_values(&output, spread(weigh(&softmax, scores, values), thread), values);
        values = fetch(true, starts, first_key + TILE_KEYS, end, thread);
    }
    store_partials(softmax, output, group.z, first_row.z, split, thread);
}
