// Walks the chunks of a head on matrix units, as chunks.wgsl describes. A subgroup keeps FRAGMENT_M columns of the state in registers.
//
// Everything is transposed, so that each result is the next left operand: a fragment's rows are the state's
// columns, and its columns are keys or tokens. Left operands are narrowed row by row, and the factors return in f32.

import package::delta::chunks::{CHUNK, KEYS, UNIT, chunk_count, first_chunk_of_head, first_chunk_of_key_head};
import package::delta::inputs::{
    KEY_WIDTH, QUERY_SCALE, STATEFUL, has_past, heads_per_key, out_strides, state_strides, tokens, v_strides, width,
};
import package::lib::fragment::{
    Elements, FRAGMENT_M, FRAGMENT_N, Left, RESULT_COLUMNS, RESULT_LENGTH, Result, Right, SUBGROUP, THREADS,
    elements_of, result_cells,
};
import package::lib::narrow::{NarrowStrip, PerRow, narrow, narrow_strip, raise_peaks, scales_for};

const TOKEN_FRAGMENTS = CHUNK / FRAGMENT_N;
const KEY_FRAGMENTS = KEYS / FRAGMENT_N;

// Operands and mixers travel in octets. A tile's rows have one more, which keeps them in different memory banks.
const OPERAND_ROW = KEYS / 8u;
const MIXER_ROW = CHUNK / 8u;
const OPERAND_OCTETS = 2u * CHUNK * OPERAND_ROW;
const MIXER_OCTETS = 2u * CHUNK * MIXER_ROW;
const OPERAND_LOADS = (OPERAND_OCTETS + THREADS - 1u) / THREADS;
const MIXER_LOADS = (MIXER_OCTETS + THREADS - 1u) / THREADS;

// The first rows of each half of a tile.
const QUERY_ROWS = 0u;
const KEY_ROWS = CHUNK;
const READS = 0u;
const WRITES = CHUNK;

var<storage, read> operands: array<vec4u>;
var<storage, read> mixers: array<vec4u>;
var<storage, read> gates: array<vec2f>;
var<storage, read> v: array<f32>;
var<storage, read_write> out: array<f32>;
var<storage, read_write> states: array<f32>;

var<workgroup> operand_tile: array<vec4u, 2u * CHUNK * (OPERAND_ROW + 1u)>;
var<workgroup> mixer_tile: array<vec4u, 2u * CHUNK * (MIXER_ROW + 1u)>;
var<workgroup> gate_tile: array<vec2f, CHUNK>;

alias Cells = array<vec2u, RESULT_LENGTH>; // (the state's column, a key or token within a fragment)
alias State = array<Elements, KEY_FRAGMENTS>;
alias PerToken = array<Elements, TOKEN_FRAGMENTS>;

// A thread's share of a chunk, which is on its way while the one before is worked on.
struct Loads {
    operands: array<vec4u, OPERAND_LOADS>,
    mixers: array<vec4u, MIXER_LOADS>,
    gate: vec2f,
    values: PerToken,
}

fn load_chunk(index: u32, group: vec3u, cells: Cells, thread: u32) -> Loads {
    let chunk = first_chunk_of_head(group.z, group.y) + index;
    let key_chunk = first_chunk_of_key_head(group.z, group.y / heads_per_key) + index;
    var loads: Loads;
    @unroll for (var i = 0u; i < OPERAND_LOADS; i++) {
        loads.operands[i] = operands[key_chunk * OPERAND_OCTETS + (i * THREADS + thread) % OPERAND_OCTETS];
    }
    @unroll for (var i = 0u; i < MIXER_LOADS; i++) {
        loads.mixers[i] = mixers[chunk * MIXER_OCTETS + (i * THREADS + thread) % MIXER_OCTETS];
    }
    loads.gate = gates[chunk * CHUNK + thread % CHUNK];
    @unroll for (var t = 0u; t < TOKEN_FRAGMENTS; t++) {
        @unroll for (var i = 0u; i < RESULT_LENGTH; i++) {
            let token = min(index * CHUNK + t * FRAGMENT_N + cells[i].y, tokens - 1u);
            loads.values[t][i] = v[dot(vec3u(group.z, token, group.y), v_strides) + min(cells[i].x, width - 1u)];
        }
    }
    return loads;
}

