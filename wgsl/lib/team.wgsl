// Reductions over a team: TEAM neighbouring threads of a workgroup.
// Every thread of the workgroup must take part, and a team's threads all get the same bits.

override THREADS: u32;
override TEAM: u32; // a power of two
override SUBGROUP: u32; // 0 if the device has no subgroups

// A run of SHUFFLED threads combines in registers, and a team's runs through memory.
const SHUFFLED = min(TEAM, max(SUBGROUP, 1u));
const RUNS = TEAM / SHUFFLED;
const RADIX = 16u;

var<workgroup> run_totals: array<vec4f, THREADS / SHUFFLED>;

fn team_sum(value: vec4f, thread: u32) -> vec4f {
    return team_reduce(value, thread, false);
}

fn team_max(value: vec4f, thread: u32) -> vec4f {
    return team_reduce(value, thread, true);
}

fn combine(a: vec4f, b: vec4f, maximum: bool) -> vec4f {
    return select(a + b, max(a, b), maximum);
}

fn team_reduce(value: vec4f, thread: u32, maximum: bool) -> vec4f {
    var total = value;
    @unroll for (var partner = 1u; partner < SHUFFLED; partner *= 2u) {
        total = combine(total, subgroupShuffleXor(total, partner), maximum);
    }
    @unroll for (var stride = 1u; stride < RUNS; stride *= RADIX) {
        const COUNT = min(RADIX, RUNS / stride);
        let run = thread / SHUFFLED;
        workgroupBarrier();
        if thread % SHUFFLED == 0u {
            run_totals[run] = total;
        }
        workgroupBarrier();
        let first = run - run % (COUNT * stride);
        total = run_totals[first];
        for (var i = 1u; i < COUNT; i++) {
            total = combine(total, run_totals[first + i * stride], maximum);
        }
    }
    return total;
}
