// The norm and the rotation of one head of queries or keys. A team takes the head, a quad a thread,
// and every thread of the workgroup must take part. Strides are those of (sequence, token, head), in quads.

import package::lib::numbers::inverse_rms;
import package::lib::team::{TEAM, THREADS, team_sum};

override WIDTH: u32; // the rest of a last quad is zero
override PAIRS: u32;
override POSITIONED: bool;

const QUADS = (WIDTH + 3u) / 4u;

var<storage, read> table: array<vec2f>;
var<storage, read> position: array<u32>;

var<uniform> tokens: u32;
var<uniform> table_rows: u32;
var<uniform> nan: f32;

var<workgroup> exchange: array<vec4f, THREADS>;

// A thread's share of the work. One that has none is given a head and a quad that it may read.
struct Share {
    head: vec3u,
    quad: u32,
    place: u32, // the token's position
    inside: bool,
}

// The workgroups of a sequence take its tokens' heads in order.
fn share_of(sequence: u32, group: u32, heads: u32, thread: u32) -> Share {
    let unit = group * (THREADS / TEAM) + thread / TEAM;
    let token = unit / heads;
    let quad = thread % TEAM;
    @if(POSITIONED) let place = min(position[sequence], 0x7fffffffu) + token;
    @else let place = token;
    return Share(vec3u(sequence, min(token, tokens - 1u), unit % heads), min(quad, QUADS - 1u), place, token < tokens && quad < QUADS);
}

fn index_of(share: Share, strides: vec3u) -> u32 {
    return dot(share.head, strides) + share.quad;
}

// A thread that has no share must pass zeros.
fn normed(value: vec4f, epsilon: f32, thread: u32) -> vec4f {
    return value * inverse_rms(team_sum(vec4f(dot(value, value)), thread), WIDTH, epsilon).x;
}

// Turns the pairs (j, j + PAIRS) by the angles of a position.
fn turned(value: vec4f, place: u32, thread: u32) -> vec4f {
    exchange[thread] = value;
    workgroupBarrier();
    var result = value;
    @unroll for (var i = 0u; i < 4u; i++) {
        let j = thread % TEAM * 4u + i;
        if j < 2u * PAIRS {
            let partner = (j + PAIRS) % (2u * PAIRS);
            let angle = table[min(place, table_rows - 1u) * PAIRS + j % PAIRS];
            let other = exchange[thread - thread % TEAM + partner / 4u][partner % 4u];
            result[i] = value[i] * angle.x + other * select(angle.y, -angle.y, j < PAIRS);
        }
    }
    return select(vec4f(nan), result, place < table_rows);
}
