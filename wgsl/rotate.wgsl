// Norms each head, scales it and turns it, into a tensor of the same shape or into a cache.

import package::lib::head::{index_of, nan, share_of};
import package::lib::numbers::LARGEST_F16;
import package::lib::rotation::{heads, in_cache, out_strides, rotated};
import package::lib::team::THREADS;
import package::lib::types::Out;

override APPENDS: bool; // out is a cache, indexed by position

var<storage, read_write> out: array<vec4<Out>>;

@compute @workgroup_size(THREADS)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) thread: u32) {
    var share = share_of(group.y, group.x, heads, thread);
    var value = rotated(share, thread);
    @if(APPENDS) {
        // An infinite key could be given a weight of 0 and go unnoticed. A NaN cannot.
        value = select(value, vec4f(nan), abs(value) > vec4f(LARGEST_F16));
        share = in_cache(share);
    }
    if share.inside {
        out[index_of(share, out_strides)] = vec4<Out>(value);
    }
}
