// Walks a segment on matrix units, CHUNK_TOKENS at a time. A subgroup keeps FRAGMENT_M rows of the state in registers.
//
// A chunk's entries are its tokens' ranks. With Λ the running sum of log α, entry i of the output is
//
//   e^Λᵢ·Z·qᵢ + Σⱼ e^(Λᵢ−Λⱼ)·wⱼ·(kⱼ·qᵢ)·vⱼ
//
// over the entries j of its own token, where w = γ, and of earlier ones, where w = γ + the next β.
// Every operand is divided by a power of two that brings it to the top of f16's range: queries and
// keys token by token, the state and the values row by row. The factors return in f32.

import package::lib::fragment::{
    Elements, FRAGMENT_M, FRAGMENT_N, Left, RESULT_COLUMNS, RESULT_LENGTH, Result, Right, SUBGROUP, THREADS,
    elements_of, result_cells,
};
import package::lib::narrow::{NarrowStrip, PerRow, narrow, narrow_strip, raise_peaks, scales_for};
import package::scan::chunk::{Chunk, ENTRIES, OUTPUTS, SLOTS, STRIDE, SUBGROUPS, key_tile, place_of, query_tile, stage, tokens};
import package::scan::inputs::{RANK, heads, mix_x_at, x_at};
import package::scan::window::{TILE_COLUMNS, segments, share_index, state_index, tile_corner};

override CHUNK_TOKENS: u32; // at most SUBGROUP

const ENTRY_FRAGMENTS = ENTRIES / FRAGMENT_N;
const COLUMN_FRAGMENTS = TILE_COLUMNS / FRAGMENT_N;

// Keeps the product of a query and a key, both below 2^15, within f16.
const SCORE_UNIT = f32(TILE_COLUMNS) * 65536.0;

var<storage, read_write> states: array<f32>;
var<storage, read_write> decays: array<f32>;
var<storage, read_write> shares: array<f32>;

const SCORE_STRIDE = ENTRIES + 8u;
var<workgroup> scores: array<f16, ENTRIES * SCORE_STRIDE>; // [j, i]

alias Cells = array<vec2u, RESULT_LENGTH>;
alias State = array<Elements, COLUMN_FRAGMENTS>;
alias Values = array<Elements, ENTRY_FRAGMENTS>;

fn queries_at(entry_fragment: u32, column_fragment: u32) -> Right {
    return subgroupMatrixLoad<Right>(&query_tile, (entry_fragment * STRIDE * 2u + column_fragment) * (FRAGMENT_N / 2u), true, STRIDE);
}

fn write_scores(cells: Cells, thread: u32) {
    for (var block = thread / SUBGROUP; block < ENTRIES / FRAGMENT_M * ENTRY_FRAGMENTS; block += SUBGROUPS) {
        let corner = vec2u(block / ENTRY_FRAGMENTS * FRAGMENT_M, block % ENTRY_FRAGMENTS * FRAGMENT_N);
        var product = Result();
        @unroll for (var n = 0u; n < COLUMN_FRAGMENTS; n++) {
            let keys = subgroupMatrixLoad<Left>(&key_tile, corner.x * STRIDE + n * FRAGMENT_N / 2u, false, STRIDE);
            product = subgroupMatrixMultiplyAccumulate(keys, queries_at(block % ENTRY_FRAGMENTS, n), product);
        }
        let elements = elements_of(product, thread);
        @unroll for (var i = 0u; i < RESULT_LENGTH; i++) {
            let cell = corner + cells[i];
            let slots = cell / RANK;
            let w = select(tokens[slots.x].onward, tokens[slots.x].own, slots.x == slots.y);
            let score = elements[i] / SCORE_UNIT * w * exp(tokens[slots.y].least_decay - tokens[slots.x].decay);
            scores[cell.x * SCORE_STRIDE + cell.y] = f16(select(0.0, score, slots.x <= slots.y));
        }
    }
}

// [row, entry], before the tokens' scales.
fn load_values(chunk: Chunk, cells: Cells) -> Values {
    var values: Values;
    @unroll for (var j = 0u; j < ENTRY_FRAGMENTS; j++) {
        @unroll for (var i = 0u; i < RESULT_LENGTH; i++) {
            let row = chunk.corner.x + cells[i].x;
            let entry = j * FRAGMENT_N + cells[i].y;
            values[j][i] = x_at(place_of(chunk, entry / RANK), row) * mix_x_at(chunk.start.z, entry % RANK, row);
        }
    }
    return values;
}

// With onward, the values as they reach the chunk's end.
fn weigh(values: Values, onward: bool, cells: Cells) -> Values {
    var weighed: Values;
    @unroll for (var j = 0u; j < ENTRY_FRAGMENTS; j++) {
        @unroll for (var i = 0u; i < RESULT_LENGTH; i++) {
            let slot = (j * FRAGMENT_N + cells[i].y) / RANK;
            let reach = select(1.0, tokens[slot].onward * exp(tokens[SLOTS - 1u].decay - tokens[slot].decay), onward);
            weighed[j][i] = values[j][i] * (tokens[slot].value_scale * reach);
        }
    }
    return weighed;
}