fn fill_tiles(loads: Loads, thread: u32) {
    @unroll for (var i = 0u; i < OPERAND_LOADS; i++) {
        let at = i * THREADS + thread;
        if (i + 1u) * THREADS <= OPERAND_OCTETS || at < OPERAND_OCTETS {
            operand_tile[at + at / OPERAND_ROW] = loads.operands[i];
        }
    }
    @unroll for (var i = 0u; i < MIXER_LOADS; i++) {
        let at = i * THREADS + thread;
        if (i + 1u) * THREADS <= MIXER_OCTETS || at < MIXER_OCTETS {
            mixer_tile[at + at / MIXER_ROW] = loads.mixers[i];
        }
    }
    if thread < CHUNK {
        gate_tile[thread] = loads.gate;
    }
}

fn operand_start(rows: u32, token_fragment: u32, key_fragment: u32) -> u32 {
    return (rows + token_fragment * FRAGMENT_N) * (OPERAND_ROW + 1u) + key_fragment * (FRAGMENT_N / 8u);
}

// The values of a product whose left operand was narrowed, and whose right one is in UNITs.
fn restored(product: Result, restore: PerRow, thread: u32) -> Elements {
    var elements = elements_of(product, thread);
    @unroll for (var i = 0u; i < RESULT_LENGTH; i++) {
        elements[i] *= restore[i / RESULT_COLUMNS] / UNIT;
    }
    return elements;
}

// Sᵀq and Sᵀk.
fn read_state(state: State, thread: u32) -> array<PerToken, 2> {
    var peaks: PerRow;
    @unroll for (var n = 0u; n < KEY_FRAGMENTS; n++) {
        raise_peaks(&peaks, state[n]);
    }
    let scales = scales_for(peaks);
    var products: array<Result, 2u * TOKEN_FRAGMENTS>;
    @unroll for (var n = 0u; n < KEY_FRAGMENTS; n++) {
        let left = narrow(state[n], scales, thread);
        @unroll for (var t = 0u; t < 2u * TOKEN_FRAGMENTS; t++) {
            let right = subgroupMatrixLoad<Right>(&operand_tile, operand_start(QUERY_ROWS, t, n), true, OPERAND_ROW + 1u);
            products[t] = subgroupMatrixMultiplyAccumulate(left, right, products[t]);
        }
    }
    var read: array<PerToken, 2>;
    @unroll for (var t = 0u; t < 2u * TOKEN_FRAGMENTS; t++) {
        read[t / TOKEN_FRAGMENTS][t % TOKEN_FRAGMENTS] = restored(products[t], scales.restore, thread);
    }
    return read;
}

fn residuals_of(values: PerToken, recalled: PerToken, cells: Cells) -> PerToken {
    var residuals: PerToken;
    @unroll for (var t = 0u; t < TOKEN_FRAGMENTS; t++) {
        @unroll for (var i = 0u; i < RESULT_LENGTH; i++) {
            let gate = gate_tile[t * FRAGMENT_N + cells[i].y];
            residuals[t][i] = gate.x * (values[t][i] - gate.y * recalled[t][i]);
        }
    }
    return residuals;
}

