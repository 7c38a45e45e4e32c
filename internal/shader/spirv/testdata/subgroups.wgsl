// Every subgroup input and function.
var<storage, read_write> floats: array<vec2f>;
var<storage, read_write> halves: array<f16>;
var<storage, read_write> signed: array<i32>;
var<storage, read_write> unsigned: array<vec4u>;

@compute @workgroup_size(64)
fn main(
    @builtin(subgroup_invocation_id) lane: u32,
    @builtin(subgroup_size) size: u32,
    @builtin(subgroup_id) team: u32,
    @builtin(num_subgroups) teams: u32,
) {
    let f = floats[lane];
    let s = signed[size];
    let u = unsigned[team + teams];
    floats[0] = subgroupAdd(f) + subgroupMul(f) + subgroupMin(f) + subgroupMax(f);
    floats[1] = subgroupInclusiveAdd(f) + subgroupExclusiveAdd(f);
    halves[0] = subgroupAdd(halves[lane]) + subgroupShuffleXor(halves[lane], 1u);
    signed[0] = subgroupAdd(s) + subgroupMul(s) + subgroupMin(s) + subgroupMax(s) + subgroupShuffle(s, s);
    unsigned[0] = subgroupMin(u) + subgroupMax(u) + subgroupAnd(u) + subgroupOr(u) + subgroupXor(u);
    subgroupBarrier();
    unsigned[1] = subgroupBallot(subgroupAll(s > 0) != subgroupAny(s > 0)) + subgroupBroadcast(u, 1) + subgroupBroadcastFirst(u);
    let moved = subgroupShuffleUp(u, 1u) + subgroupShuffleDown(u, team);
    if subgroupElect() { unsigned[2] = moved; }
}
