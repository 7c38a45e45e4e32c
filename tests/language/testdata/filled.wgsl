import package::lib::results::{begin, put};

override COUNT: i32;

struct Point { position: vec3i, weight: i32 }

var<workgroup> points: array<Point, COUNT>;

@compute @workgroup_size(32)
fn main(@builtin(local_invocation_index) thread: u32) {
    let n = i32(thread);
    for (var i = n; i < COUNT; i += 32) { points[i] = Point(vec3i(i), 2 * i); }
    workgroupBarrier();
    begin(thread);
    let point = points[COUNT - 1 - n];
    put(point.position.z + point.weight);
}
