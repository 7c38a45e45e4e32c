// Names, literals and parentheses.
struct Shape { size: vec2u, scale: f32, shift: i32 }

var<uniform> shape: Shape;
var<storage, read_write> out: array<u32>;

var<private> lowest = -3.4028234e38f;

fn args(step: u32) -> u32 { return step + 1; }

@compute @workgroup_size(1)
fn start(@builtin(local_invocation_index) lane: u32, @builtin(workgroup_id) group: vec3u) {
    let a = shape.size.x;
    let b = shape.size[lane + 1];
    {
        let a = a + 1;
        out[group.x] = args(a);
    }
    out[1] = (a + b) * (b - (a - 1)) / (b / a);
    out[2] = ((a << 4) | (b & 255)) ^ (a >> 1);
    out[3] = select(0u, 1u, all(vec2((a < b), b > a))) + u32(a < (b >> 1) || (a == 3 && !(b < a)));
    out[shape.shift + 6] = bitcast<u32>(-(-shape.shift) - -2147483648);
    out[5] = bitcast<u32>(min(lowest, 1e-45));
    out[6] = u32(dot(vec2f(shape.size) * shape.scale, 2 - vec2f(1.5, -1e3) * shape.scale));
    out[7] = extractBits(~a, 4 * b, 16) + extractBits(b, 1, 2) + insertBits(0u, a, 4 * b + 3, 8);
}