// Z·q, as [row, entry].
fn read_state(state: State, thread: u32) -> Values {
    var peaks: PerRow;
    @unroll for (var n = 0u; n < COLUMN_FRAGMENTS; n++) {
        raise_peaks(&peaks, state[n]);
    }
    let scales = scales_for(peaks);
    var products: array<Result, ENTRY_FRAGMENTS>;
    @unroll for (var n = 0u; n < COLUMN_FRAGMENTS; n++) {
        let left = narrow(state[n], scales, thread);
        @unroll for (var e = 0u; e < ENTRY_FRAGMENTS; e++) {
            products[e] = subgroupMatrixMultiplyAccumulate(left, queries_at(e, n), products[e]);
        }
    }
    var read: Values;
    @unroll for (var e = 0u; e < ENTRY_FRAGMENTS; e++) {
        let elements = elements_of(products[e], thread);
        @unroll for (var i = 0u; i < RESULT_LENGTH; i++) {
            read[e][i] = elements[i] * scales.restore[i / RESULT_COLUMNS];
        }
    }
    return read;
}

fn write_shares(from_state: Values, values: NarrowStrip, chunk: Chunk, cells: Cells, thread: u32) {
    @unroll for (var e = 0u; e < ENTRY_FRAGMENTS; e++) {
        var product = Result();
        @unroll for (var j = 0u; j < ENTRY_FRAGMENTS; j++) {
            @if(j * FRAGMENT_N / RANK <= (e * FRAGMENT_N + FRAGMENT_N - 1u) / RANK) {
                let right = subgroupMatrixLoad<Right>(&scores, (j * SCORE_STRIDE + e) * FRAGMENT_N, false, SCORE_STRIDE);
                product = subgroupMatrixMultiplyAccumulate(values.fragments[j], right, product);
            }
        }
        let elements = elements_of(product, thread);
        @unroll for (var i = 0u; i < RESULT_LENGTH; i++) {
            let entry = e * FRAGMENT_N + cells[i].y;
            let slot = entry / RANK;
            let decay = tokens[slot].decay;
            let within = elements[i] * values.restore[i / RESULT_COLUMNS] * (SCORE_UNIT * exp(decay - tokens[slot].least_decay));
            let share = (exp(decay) * from_state[e][i] + within) * tokens[slot].query_scale;
            if slot < chunk.count {
                shares[share_index(place_of(chunk, slot), entry % RANK, chunk.corner + vec2u(cells[i].x, 0u))] = share;
            }
        }
    }
}

fn advance(state: ptr<function, State>, values: NarrowStrip, thread: u32) {
    let decay = exp(tokens[SLOTS - 1u].decay);
    @unroll for (var n = 0u; n < COLUMN_FRAGMENTS; n++) {
        var product = Result();
        @unroll for (var j = 0u; j < ENTRY_FRAGMENTS; j++) {
            let keys = subgroupMatrixLoad<Right>(&key_tile, (j * STRIDE * 2u + n) * (FRAGMENT_N / 2u), false, STRIDE);
            product = subgroupMatrixMultiplyAccumulate(values.fragments[j], keys, product);
        }
        let elements = elements_of(product, thread);
        @unroll for (var i = 0u; i < RESULT_LENGTH; i++) {
            (*state)[n][i] = fma(elements[i], values.restore[i / RESULT_COLUMNS], decay * (*state)[n][i]);
        }
    }
}

@compute @workgroup_size(THREADS)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) thread: u32) {
    let head = group.y;
    let segment = segments[group.z];
    let ends_run = segment.w != 0u;
    let corner = tile_corner(group.x) + vec2u(thread / SUBGROUP * FRAGMENT_M, 0u);
    let cells = result_cells(thread);

    var state: State;
    @if(OUTPUTS) @unroll for (var n = 0u; n < COLUMN_FRAGMENTS; n++) {
        @unroll for (var i = 0u; i < RESULT_LENGTH; i++) {
            state[n][i] = states[state_index(group.z, head, corner + cells[i] + vec2u(0u, n * FRAGMENT_N))];
        }
    }

    // Nothing follows the last segment, so nothing needs to know what it adds.
    let count = select(segment.z, 0u, !OUTPUTS && ends_run);
    var total_decay = 0.0;
    for (var first = 0u; first < count; first += CHUNK_TOKENS) {
        let chunk = Chunk(vec3u(segment.x, segment.y + first, head), min(CHUNK_TOKENS, count - first), corner);
        let values = load_values(chunk, cells);
        stage(chunk, thread);
        workgroupBarrier();
        @if(OUTPUTS) {
            write_scores(cells, thread);
            let from_state = read_state(state, thread);
            workgroupBarrier();
            write_shares(from_state, narrow_strip(weigh(values, false, cells), thread), chunk, cells, thread);
        }
        advance(&state, narrow_strip(weigh(values, true, cells), thread), thread);
        total_decay += tokens[SLOTS - 1u].decay;
        workgroupBarrier();
    }

    if ends_run == OUTPUTS {
        @unroll for (var n = 0u; n < COLUMN_FRAGMENTS; n++) {
            @unroll for (var i = 0u; i < RESULT_LENGTH; i++) {
                states[state_index(group.z, head, corner + cells[i] + vec2u(0u, n * FRAGMENT_N))] = state[n][i];
            }
        }
    }
    @if(!OUTPUTS) if group.x == 0u && thread == 0u {
        decays[group.z * heads + head] = total_decay;
    }
}
