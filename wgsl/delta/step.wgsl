// The gated delta rule, token by token. A team keeps a quad of the state's columns in registers.

import package::delta::inputs::{
    KEY_QUADS, KEY_WIDTH, QUERY_SCALE, QueryKey, STATEFUL, gates_at, has_past, heads_per_key, inverse_lengths,
    out_strides, query_key, state_strides, tokens, v_strides, width,
};
import package::lib::team::{TEAM, THREADS, team_sum};

const HELD = (KEY_QUADS + TEAM - 1u) / TEAM; // quads of keys

var<storage, read> v: array<vec4f>;
var<storage, read_write> out: array<vec4f>;
var<storage, read_write> states: array<vec4f>;

fn key_of(held: u32, thread: u32) -> u32 {
    return 4u * (held / 4u * TEAM + thread % TEAM) + held % 4u;
}

@compute @workgroup_size(THREADS)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) thread: u32) {
    let column = group.x * (THREADS / TEAM) + thread / TEAM;
    let inside = column < width;
    let first_row = dot(group.zy, state_strides.xy) + column;

    var state: array<vec4f, 4u * HELD>;
    @if(STATEFUL) if inside && has_past(group.z) {
        @unroll for (var i = 0u; i < 4u * HELD; i++) {
            if key_of(i, thread) < KEY_WIDTH {
                state[i] = states[first_row + key_of(i, thread) * state_strides.z];
            }
        }
    }

    for (var token = 0u; token < tokens; token++) {
        let place = vec3u(group.z, token, group.y);
        let value = v[dot(place, v_strides) + min(column, width - 1u)];
        let gates = gates_at(place);
        var held: array<QueryKey, HELD>;
        var products = vec4f(); // q·q, k·k and q·k
        var read = vec4f();
        var recalled = vec4f();
        @unroll for (var i = 0u; i < HELD; i++) {
            let pair = query_key(vec3u(place.xy, place.z / heads_per_key), i * TEAM + thread % TEAM);
            held[i] = pair;
            products += vec4f(dot(pair.query, pair.query), dot(pair.key, pair.key), dot(pair.query, pair.key), 0.0);
            @unroll for (var j = 0u; j < 4u; j++) {
                read += pair.query[j] * state[4u * i + j];
                recalled += pair.key[j] * state[4u * i + j];
            }
        }
        products = team_sum(products, thread);
        read = team_sum(read, thread);
        recalled = team_sum(recalled, thread);

        let norms = inverse_lengths(vec4f(products.xy, 0.0, 0.0));
        let decay = exp(gates.y);
        let change = gates.x * norms.y * (value - decay * norms.y * recalled);
        @unroll for (var i = 0u; i < 4u * HELD; i++) {
            state[i] = decay * state[i] + held[i / 4u].key[i % 4u] * change;
        }
        if inside && thread % TEAM == 0u {
            out[dot(place, out_strides) + column] = QUERY_SCALE * norms.x * (decay * read + products.z * change);
        }
    }

    @if(STATEFUL) @unroll for (var i = 0u; i < 4u * HELD; i++) {
        if inside && key_of(i, thread) < KEY_WIDTH {
            states[first_row + key_of(i, thread) * state_strides.z] = state[i];
        }
    }
}
