struct Inputs { @builtin(workgroup_id) group: vec3u }

@compute fn /* ERROR the entry point needs a @workgroup_size */main() {}
@compute @workgroup_size(8, /* ERROR a workgroup size must be from 1 to 65536, not 0 */0) fn main() {}
@compute @workgroup_size(1) fn main() -> /* ERROR the entry point cannot return a value */u32 { return 1; }
@compute @workgroup_size(1) fn main() {} @compute fn /* ERROR a kernel has one entry point */other() {}
@compute @workgroup_size(1) fn main(/* ERROR the input id needs a @builtin */id: u32) {}
@compute @workgroup_size(1) fn main(@builtin(/* ERROR expected a built-in input */position) id: vec4f) {}
@compute @workgroup_size(1) fn main(@builtin(workgroup_id) id: /* ERROR workgroup_id is vec3<u32>, not u32 */u32) {}
@compute @workgroup_size(1) fn main(a: Inputs, /* ERROR workgroup_id is already an input */@builtin(workgroup_id) b: vec3u) {}
