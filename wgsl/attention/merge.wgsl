// Joins the splits of attention/decode.wgsl. A team makes one quad of one head's output.

import package::attention::common::{NO_MAXIMUM, OCTETS, key_count, normaliser, queries, visible_keys};
import package::attention::output::store_quad;
import package::attention::splits::{SPLITS, keys_per_split, partial_index};
import package::lib::team::{TEAM, THREADS, team_max, team_sum};

const QUADS = 2u * OCTETS;
const THREAD_SPLITS = (SPLITS + TEAM - 1u) / TEAM;

var<storage, read> partial_outputs: array<vec4f>;
var<storage, read> partial_sums: array<vec2f>;

@compute @workgroup_size(THREADS)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) thread: u32) {
    let head = group.x;
    let quad = (group.y * THREADS + thread) / TEAM;
    let sequence = group.z / queries;
    let query = group.z % queries;
    let visible = visible_keys(sequence, query, key_count(sequence));
    let span = keys_per_split(visible);

    // Idle splits are loaded too and then dropped, so that the loads need not wait for the position.
    var sums: array<vec2f, THREAD_SPLITS>;
    var outputs: array<vec4f, THREAD_SPLITS>;
    var maximum = NO_MAXIMUM;
    @unroll for (var i = 0u; i < THREAD_SPLITS; i++) {
        let split = thread % TEAM + i * TEAM;
        let at = partial_index(group.z, head, min(split, SPLITS - 1u));
        let busy = split * span < visible;
        sums[i] = select(vec2f(NO_MAXIMUM, 0.0), partial_sums[at], busy);
        outputs[i] = select(vec4f(), partial_outputs[at * QUADS + min(quad, QUADS - 1u)], busy);
        maximum = max(maximum, sums[i].x);
    }
    maximum = team_max(vec4f(maximum), thread).x;

    var total = 0.0;
    var output = vec4f();
    @unroll for (var i = 0u; i < THREAD_SPLITS; i++) {
        let weight = exp2(sums[i].x - maximum);
        total += weight * sums[i].y;
        output += weight * outputs[i];
    }
    total = team_sum(vec4f(total), thread).x;
    output = team_sum(output, thread);
    if thread % TEAM == 0u && quad < QUADS {
        store_quad(vec3u(sequence, query, head), quad, output * normaliser(total));
    }
}
