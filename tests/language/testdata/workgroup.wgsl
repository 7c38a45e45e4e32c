import package::lib::results::{begin, put};

struct Mark { odd: bool, digits: array<i32, 2> }
struct Body { corner: vec3i, mass: i32, mark: Mark }

var<workgroup> bodies: array<Body, 32>;
var<workgroup> grid: array<array<i32, 3>, 2>;
var<workgroup> single: i32;

fn describe(n: i32) {
    bodies[n] = Body(vec3i(n, 2 * n, 3 * n), -n, Mark(n % 2 == 1, array(10 * n, 10 * n + 1)));
    bodies[n].corner += vec3i(1);
    bodies[n].corner[n % 3] += 100;
    if n == 0 {
        grid = array(array(0, 2, 4), array(1, 3, 5));
        single = grid[1][2];
    }
}

@compute @workgroup_size(32)
fn main(@builtin(local_invocation_index) thread: u32) {
    let n = i32(thread);
    begin(thread);
    describe(n);
    workgroupBarrier();

    let other = bodies[31 - n];
    put(other.corner.x);
    put(bodies[31 - n].corner.y);
    put(bodies[31 - n].corner.zx.x);
    put(other.mass);
    put(i32(other.mark.odd));
    put(other.mark.digits[n % 2]);
    let row = grid[1];
    put(row[n % 3]);
    put(single);
}
