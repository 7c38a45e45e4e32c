// The Walsh-Hadamard transform of a row that a team holds in registers.
// Every thread of the workgroup must take part.

import package::lib::team::{SHUFFLED, TEAM, THREADS};

override HELD: u32; // a power of two

const WIDTH = 4u * HELD * TEAM;

// One thread's quads of a row, at the places that share_quad gives.
alias Share = array<vec4f, HELD>;

// Quads that a thread exchanges at once. More would save barriers, and leave a core room for too few workgroups.
const EXCHANGED = min(HELD, 2u);

var<workgroup> exchange: array<array<vec4f, THREADS>, EXCHANGED>;

// Neighbouring threads hold neighbouring quads, so that their loads coalesce.
fn share_quad(thread: u32, i: u32) -> u32 {
    return thread % TEAM + i * TEAM;
}

// H·row. Each bit of a column's index takes one stage of butterflies, in any order:
// those within a thread, then those that shuffles reach, then the rest through memory.
fn hadamard(row: Share, thread: u32) -> Share {
    var share = within_thread(row);
    @unroll for (var bit = 1u; bit < SHUFFLED; bit *= 2u) {
        @unroll for (var i = 0u; i < HELD; i++) {
            share[i] = butterfly(share[i], subgroupShuffleXor(share[i], bit), thread & bit);
        }
    }
    @unroll for (var first = 0u; first < HELD; first += EXCHANGED) {
        @unroll for (var bit = SHUFFLED; bit < TEAM; bit *= 4u) {
            workgroupBarrier();
            @unroll for (var i = 0u; i < EXCHANGED; i++) {
                exchange[i][thread] = share[first + i];
            }
            workgroupBarrier();
            @unroll for (var i = 0u; i < EXCHANGED; i++) {
                // One exchange serves two stages: a thread repeats the first for its partner in the second.
                const NEXT = 2u * bit;
                share[first + i] = butterfly(share[first + i], exchange[i][thread ^ bit], thread & bit);
                @if(NEXT < TEAM) {
                    let theirs = butterfly(exchange[i][thread ^ NEXT], exchange[i][thread ^ NEXT ^ bit], thread & bit);
                    share[first + i] = butterfly(share[first + i], theirs, thread & NEXT);
                }
            }
        }
    }
    const SCALE = inverseSqrt(f32(WIDTH));
    @unroll for (var i = 0u; i < HELD; i++) {
        share[i] *= SCALE;
    }
    return share;
}

// One thread's half of (a + b, a − b). It holds a if its side is 0, and otherwise b.
fn butterfly(mine: vec4f, theirs: vec4f, side: u32) -> vec4f {
    return fma(mine, vec4f(select(-1.0, 1.0, side == 0u)), theirs);
}

fn within_thread(row: Share) -> Share {
    var share: Share;
    @unroll for (var i = 0u; i < HELD; i++) {
        let pairs = vec4f(row[i].xz + row[i].yw, row[i].xz - row[i].yw);
        share[i] = vec4f(pairs.xz + pairs.yw, pairs.xz - pairs.yw);
    }
    @unroll for (var bit = 1u; bit < HELD; bit *= 2u) {
        @unroll for (var i = 0u; i < HELD; i++) {
            @if((i & bit) == 0u) {
                let first = share[i];
                share[i] = first + share[i + bit];
                share[i + bit] = first - share[i + bit];
            }
        }
    }
    return share;
}

// A set bit makes its column negative, from the lowest bit on.
const STANDARD_SIGNS = array<u32, 16>(
    0xf4913ba7u, 0x0e58c26du, 0xd6247fb3u, 0x1cea4589u, 0x52d8af63u, 0x3de10b97u, 0xfe19c476u, 0xdb2c854au,
    0x17a84ed3u, 0x31e65b9cu, 0xf50db972u, 0xc76e8a43u, 0xe1942f58u, 0x7c0a3db6u, 0x4fd861c5u, 0x851e97a3u,
);

// The standard signs of a quad, for a WIDTH up to 512.
fn standard_signs(quad: u32) -> vec4f {
    // A run-time index could put a copy of the table in each thread's memory.
    var word = 0u;
    @unroll for (var i = 0u; i < WIDTH / 32u; i++) {
        word = select(word, STANDARD_SIGNS[i], quad / 8u == i);
    }
    let negative = vec4u(word >> (quad % 8u * 4u)) & vec4u(1u, 2u, 4u, 8u);
    return select(vec4f(-1.0), vec4f(1.0), negative == vec4u());
}