// Σⱼ mixer[t, j]·rⱼ, for READS or WRITES.
fn mix_residuals(rows: u32, residuals: NarrowStrip, thread: u32) -> PerToken {
    var mixed: PerToken;
    @unroll for (var t = 0u; t < TOKEN_FRAGMENTS; t++) {
        var product = Result();
        @unroll for (var j = 0u; j <= t; j++) {
            let start = (rows + t * FRAGMENT_N) * (MIXER_ROW + 1u) + j * (FRAGMENT_N / 8u);
            let right = subgroupMatrixLoad<Right>(&mixer_tile, start, true, MIXER_ROW + 1u);
            product = subgroupMatrixMultiplyAccumulate(residuals.fragments[j], right, product);
        }
        mixed[t] = restored(product, residuals.restore, thread);
    }
    return mixed;
}

fn write_outputs(from_state: PerToken, within: PerToken, start: vec3u, cells: Cells) {
    @unroll for (var t = 0u; t < TOKEN_FRAGMENTS; t++) {
        @unroll for (var i = 0u; i < RESULT_LENGTH; i++) {
            let slot = t * FRAGMENT_N + cells[i].y;
            let result = QUERY_SCALE * fma(gate_tile[slot].y, from_state[t][i], within[t][i]);
            if start.y + slot < tokens && cells[i].x < width {
                out[dot(start, out_strides) + slot * out_strides.y + cells[i].x] = result;
            }
        }
    }
}

fn write_state(state: ptr<function, State>, changes: NarrowStrip, thread: u32) {
    let decay = gate_tile[CHUNK - 1u].y;
    @unroll for (var n = 0u; n < KEY_FRAGMENTS; n++) {
        var product = Result();
        @unroll for (var t = 0u; t < TOKEN_FRAGMENTS; t++) {
            let keys = subgroupMatrixLoad<Right>(&operand_tile, operand_start(KEY_ROWS, t, n), false, OPERAND_ROW + 1u);
            product = subgroupMatrixMultiplyAccumulate(changes.fragments[t], keys, product);
        }
        let added = restored(product, changes.restore, thread);
        @unroll for (var i = 0u; i < RESULT_LENGTH; i++) {
            (*state)[n][i] = fma(decay, (*state)[n][i], added[i]);
        }
    }
}

@compute @workgroup_size(THREADS)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) thread: u32) {
    var cells = result_cells(thread);
    @unroll for (var i = 0u; i < RESULT_LENGTH; i++) {
        cells[i].x += (group.x * THREADS + thread) / SUBGROUP * FRAGMENT_M;
    }
    var loads = load_chunk(0u, group, cells, thread);

    let first_row = dot(group.zy, state_strides.xy);
    var state: State;
    @if(STATEFUL) if has_past(group.z) {
        @unroll for (var n = 0u; n < KEY_FRAGMENTS; n++) {
            @unroll for (var i = 0u; i < RESULT_LENGTH; i++) {
                let key = n * FRAGMENT_N + cells[i].y;
                let entry = states[first_row + min(key, KEY_WIDTH - 1u) * state_strides.z + min(cells[i].x, width - 1u)];
                state[n][i] = select(0.0, entry, key < KEY_WIDTH);
            }
        }
    }

    for (var index = 0u; index < chunk_count(); index++) {
        fill_tiles(loads, thread);
        let values = loads.values;
        workgroupBarrier();
        loads = load_chunk(min(index + 1u, chunk_count() - 1u), group, cells, thread);

        let read = read_state(state, thread);
        let residuals = narrow_strip(residuals_of(values, read[1], cells), thread);
        let changes = narrow_strip(mix_residuals(WRITES, residuals, thread), thread);
        write_outputs(read[0], mix_residuals(READS, residuals, thread), vec3u(group.z, index * CHUNK, group.y), cells);
        write_state(&state, changes, thread);
        workgroupBarrier();
    }

    @if(STATEFUL) @unroll for (var n = 0u; n < KEY_FRAGMENTS; n++) {
        @unroll for (var i = 0u; i < RESULT_LENGTH; i++) {
            let key = n * FRAGMENT_N + cells[i].y;
            if key < KEY_WIDTH && cells[i].x < width {
                states[first_row + key * state_strides.z + cells[i].x] = state[n][i];
            }
        }
    }
}
