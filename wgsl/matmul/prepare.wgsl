// Writes the table of activations. One workgroup scales one token to the top of f16's range,
// so that narrowing neither overflows nor flushes what matters.

import package::formats::weights::PAIR_DISTANCE;
import package::lib::numbers::{f16_excess, largest, power_of_two};
import package::lib::team::{THREADS, team_max};
import package::matmul::input::{load_x, x_quads};
import package::matmul::table::{BLOCK_OCTETS, OCTET_STRIDE, STEP_BLOCKS, STEP_STRIDE, steps, table_start};

var<storage, read_write> table: array<vec4u>;
var<storage, read_write> token_scales: array<f32>;

// Eight inputs as f16, in the order of the weights' block_octet.
fn narrow_octet(low: vec4f, high: vec4f) -> vec4u {
    let inputs = array(low, high);
    var pairs: vec4u;
    @unroll for (var pair = 0u; pair < 4u; pair++) {
        const FIRST = pair + pair / PAIR_DISTANCE * PAIR_DISTANCE;
        const SECOND = FIRST + PAIR_DISTANCE;
        pairs[pair] = bitcast<u32>(vec2<f16>(vec2f(inputs[FIRST / 4u][FIRST % 4u], inputs[SECOND / 4u][SECOND % 4u])));
    }
    return pairs;
}

@compute @workgroup_size(THREADS)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) thread: u32) {
    let token = group.x;
    var peaks = vec4f();
    for (var quad = thread; quad < x_quads; quad += 4u * THREADS) {
        @unroll for (var i = 0u; i < 4u; i++) {
            peaks = max(peaks, abs(load_x(token, quad + i * THREADS)));
        }
    }
    let excess = f16_excess(team_max(vec4f(largest(peaks)), thread).x);
    if thread == 0u {
        token_scales[token] = power_of_two(excess);
    }

    let shrink = power_of_two(-excess);
    for (var octet = thread; octet < steps * STEP_BLOCKS * BLOCK_OCTETS; octet += THREADS) {
        let block = octet / BLOCK_OCTETS;
        let at = table_start(token, block % STEP_BLOCKS) + block / STEP_BLOCKS * STEP_STRIDE + octet % BLOCK_OCTETS * OCTET_STRIDE;
        table[at] = narrow_octet(load_x(token, 2u * octet) * shrink, load_x(token, 2u * octet + 1u) * shrink);
    }
}
