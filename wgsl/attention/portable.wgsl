// Flash attention in f32, on any device. A team of threads takes four queries, one in each
// component of a vector. Its threads share out the keys to score them, then the head's width to sum the values.

import package::attention::cache::{Starts, Stored, cache_starts, key_octet, prepare_decoding, value_octet, widened};
import package::attention::common::{
    HIDDEN, NO_MAXIMUM, OCTETS, held_keys, key_count, most_visible, normaliser, q_strides, queries, score_scale, visible_keys,
};
import package::attention::grid::tile_of;
import package::attention::output::store_quad;
import package::lib::numbers::dot_add;
import package::lib::team::{TEAM, THREADS, team_max, team_sum};
import package::lib::types::In;

const THREAD_KEYS = 4u;
const KEYS = THREAD_KEYS * TEAM;
const TILE_QUERIES = 4u * THREADS / TEAM;
const THREAD_OCTETS = (OCTETS + TEAM - 1u) / TEAM;

// Keys pass through workgroup memory a few octets of their width at a time.
const STEP_OCTETS = 4u;
const STRIDE = STEP_OCTETS + 1u;
const KEY_LOADS = KEYS * STEP_OCTETS / THREADS;
const_assert KEY_LOADS * THREADS == KEYS * STEP_OCTETS;

// Values come straight from the tensor, so the loads of this many keys are put in flight together.
const VALUE_RUN = select(8u, 4u, THREAD_OCTETS > 2u);

var<storage, read> q: array<vec4<In>>;

var<workgroup> key_tile: array<Stored, KEYS * STRIDE>;
var<workgroup> weights: array<vec4f, THREADS * THREAD_KEYS>;

alias Scores = array<vec4f, THREAD_KEYS>;
// Indexed by query, then by quad of this thread's octets.
alias Output = array<array<vec4f, 2u * THREAD_OCTETS>, 4>;

fn multiply_keys(q_starts: vec4u, starts: Starts, first_key: u32, count: u32, thread: u32) -> Scores {
    var products: Scores;
    for (var first = 0u; first < OCTETS; first += STEP_OCTETS) {
        var loads: array<Stored, KEY_LOADS>;
        @unroll for (var i = 0u; i < KEY_LOADS; i++) {
            let key = first_key + (thread + i * THREADS) / STEP_OCTETS;
            loads[i] = key_octet(starts, min(key, held_keys(count) - 1u), min(first + thread % STEP_OCTETS, OCTETS - 1u));
        }
        workgroupBarrier();
        @unroll for (var i = 0u; i < KEY_LOADS; i++) {
            key_tile[(thread + i * THREADS) / STEP_OCTETS * STRIDE + thread % STEP_OCTETS] = loads[i];
        }
        workgroupBarrier();
        let octets = select(min(STEP_OCTETS, OCTETS - first), STEP_OCTETS, OCTETS % STEP_OCTETS == 0u);
        for (var octet = 0u; octet < octets; octet++) {
            var low: array<vec4f, 4>;
            var high: array<vec4f, 4>;
            @unroll for (var i = 0u; i < 4u; i++) {
                low[i] = vec4f(q[q_starts[i] + 2u * (first + octet)]);
                high[i] = vec4f(q[q_starts[i] + 2u * (first + octet) + 1u]);
            }
            @unroll for (var j = 0u; j < THREAD_KEYS; j++) {
                let key = widened(key_tile[(thread % TEAM + j * TEAM) * STRIDE + octet]);
                @unroll for (var i = 0u; i < 4u; i++) {
                    products[j][i] = dot_add(high[i], key.high, dot_add(low[i], key.low, products[j][i]));
                }
            }
        }
    }
    return products;
}

// A run that passes the last key repeats its value, with a weight of 0.
fn add_values(output: ptr<function, Output>, starts: Starts, first_key: u32, keys: u32, thread: u32) {
    for (var run = 0u; run < keys; run += VALUE_RUN) {
        var loads: array<array<Stored, THREAD_OCTETS>, VALUE_RUN>;
        @unroll for (var key = 0u; key < VALUE_RUN; key++) {
            @unroll for (var o = 0u; o < THREAD_OCTETS; o++) {
                loads[key][o] = value_octet(starts, first_key + min(run + key, keys - 1u), min(thread % TEAM + o * TEAM, OCTETS - 1u));
            }
        }
        @unroll for (var key = 0u; key < VALUE_RUN; key++) {
            let weight = weights[thread / TEAM * KEYS + run + key];
            @unroll for (var o = 0u; o < THREAD_OCTETS; o++) {
                let value = widened(loads[key][o]);
                @unroll for (var i = 0u; i < 4u; i++) {
                    (*output)[i][2u * o] += weight[i] * value.low;
                    (*output)[i][2u * o + 1u] += weight[i] * value.high;
                }
            }
        }
    }
}

@compute @workgroup_size(THREADS)
fn main(
    @builtin(workgroup_id) group: vec3u,
    @builtin(num_workgroups) groups: vec3u,
    @builtin(local_invocation_index) thread: u32,
) {
    let tile = tile_of(group, groups, TILE_QUERIES);
    let head = tile.head;
    let query = tile.first_query + thread / TEAM * 4u + vec4u(0u, 1u, 2u, 3u);
    let member = thread % TEAM;
    let count = key_count(head.x);
    let starts = cache_starts(head.x, head.z, 0u);
    let q_starts = dot(head, q_strides) + min(query, vec4u(queries - 1u)) * q_strides.y;
    var visible: vec4u;
    @unroll for (var i = 0u; i < 4u; i++) {
        visible[i] = visible_keys(head.x, query[i], count);
    }

    prepare_decoding(thread);
    var maxima = vec4f(NO_MAXIMUM);
    var totals = vec4f();
    var output: Output;
    let seen_by_any = most_visible(head.x, tile.first_query, tile.first_query + TILE_QUERIES - 1u, count);
    for (var first_key = 0u; first_key < seen_by_any; first_key += KEYS) {
        var scores = multiply_keys(q_starts, starts, first_key, count, thread);
        var peaks = maxima;
        @unroll for (var j = 0u; j < THREAD_KEYS; j++) {
            scores[j] = select(vec4f(HIDDEN), scores[j] * score_scale, vec4u(first_key + member + j * TEAM) < visible);
            peaks = max(peaks, scores[j]);
        }
        peaks = team_max(peaks, thread);
        let decay = exp2(maxima - peaks);
        maxima = peaks;
        totals *= decay;
        @unroll for (var j = 0u; j < THREAD_KEYS; j++) {
            let weight = exp2(scores[j] - maxima);
            totals += weight;
            weights[thread / TEAM * KEYS + member + j * TEAM] = weight;
        }
        @unroll for (var i = 0u; i < 8u * THREAD_OCTETS; i++) {
            output[i % 4u][i / 4u] *= decay[i % 4u];
        }
        workgroupBarrier();
        add_values(&output, starts, first_key, min(KEYS, seen_by_any - first_key), thread);
    }

    totals = team_sum(totals, thread);
    @unroll for (var i = 0u; i < 4u; i++) {
        @unroll for (var quad = 0u; quad < 2u * THREAD_OCTETS; quad++) {
            let octet = member + quad / 2u * TEAM;
            if query[i] < queries && octet < OCTETS {
                store_quad(vec3u(head.x, query[i], head.z), 2u * octet + quad % 2u, output[i][quad] * normaliser(totals[i]));
            }
        }
    }
}
