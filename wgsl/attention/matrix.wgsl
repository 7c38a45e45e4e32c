// Flash attention on matrix units. A subgroup keeps FRAGMENT_M queries, their scores and their
// output in registers, while the workgroup streams KEYS keys and values at a time through its memory.
// A wide head's output would not fit, so each of PARTS workgroups finds the scores and makes one part of it.

import package::attention::cache::{Starts, Stored, cache_starts, halves, key_octet, prepare_decoding, value_octet};
import package::attention::common::{
    GATED, HIDDEN, LISTED, NO_MAXIMUM, OCTETS, WIDTH, fewest_visible, gate_strides, held_keys, key_count,
    most_visible, normaliser, out_strides, q_strides, queries, score_scale, visible_keys,
};
import package::lib::fragment::{
    Elements, FRAGMENT_M, FRAGMENT_N, Left, RESULT_COLUMNS, RESULT_LENGTH, RESULT_ROWS, Result, Right, SUBGROUP, THREADS,
    elements_of, left_from, result_cells, result_from, row_max, row_sum,
};
import package::lib::numbers::{exponent_of, f16_excess, power_of_two, sigmoid};
import package::lib::types::{In, Out};

override KEYS: u32;
override PARTS: u32;

const TILE_QUERIES = THREADS / SUBGROUP * FRAGMENT_M;
const WIDTH_FRAGMENTS = WIDTH / FRAGMENT_N;
const KEY_FRAGMENTS = KEYS / FRAGMENT_N;
const PART_FRAGMENTS = WIDTH_FRAGMENTS / PARTS;
const PART_OCTETS = OCTETS / PARTS;
const KEY_LOADS = (KEYS * OCTETS + THREADS - 1u) / THREADS;
const VALUE_LOADS = (KEYS * PART_OCTETS + THREADS - 1u) / THREADS;

var<storage, read> q: array<In>;
var<storage, read> gate: array<f32>;
var<storage, read_write> out: array<Out>;

// An odd stride keeps a fragment's rows in different memory banks.
const KEY_STRIDE = OCTETS | 1u;
const VALUE_STRIDE = PART_OCTETS | 1u;
var<workgroup> key_tile: array<vec4u, KEYS * KEY_STRIDE>;
var<workgroup> value_tile: array<vec4u, KEYS * VALUE_STRIDE>;

alias KeyLoads = array<Stored, KEY_LOADS>;
alias ValueLoads = array<Stored, VALUE_LOADS>;
alias Cells = array<vec2u, RESULT_LENGTH>;
alias PerRow = array<f32, RESULT_ROWS>;
alias Scores = array<Elements, KEY_FRAGMENTS>;

struct Queries {
    fragments: array<Left, WIDTH_FRAGMENTS>,
    scales: PerRow, // from a product to a score
}

struct Softmax {
    maxima: PerRow, // of the products, unscaled: the rounding of a scaled one would swamp large scores
    totals: PerRow, // over this lane's keys alone
    output: array<Result, PART_FRAGMENTS>,
}

// The (key, octet) of a thread's i-th load, in a tile whose rows have some octets.
fn place_of(i: u32, octets: u32, thread: u32) -> vec2u {
    let unit = thread + i * THREADS;
    return vec2u(unit / octets, unit % octets);
}

fn in_tile(i: u32, octets: u32, thread: u32) -> bool {
    return (i + 1u) * THREADS <= KEYS * octets || thread + i * THREADS < KEYS * octets;
}

// Keys past the count repeat the last one, so that stale cache slots are never read.
fn fetch_keys(starts: Starts, first_key: u32, count: u32, thread: u32) -> KeyLoads {
    var loads: KeyLoads;
    @unroll for (var i = 0u; i < KEY_LOADS; i++) {
        let at = place_of(i, OCTETS, thread);
        loads[i] = key_octet(starts, min(first_key + at.x, held_keys(count) - 1u), at.y);
    }
    return loads;
}

