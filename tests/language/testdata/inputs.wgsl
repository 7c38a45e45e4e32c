import package::lib::results::{begin, put_bits};

fn put_vector(v: vec3u) { put_bits(v.x + 100 * v.y + 10000 * v.z); }

@compute @workgroup_size(4, 3, 2)
fn main(
    @builtin(local_invocation_id) local: vec3u,
    @builtin(local_invocation_index) index: u32,
    @builtin(global_invocation_id) global: vec3u,
    @builtin(workgroup_id) group: vec3u,
    @builtin(num_workgroups) groups: vec3u,
) {
    begin(((group.z * groups.y + group.y) * groups.x + group.x) * 24 + index);
    put_vector(local);
    put_vector(global);
    put_vector(groups);
}
