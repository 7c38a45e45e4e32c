// Flash attention on matrix units. A subgroup keeps its queries, their scores and their
// output in registers, while the workgroup streams the keys and values through its memory.
//
// A softmax is the same under any maximum that keeps its weights in range, so the maxima are raised, and the output
// rescaled, only where scores outgrow them or some are hidden. The steps in between have a loop of their own: with a
// branch in its place, NVIDIA's compiler copies the whole output from register to register in every step.

import package::attention::cache::{cache_starts, prepare_decoding};
import package::attention::common::{LISTED, fewest_visible, held_keys, key_count, most_visible};
import package::attention::grid::tile_of;
import package::attention::softmax::{Strips, add_values, hide, multiply_keys, outgrows_maxima, raise_maxima};
import package::attention::stream::{KEYS, PARTS, Source, fetch_keys, fetch_values, stage_keys, stage_values};
import package::attention::strip::{PARKED, STRIPS, TILE_QUERIES, load_strip, store_strip, strip_start};
import package::lib::fragment::THREADS;

// Where registers are short, an H100 is up to a seventh faster with keys and values fetched in one place.
const FETCH_TOGETHER = PARKED > 0u;

// The first key of the last step in which a score outgrew its maximum.
var<workgroup> outgrown_at: atomic<u32>;

@compute @workgroup_size(THREADS)
fn main(
    @builtin(workgroup_id) group: vec3u,
    @builtin(num_workgroups) groups: vec3u,
    @builtin(local_invocation_index) thread: u32,
) {
    let tile = tile_of(group / vec3u(PARTS, 1u, 1u), groups / vec3u(PARTS, 1u, 1u), TILE_QUERIES);
    let sequence = tile.head.x;
    let count = key_count(sequence);
    let seen_by_all = fewest_visible(sequence, tile.first_query, tile.first_query + TILE_QUERIES - 1u, count);
    let seen_by_any = most_visible(sequence, tile.first_query, tile.first_query + TILE_QUERIES - 1u, count);
    // A hidden value still meets its weight of 0, so one that might be stale must not be read.
    let value_count = select(held_keys(count), max(seen_by_any, 1u), LISTED);
    let source = Source(cache_starts(sequence, tile.head.z, 0u), group.x % PARTS, held_keys(count) - 1u, value_count - 1u);

    prepare_decoding(thread);
    stage_keys(fetch_keys(source, 0u, thread), thread);
    atomicStore(&outgrown_at, 0u);
    var strips: Strips;
    @unroll for (var s = 0u; s < STRIPS; s++) {
        strips[s] = load_strip(tile.head, tile.first_query, s, thread);
    }
    workgroupBarrier();
    let first_values = fetch_values(source, 0u, thread);
    var scores = multiply_keys(&strips, thread);
    stage_values(first_values, thread);
    workgroupBarrier();

    var first_key = 0u;
    while first_key < seen_by_any {
        if first_key + KEYS > seen_by_all {
            hide(&scores, sequence, vec2u(tile.first_query, first_key), count, thread);
        }
        raise_maxima(&strips, scores, thread);
        var keys = fetch_keys(source, first_key + KEYS, thread);
        // Two strips leave this loop no register to spare, and small changes move its time by a tenth or more.
        loop {
            add_values(&strips, scores, thread);
            stage_keys(keys, thread);
            first_key += KEYS;
            let values = fetch_values(source, first_key, thread);
            @if(FETCH_TOGETHER) keys = fetch_keys(source, first_key + KEYS, thread);
            workgroupBarrier();

            scores = multiply_keys(&strips, thread);
            stage_values(values, thread);
            @if(!FETCH_TOGETHER) keys = fetch_keys(source, first_key + KEYS, thread);
            if outgrows_maxima(&strips, scores) {
                atomicStore(&outgrown_at, first_key);
            }
            workgroupBarrier();
            if atomicLoad(&outgrown_at) == first_key || first_key + KEYS > seen_by_all {
                break;
            }
        }
    }
    @unroll for (var s = 0u; s < STRIPS; s++) {
        store_strip(strips[s], tile.head, source.part, tile.first_query + strip_start(s, thread), thread);
    }
}
