// Walks the chunks of a head in f32, as chunks.wgsl describes. A workgroup keeps QUADS quads of the state's columns.
// A thread has one of those: for one token as it reads the state, and for some of the keys as it writes.

import package::delta::chunks::{CHUNK, KEYS, chunk_count, first_chunk_of_head, first_chunk_of_key_head};
import package::delta::inputs::{
    KEY_WIDTH, QUERY_SCALE, STATEFUL, has_past, heads_per_key, out_strides, state_strides, tokens, v_strides, width,
};

override QUADS: u32;

const ROW = KEYS / 4u; // quads

var<storage, read> operands: array<vec4f>;
var<storage, read> mixers: array<vec4f>;
var<storage, read> gates: array<vec2f>;
var<storage, read> v: array<vec4f>;
var<storage, read_write> out: array<vec4f>;
var<storage, read_write> states: array<vec4f>;

var<workgroup> state: array<vec4f, KEYS * QUADS>;
var<workgroup> residuals: array<vec4f, CHUNK * QUADS>;
var<workgroup> changes: array<vec4f, CHUNK * QUADS>;

// Neighbouring threads take the same key of neighbouring quads, and so reach different memory banks.
fn state_at(key: u32, quad: u32) -> u32 {
    return (key % 4u * ROW + key / 4u) * QUADS + quad;
}

// Sᵀq and Sᵀk, for the token whose query starts at a quad of the operands.
fn read_state(query: u32, quad: u32) -> array<vec4f, 2> {
    var sums: array<vec4f, 2>;
    for (var first = 0u; first < ROW; first += 8u) {
        @unroll for (var i = 0u; i < 8u; i++) {
            let queries = operands[query + first + i];
            let keys = operands[query + CHUNK * ROW + first + i];
            @unroll for (var j = 0u; j < 4u; j++) {
                let entries = state[(j * ROW + first + i) * QUADS + quad];
                sums[0] += queries[j] * entries;
                sums[1] += keys[j] * entries;
            }
        }
    }
    return sums;
}

// Σⱼ mixer[row, j]·rⱼ.
fn mix_residuals(row: u32, quad: u32) -> vec4f {
    var sum = vec4f();
    @unroll for (var i = 0u; i < CHUNK / 4u; i++) {
        let factors = mixers[row * (CHUNK / 4u) + i];
        @unroll for (var j = 0u; j < 4u; j++) {
            sum += factors[j] * residuals[(4u * i + j) * QUADS + quad];
        }
    }
    return sum;
}

fn write_state(first_key: u32, decay: f32, slot: u32, quad: u32) {
    for (var key_quad = slot; key_quad < ROW; key_quad += CHUNK) {
        var sums: array<vec4f, 4>;
        @unroll for (var t = 0u; t < CHUNK; t++) {
            let keys = operands[first_key + t * ROW + key_quad];
            let change = changes[t * QUADS + quad];
            @unroll for (var j = 0u; j < 4u; j++) {
                sums[j] += keys[j] * change;
            }
        }
        @unroll for (var j = 0u; j < 4u; j++) {
            let at = (j * ROW + key_quad) * QUADS + quad;
            state[at] = decay * state[at] + sums[j];
        }
    }
}

@compute @workgroup_size(CHUNK * QUADS)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) thread: u32) {
    let slot = thread / QUADS;
    let quad = thread % QUADS;
    let column = group.x * QUADS + quad;
    let first_row = dot(group.zy, state_strides.xy) + column;
    for (var key = slot; key < KEYS; key += CHUNK) {
        var entries = vec4f();
        @if(STATEFUL) if key < KEY_WIDTH && column < width && has_past(group.z) {
            entries = states[first_row + key * state_strides.z];
        }
        state[state_at(key, quad)] = entries;
    }
    workgroupBarrier();

    for (var index = 0u; index < chunk_count(); index++) {
        let chunk = first_chunk_of_head(group.z, group.y) + index;
        let first_query = 2u * (first_chunk_of_key_head(group.z, group.y / heads_per_key) + index) * CHUNK * ROW;
        let place = vec3u(group.z, index * CHUNK + slot, group.y);
        let gate = gates[chunk * CHUNK + slot];
        let value = v[dot(vec3u(place.x, min(place.y, tokens - 1u), place.z), v_strides) + min(column, width - 1u)];
        let read = read_state(first_query + slot * ROW, quad);
        residuals[thread] = gate.x * (value - gate.y * read[1]);
        workgroupBarrier();

        let result = QUERY_SCALE * (gate.y * read[0] + mix_residuals(2u * chunk * CHUNK + slot, quad));
        changes[thread] = mix_residuals((2u * chunk + 1u) * CHUNK + slot, quad);
        if place.y < tokens && column < width {
            out[dot(place, out_strides) + column] = result;
        }
        workgroupBarrier();

        write_state(first_query + CHUNK * ROW, gates[chunk * CHUNK + CHUNK - 1u].y, slot, quad);
        workgroupBarrier();
    }

    @if(STATEFUL) for (var key = slot; key < KEY_WIDTH && column < width; key += CHUNK) {
        states[first_row + key * state_strides.z] = state[state_at(key, quad)];
    }
}