fn fetch_values(starts: Starts, part: u32, first_key: u32, count: u32, thread: u32) -> ValueLoads {
    var loads: ValueLoads;
    @unroll for (var i = 0u; i < VALUE_LOADS; i++) {
        let at = place_of(i, PART_OCTETS, thread);
        loads[i] = value_octet(starts, min(first_key + at.x, held_keys(count) - 1u), part * PART_OCTETS + at.y);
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

// A query too large for f16 is divided by a power of two, which its scale restores.
// A small one takes what score_scale has above 1, which would otherwise magnify its underflow.
fn load_queries(start: u32, first_query: u32, cells: Cells, thread: u32) -> Queries {
    var elements: array<Elements, WIDTH_FRAGMENTS>;
    var loaded: Queries;
    let least_excess = clamp(-exponent_of(score_scale), -126, 0);
    @unroll for (var r = 0u; r < RESULT_ROWS; r++) {
        const FIRST = r * RESULT_COLUMNS;
        let row = start + min(first_query + cells[FIRST].x, queries - 1u) * q_strides.y;
        var peak = 0.0;
        @unroll for (var d = 0u; d < WIDTH_FRAGMENTS; d++) {
            @unroll for (var i = FIRST; i < FIRST + RESULT_COLUMNS; i++) {
                elements[d][i] = f32(q[row + d * FRAGMENT_N + cells[i].y]);
                peak = max(peak, abs(elements[d][i]));
            }
        }
        let excess = max(f16_excess(row_max(peak)), least_excess);
        loaded.scales[r] = score_scale * power_of_two(excess);
        let shrink = power_of_two(-excess);
        @unroll for (var d = 0u; d < WIDTH_FRAGMENTS; d++) {
            @unroll for (var i = FIRST; i < FIRST + RESULT_COLUMNS; i++) {
                elements[d][i] *= shrink;
            }
        }
    }
    @unroll for (var d = 0u; d < WIDTH_FRAGMENTS; d++) {
        loaded.fragments[d] = left_from(elements[d], thread);
    }
    return loaded;
}

fn multiply_keys(query: array<Left, WIDTH_FRAGMENTS>, thread: u32) -> Scores {
    var products: array<Result, KEY_FRAGMENTS>;
    @unroll for (var d = 0u; d < WIDTH_FRAGMENTS; d++) {
        @unroll for (var j = 0u; j < KEY_FRAGMENTS; j++) {
            let keys = subgroupMatrixLoad<Right>(&key_tile, j * FRAGMENT_N * KEY_STRIDE + d * FRAGMENT_N / 8u, true, KEY_STRIDE);
            products[j] = subgroupMatrixMultiplyAccumulate(query[d], keys, products[j]);
        }
    }
    var scores: Scores;
    @unroll for (var j = 0u; j < KEY_FRAGMENTS; j++) {
        scores[j] = elements_of(products[j], thread);
    }
    return scores;
}

fn hide(scores: ptr<function, Scores>, sequence: u32, corner: vec2u, count: u32, cells: Cells) {
    @unroll for (var i = 0u; i < RESULT_LENGTH; i++) {
        let at = corner + cells[i];
        let visible = visible_keys(sequence, at.x, count);
        @unroll for (var j = 0u; j < KEY_FRAGMENTS; j++) {
            (*scores)[j][i] = select(HIDDEN, (*scores)[j][i], at.y + j * FRAGMENT_N < visible);
        }
    }
}

// Raises the maxima to cover the scores, and rescales what has been summed under the old ones.
fn raise_maxima(softmax: ptr<function, Softmax>, scores: Scores, scales: PerRow, thread: u32) {
    var decay: PerRow;
    @unroll for (var r = 0u; r < RESULT_ROWS; r++) {
        var peak = HIDDEN;
        @unroll for (var i = 0u; i < KEY_FRAGMENTS * RESULT_COLUMNS; i++) {
            peak = max(peak, scores[i / RESULT_COLUMNS][r * RESULT_COLUMNS + i % RESULT_COLUMNS]);
        }
        let maximum = max((*softmax).maxima[r], row_max(peak));
        decay[r] = exp2(((*softmax).maxima[r] - maximum) * scales[r]);
        (*softmax).maxima[r] = maximum;
        (*softmax).totals[r] *= decay[r];
    }
    @unroll for (var d = 0u; d < PART_FRAGMENTS; d++) {
        var elements = elements_of((*softmax).output[d], thread);
        @unroll for (var i = 0u; i < RESULT_LENGTH; i++) {
            elements[i] *= decay[i / RESULT_COLUMNS];
        }
        (*softmax).output[d] = result_from(elements, thread);
    }
}

fn add_values(softmax: ptr<function, Softmax>, scores: Scores, scales: PerRow, thread: u32) {
    @unroll for (var j = 0u; j < KEY_FRAGMENTS; j++) {
        var weights: Elements;
        @unroll for (var i = 0u; i < RESULT_LENGTH; i++) {
            const R = i / RESULT_COLUMNS;
            weights[i] = exp2((scores[j][i] - (*softmax).maxima[R]) * scales[R]);
            (*softmax).totals[R] += weights[i];
        }
        let left = left_from(weights, thread);
        @unroll for (var d = 0u; d < PART_FRAGMENTS; d++) {
            let values = subgroupMatrixLoad<Right>(&value_tile, j * FRAGMENT_N * VALUE_STRIDE + d * FRAGMENT_N / 8u, false, VALUE_STRIDE);
            (*softmax).output[d] = subgroupMatrixMultiplyAccumulate(left, values, (*softmax).output[d]);
        }
    }
}

fn store_output(softmax: Softmax, head: vec3u, part: u32, first_query: u32, cells: Cells, thread: u32) {
    let start = dot(head, out_strides) + part * WIDTH / PARTS;
    @if(GATED) let gate_start = dot(head, gate_strides) + part * WIDTH / PARTS;
    var factors: PerRow;
    @unroll for (var r = 0u; r < RESULT_ROWS; r++) {
        factors[r] = normaliser(row_sum(softmax.totals[r]));
    }
    @unroll for (var d = 0u; d < PART_FRAGMENTS; d++) {
        let elements = elements_of(softmax.output[d], thread);
        @unroll for (var i = 0u; i < RESULT_LENGTH; i++) {
            let query = first_query + cells[i].x;
            if query < queries {
                let column = d * FRAGMENT_N + cells[i].y;
                var value = elements[i] * factors[i / RESULT_COLUMNS];
                @if(GATED) value *= sigmoid(vec4f(gate[gate_start + query * gate_strides.y + column])).x;
                out[start + query * out_strides.y + column] = Out(value);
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
    // Late queries see the most keys, so they start first.
    let tile_query = (groups.y - 1u - group.y) * TILE_QUERIES;
    let first_query = tile_query + thread / SUBGROUP * FRAGMENT_M;
    let head = vec3u(group.z, 0u, group.x / PARTS);
    let part = group.x % PARTS;
    let count = key_count(group.z);
    let starts = cache_starts(group.z, head.z, 0u);
    let cells = result_cells(thread);

    prepare_decoding(thread);
    stage_keys(fetch_keys(starts, 0u, count, thread), thread);
    let query = load_queries(dot(head, q_strides), first_query, cells, thread);
    var softmax: Softmax;
    @unroll for (var r = 0u; r < RESULT_ROWS; r++) {
        softmax.maxima[r] = NO_MAXIMUM;
    }
    workgroupBarrier();

    let seen_by_all = fewest_visible(group.z, first_query, first_query + FRAGMENT_M - 1u, count);
    let seen_by_any = most_visible(group.z, tile_query, tile_query + TILE_QUERIES - 1u, count);
    // A hidden value still meets its weight of 0, so one that might be stale must not be read.
    let value_count = select(count, seen_by_any, LISTED);
    for (var first_key = 0u; first_key < seen_by_any; first_key += KEYS) {
        let values = fetch_values(starts, part, first_key, value_count, thread);
        var scores = multiply_keys(query.fragments, thread);
        stage_values(values, thread);
        workgroupBarrier();

        let next_keys = fetch_keys(starts, first_key + KEYS, count, thread);
        if first_key + KEYS > seen_by_all {
            hide(&scores, group.z, vec2u(first_query, first_key), count, cells);
        }
        raise_maxima(&softmax, scores, query.scales, thread);
        add_values(&softmax, scores, query.scales, thread);
        stage_keys(next_keys, thread);
        workgroupBarrier();
    }
    store_output(softmax, head, part, first_query, cells, thread);
}
