// Norms each head, scales it and turns it, into a tensor of the same shape or into a cache.

import package::lib::head::{PAIRS, index_of, nan, normed, share_of, turned};
import package::lib::numbers::LARGEST_F16;
import package::lib::team::THREADS;
import package::lib::types::{In, Out};

override NORMS: bool;
override WEIGHTED: bool;
override APPENDS: bool; // out is a cache, indexed by position

var<storage, read> x: array<vec4<In>>;
var<storage, read> weight: array<vec4f>;
var<storage, read_write> out: array<vec4<Out>>;

var<uniform> heads: u32;
var<uniform> x_strides: vec3u;
var<uniform> out_strides: vec3u;
var<uniform> first_slot: i32; // the position that the cache starts at
var<uniform> capacity: u32;
var<uniform> epsilon: f32;
var<uniform> scale: f32;

@compute @workgroup_size(THREADS)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) thread: u32) {
    let share = share_of(group.y, group.x, heads, thread);
    var value = vec4f();
    if share.inside {
        value = vec4f(x[index_of(share, x_strides)]);
    }
    @if(WEIGHTED) let factors = scale * weight[share.quad];
    @else let factors = vec4f(scale);
    @if(NORMS) value = normed(value, epsilon, thread);
    value *= factors;
    @if(PAIRS > 0u) value = turned(value, share.place, thread);

    @if(APPENDS) {
        // An infinite key could be given a weight of 0 and go unnoticed. A NaN cannot.
        value = select(value, vec4f(nan), abs(value) > vec4f(LARGEST_F16));
        let slot = share.place - u32(first_slot); // before the start, it wraps past the end
        if share.inside && slot < capacity {
            out[dot(vec3u(share.head.x, slot, share.head.z), out_strides) + share.quad] = vec4<Out>(value);
        }
    } @else {
        if share.inside {
            out[index_of(share, out_strides)] = vec4<Out>(value);
        }
    }
}
