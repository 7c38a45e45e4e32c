import package::lib::results::{begin, put, put_bits};

override THREADS: u32;
override KIND: u32;
@if(KIND == 0) alias T = i32;
@elif(KIND == 1) alias T = u32;
@elif(KIND == 2) alias T = f32;
@else alias T = f16;

var<storage, read> input: array<i32>;
var<workgroup> staged: array<i32, THREADS>;

@compute @workgroup_size(THREADS)
fn main(
    @builtin(subgroup_invocation_id) lane: u32,
    @builtin(subgroup_size) size: u32,
    @builtin(subgroup_id) team: u32,
    @builtin(num_subgroups) teams: u32,
) {
    let thread = team * size + lane;
    let n = input[thread];
    let x = T(n);
    begin(thread);
    put_bits(size * 100 + teams);
    put(i32(subgroupAdd(x)));
    put(i32(subgroupAdd(vec2(x, 1)).y));
    put(i32(subgroupMul(select(T(1), x, lane < 2))));
    put(i32(subgroupMin(x)));
    put(i32(subgroupMax(x)));
    put(i32(subgroupInclusiveAdd(x)));
    put(i32(subgroupExclusiveAdd(x)));
    put(subgroupAnd(n));
    put(subgroupOr(n));
    put(subgroupXor(n));

    put(i32(subgroupAll(n != 3)));
    put(i32(subgroupAny(n == 3)));
    put(i32(subgroupElect()));
    let ballot = subgroupBallot(n % 2 == 0);
    put_bits(ballot.x);
    put_bits(ballot.y);

    put(i32(subgroupBroadcast(x, 2)));
    put(i32(subgroupBroadcastFirst(x)));
    put(i32(subgroupShuffle(x, size - 1 - lane)));
    put(i32(subgroupShuffleXor(vec2(x, x + 1), 3u).y));
    put(select(0, i32(subgroupShuffleUp(x, 1u)), lane >= 1));
    put(select(0, i32(subgroupShuffleDown(x, 2u)), lane + 2 < size));

    staged[thread] = n;
    subgroupBarrier();
    put(staged[thread ^ 1]);
}
