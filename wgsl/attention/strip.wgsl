// A strip is FRAGMENT_M queries with their running softmax, in the registers of a subgroup of attention/matrix.wgsl.
// This file brings strips in and takes them out.

import package::attention::common::{GATED, NO_MAXIMUM, WIDTH, gate_strides, normaliser, out_strides, q_strides, queries, score_scale};
import package::attention::stream::{FRAGMENT_OCTETS, PARTS, PART_FRAGMENTS, WIDTH_FRAGMENTS, packed};
import package::lib::fragment::{
    Elements, FRAGMENT_M, FRAGMENT_N, LEFT_LIKE_RESULT, Left, RESULT_COLUMNS, RESULT_LENGTH, RESULT_ROWS, RESULT_RUN, Result,
    SUBGROUP, THREADS, elements_of, left_from, result_cells, row_max, row_sum,
};
import package::lib::numbers::{exponent_of, f16_excess, power_of_two, sigmoid};
import package::lib::types::{In, Out};

override STRIPS: u32; // of a subgroup. They share each load of keys and values.
override PARKED: u32; // fragments of a strip's queries that stay in workgroup memory, for want of registers

const TILE_QUERIES = THREADS / SUBGROUP * STRIPS * FRAGMENT_M;

@if(RESULT_RUN == 2u) var<storage, read> q: array<vec2<In>>;
@else var<storage, read> q: array<In>;
@if(RESULT_RUN == 2u) var<storage, read> gate: array<vec2f>;
@else var<storage, read> gate: array<f32>;
@if(RESULT_RUN == 2u) var<storage, read_write> out: array<vec2<Out>>;
@else var<storage, read_write> out: array<Out>;

const PARKED_STRIDE = (PARKED * FRAGMENT_OCTETS) | 1u;
var<workgroup> parked: array<vec4u, TILE_QUERIES * PARKED_STRIDE>;

alias PerRow = array<f32, RESULT_ROWS>;

struct Strip {
    queries: array<Left, WIDTH_FRAGMENTS>, // from PARKED on
    scales: PerRow, // from a product to a score
    maxima: PerRow, // of the products, unscaled: the rounding of a scaled one would swamp large scores
    totals: PerRow, // over this lane's keys alone
    output: array<Result, PART_FRAGMENTS>,
}

// Where a subgroup's s-th strip starts among the workgroup's queries.
fn strip_start(s: u32, thread: u32) -> u32 {
    return thread / SUBGROUP * (STRIPS * FRAGMENT_M) + s * FRAGMENT_M;
}

fn parked_index(s: u32, d: u32, thread: u32) -> u32 {
    const STRIP_OCTETS = FRAGMENT_M * PARKED_STRIDE;
    return thread / SUBGROUP * (STRIPS * STRIP_OCTETS) + (s * STRIP_OCTETS + d * FRAGMENT_OCTETS);
}

fn parked_queries(s: u32, d: u32, thread: u32) -> Left {
    return subgroupMatrixLoad<Left>(&parked, parked_index(s, d, thread), false, PARKED_STRIDE);
}

// A query too large for f16 is divided by a power of two, which its scale restores.
// A small one takes what score_scale has above 1, which would otherwise magnify its underflow.
fn load_strip(head: vec3u, tile_query: u32, s: u32, thread: u32) -> Strip {
    let cells = result_cells(thread);
    let least_excess = clamp(-exponent_of(score_scale), -126, 0);
    var elements: array<Elements, WIDTH_FRAGMENTS>;
    var strip: Strip;
    @unroll for (var r = 0u; r < RESULT_ROWS; r++) {
        const FIRST = r * RESULT_COLUMNS;
        let query = min(tile_query + strip_start(s, thread) + cells[FIRST].x, queries - 1u);
        let row = (dot(head, q_strides) + query * q_strides.y) / RESULT_RUN;
        var peak = 0.0;
        @unroll for (var d = 0u; d < WIDTH_FRAGMENTS; d++) {
            @unroll for (var i = FIRST; i < FIRST + RESULT_COLUMNS; i++) {
                let run = vec2<In>(q[row + d * FRAGMENT_N / RESULT_RUN + cells[i - i % RESULT_RUN].y / RESULT_RUN]);
                elements[d][i] = f32(run[i % RESULT_RUN]);
                peak = max(peak, abs(elements[d][i]));
            }
        }
        let excess = max(f16_excess(row_max(peak)), least_excess);
        strip.scales[r] = score_scale * power_of_two(excess);
        strip.maxima[r] = NO_MAXIMUM;
        let shrink = power_of_two(-excess);
        @unroll for (var d = 0u; d < WIDTH_FRAGMENTS; d++) {
            @unroll for (var i = FIRST; i < FIRST + RESULT_COLUMNS; i++) {
                elements[d][i] *= shrink;
            }
        }
    }
    @unroll for (var d = 0u; d < WIDTH_FRAGMENTS; d++) {
        let left = left_from(elements[d], thread);
        @if(d < PARKED) subgroupMatrixStore(&parked, parked_index(s, d, thread), left, false, PARKED_STRIDE);
        @elif(LEFT_LIKE_RESULT) strip.queries[d] = packed(left, thread);
        @else strip.queries[d] = left;
    }
    return strip;
}

fn store_strip(strip: Strip, head: vec3u, part: u32, first_query: u32, thread: u32) {
    let cells = result_cells(thread);
    var factors: PerRow;
    @unroll for (var r = 0u; r < RESULT_ROWS; r++) {
        factors[r] = normaliser(row_sum(strip.totals[r]));
    }
    @unroll for (var d = 0u; d < PART_FRAGMENTS; d++) {
        let elements = elements_of(strip.output[d], thread);
        @unroll for (var i = 0u; i < RESULT_LENGTH; i += RESULT_RUN) {
            let row = vec3u(head.x, first_query + cells[i].x, head.z);
            let column = (part * WIDTH / PARTS + cells[i].y) / RESULT_RUN + d * FRAGMENT_N / RESULT_RUN;
            if row.y < queries {
                var run = vec2f(elements[i], elements[i + RESULT_RUN - 1u]) * factors[i / RESULT_COLUMNS];
                @if(GATED) run *= sigmoid(vec2f(gate[dot(row, gate_strides) / RESULT_RUN + column]).xyxy).xy;
                let at = dot(row, out_strides) / RESULT_RUN + column;
                @if(RESULT_RUN == 2u) out[at] = vec2<Out>(run);
                @else out[at] = Out(run.x);
            }
        }
    }
}
