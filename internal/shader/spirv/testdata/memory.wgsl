// Aggregates, pointers, atomics and barriers in every address space.
struct Inner { flag: bool, values: array<vec3f, 2> }
struct Outer { count: u32, inner: Inner }
struct Counters { total: atomic<i32>, bins: array<atomic<u32>, 4> }

const TABLE = array(vec2f(1, 2), vec2f(3, 4), vec2f(5, 6));

var<uniform> scale: f32;
var<uniform> origin: vec3u;
var<storage, read> source: array<vec4f>;
var<storage, read_write> halves: array<vec2<f16>>;
var<storage, read_write> signed_total: array<atomic<i32>>;
var<storage, read_write> unsigned_total: array<atomic<u32>>;
var<workgroup> tile: array<array<Outer, 2>, 2>;
var<workgroup> counters: Counters;
var<private> state: Outer;
var<private> weights = array(1.0, 2.0, 3.0);

fn bump(count: ptr<function, u32>) { *count += 1; }
fn forward(outer: ptr<function, Outer>) { bump(&(*outer).count); }
fn halve(weight: ptr<private, f32>) { *weight /= 2; }
fn make(i: u32) -> Outer { return Outer(i, Inner(i > 1, array(source[i].xyz, vec3f(TABLE[i], scale)))); }

fn atomics(i: u32) {
    atomicStore(&counters.total, atomicLoad(&signed_total[i]));
    atomicAdd(&counters.bins[i], atomicSub(&unsigned_total[i], 1));
    atomicMax(&counters.total, atomicMin(&signed_total[i], -1));
    atomicMax(&counters.bins[0], atomicMin(&unsigned_total[i], 1));
    atomicAnd(&counters.bins[1], atomicOr(&unsigned_total[i], 1));
    atomicXor(&counters.bins[2], atomicExchange(&unsigned_total[i], 1));
}

@compute @workgroup_size(2, 2, 1)
fn main(
    @builtin(local_invocation_id) local: vec3u,
    @builtin(local_invocation_index) i: u32,
    @builtin(global_invocation_id) global: vec3u,
    @builtin(workgroup_id) group: vec3u,
    @builtin(num_workgroups) groups: vec3u,
) {
    var outer = make(origin[i] + origin.y + global.x + group[i] + groups.z);
    var large: array<f32, 1000>;
    var empty = Outer();
    forward(&outer);
    bump(&empty.count);
    halve(&weights[i]);
    large[i] = make(i).inner.values[i].zyx[i] + source[i][i] + source[i].w + TABLE[i + 1].x;
    tile[local.x][local.y] = outer;
    state = Outer();
    _ = &source;
    let past = 7u;
    if past < 2 { state.inner.values[past][past] = source[i].xy[past] + TABLE[past].x; }
    _ = &scale;
    if i > 0 && empty.inner.flag { return; }
    workgroupBarrier();
    state.inner = tile[local.y][local.x].inner;
    atomics(i);
    halves[i].y = f16(large[empty.count] * state.inner.values[1].x * weights[1]);
    storageBarrier();
    halves[i] += bitcast<vec2<f16>>(bitcast<u32>(halves[0]) + 1) + vec4<f16>(vec2<f16>(1), 2, 3).wz;
}
