// Adds biases to q, k and v, and norms and turns q and k, in place. The
// first workgroups of a sequence take q, the next k and the last v. Any of the three may be absent.

import package::lib::head::{PAIRS, Share, index_of, normed, share_of, turned};
import package::lib::team::THREADS;
import package::lib::types::In;

override HAS_Q: bool;
override Q_BIASED: bool;
override Q_NORMS: bool;
override Q_WEIGHTED: bool;
override HAS_K: bool;
override K_BIASED: bool;
override K_NORMS: bool;
override K_WEIGHTED: bool;
override HAS_V: bool;

var<storage, read_write> q: array<vec4<In>>;
var<storage, read_write> k: array<vec4<In>>;
var<storage, read_write> v: array<vec4<In>>;
var<storage, read> q_bias: array<vec4f>;
var<storage, read> k_bias: array<vec4f>;
var<storage, read> v_bias: array<vec4f>;
var<storage, read> q_weight: array<vec4f>;
var<storage, read> k_weight: array<vec4f>;

var<uniform> q_strides: vec3u;
var<uniform> k_strides: vec3u;
var<uniform> v_strides: vec3u;
var<uniform> bias_scale: f32;
var<uniform> first_k_group: u32;
var<uniform> first_v_group: u32;

// These have a component for q, one for k, and one for v if it needs one.
var<uniform> heads: vec3u;
var<uniform> bias_strides: vec3u;
var<uniform> epsilons: vec2f;
var<uniform> scales: vec2f;

fn rotate_q(share: Share, thread: u32) {
    var value = vec4f();
    if share.inside {
        value = vec4f(q[index_of(share, q_strides)]);
        @if(Q_BIASED) value += bias_scale * q_bias[share.head.z * bias_strides.x + share.quad];
    }
    @if(Q_NORMS) value = scales.x * normed(value, epsilons.x, thread);
    @if(Q_WEIGHTED) value *= q_weight[share.quad];
    @if(PAIRS > 0u) value = turned(value, share.place, thread);
    if share.inside {
        q[index_of(share, q_strides)] = vec4<In>(value);
    }
}

fn rotate_k(share: Share, thread: u32) {
    var value = vec4f();
    if share.inside {
        value = vec4f(k[index_of(share, k_strides)]);
        @if(K_BIASED) value += bias_scale * k_bias[share.head.z * bias_strides.y + share.quad];
    }
    @if(K_NORMS) value = scales.y * normed(value, epsilons.y, thread);
    @if(K_WEIGHTED) value *= k_weight[share.quad];
    @if(PAIRS > 0u) value = turned(value, share.place, thread);
    if share.inside {
        k[index_of(share, k_strides)] = vec4<In>(value);
    }
}

fn bias_v(share: Share) {
    if share.inside {
        let at = index_of(share, v_strides);
        v[at] = vec4<In>(vec4f(v[at]) + bias_scale * v_bias[share.head.z * bias_strides.z + share.quad]);
    }
}

@compute @workgroup_size(THREADS)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) thread: u32) {
    if group.x < first_k_group {
        @if(HAS_Q) rotate_q(share_of(group.y, group.x, heads.x, thread), thread);
    } else if group.x < first_v_group {
        @if(HAS_K) rotate_k(share_of(group.y, group.x - first_k_group, heads.y, thread), thread);
    } else {
        @if(HAS_V) bias_v(share_of(group.y, group.x - first_v_group, heads.z, thread));
    }
}
