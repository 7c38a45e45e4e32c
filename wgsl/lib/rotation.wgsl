// One tensor of heads on its way through the norm, the scale and the rotation, and its place in a cache.

import package::lib::head::{PAIRS, Share, index_of, normed, turned};
import package::lib::types::In;

override NORMED: bool;
override WEIGHTED: bool;

var<storage, read> x: array<vec4<In>>;
var<storage, read> weight: array<vec4f>;

var<uniform> heads: u32;
var<uniform> x_strides: vec3u;
var<uniform> out_strides: vec3u;
var<uniform> first_slot: i32; // the position that the cache starts at
var<uniform> capacity: u32;
var<uniform> epsilon: f32;
var<uniform> scale: f32;

// Every thread of the workgroup must take part.
fn rotated(share: Share, thread: u32) -> vec4f {
    var value = vec4f();
    if share.inside {
        value = vec4f(x[index_of(share, x_strides)]);
    }
    @if(WEIGHTED) let factors = scale * weight[share.quad];
    @else let factors = vec4f(scale);
    @if(NORMED) value = normed(value, epsilon, thread);
    value *= factors;
    @if(PAIRS > 0u) value = turned(value, share.place, thread);
    return value;
}

// The share with its token moved to its slot in the cache. One that has no slot is not inside.
fn in_cache(share: Share) -> Share {
    var moved = share;
    moved.head.y = share.place - u32(first_slot); // before the start, it wraps past the end
    moved.inside = share.inside && moved.head.y < capacity;
    return moved;
}
