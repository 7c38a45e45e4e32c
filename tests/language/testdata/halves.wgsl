var<storage, read> input: array<vec4<f16>>;
var<storage, read_write> output: array<vec2<f16>>;
var<workgroup> staged: array<f16, 32>;

struct Pair { low: f16, high: f16 }

@compute @workgroup_size(32)
fn main(@builtin(local_invocation_index) i: u32) {
    let quad = input[i];
    staged[i] = quad.z;
    workgroupBarrier();
    let pair = Pair(quad.x + input[i][i % 4], staged[31 - i]);
    output[i] = vec2(pair.low, pair.high);
    output[i].y *= quad.w;
}
