// Norms one head, turns its pairs (j, j + PAIRS) by its token's angles, and scales it. A team takes one head, a quad a thread.
// Strides are those of (sequence, token, head), in quads.

import package::lib::numbers::LARGEST_F16;
import package::lib::team::{TEAM, THREADS, team_sum};
import package::lib::types::{In, Out};

override WIDTH: u32; // the rest of a last quad is zero
override PAIRS: u32;
override NORMS: bool;
override WEIGHTED: bool;
override POSITIONED: bool;
override APPENDS: bool; // out is a cache, indexed by position

const QUADS = (WIDTH + 3u) / 4u;

var<storage, read> x: array<vec4<In>>;
var<storage, read> weight: array<vec4f>;
var<storage, read> table: array<vec2f>;
var<storage, read> position: array<u32>;
var<storage, read_write> out: array<vec4<Out>>;

var<uniform> counts: vec3u;
var<uniform> x_strides: vec3u;
var<uniform> out_strides: vec3u;
var<uniform> table_rows: u32;
var<uniform> capacity: u32;
var<uniform> epsilon: f32;
var<uniform> scale: f32;
var<uniform> nan: f32;

var<workgroup> heads: array<vec4f, THREADS>;

fn turn(value: vec4f, place: u32, thread: u32) -> vec4f {
    heads[thread] = value;
    workgroupBarrier();
    var turned = value;
    @unroll for (var i = 0u; i < 4u; i++) {
        let j = thread % TEAM * 4u + i;
        if j < 2u * PAIRS {
            let partner = (j + PAIRS) % (2u * PAIRS);
            let angle = table[min(place, table_rows - 1u) * PAIRS + j % PAIRS];
            let other = heads[thread - thread % TEAM + partner / 4u][partner % 4u];
            turned[i] = value[i] * angle.x + other * select(angle.y, -angle.y, j < PAIRS);
        }
    }
    return select(vec4f(nan), turned, place < table_rows);
}

@compute @workgroup_size(THREADS)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) thread: u32) {
    let unit = group.x * (THREADS / TEAM) + thread / TEAM;
    let head = vec3u(group.y, unit / counts.z, unit % counts.z);
    let quad = thread % TEAM;
    let inside = head.y < counts.y && quad < QUADS;

    @if(POSITIONED) let place = min(position[head.x], 0x7fffffffu) + head.y;
    @else let place = head.y;

    var value = vec4f();
    if inside {
        value = vec4f(x[dot(head, x_strides) + quad]);
    }
    @if(WEIGHTED) let factors = scale * weight[min(quad, QUADS - 1u)];
    @else let factors = vec4f(scale);
    @if(NORMS) value *= inverseSqrt(team_sum(vec4f(dot(value, value)), thread).x / f32(WIDTH) + epsilon);
    value *= factors;
    @if(PAIRS > 0u) value = turn(value, place, thread);

    @if(APPENDS) {
        // An infinite key could be given a weight of 0 and go unnoticed. A NaN cannot.
        value = select(value, vec4f(nan), abs(value) > vec4f(LARGEST_F16));
        if inside && place < capacity {
            out[dot(vec3u(head.x, place, head.z), out_strides) + quad] = vec4<Out>(value);
        }
    } @else {
        if inside {
            out[dot(head, out_strides) + quad] = vec4<Out>(value);
        }
    }
}
