// step = softplus(dt + dt_bias) and log_decay = −rate(a) · step, a head of a token a thread.

override THREADS: u32;

var<storage, read> dt: array<f32>;
var<storage, read> a: array<f32>;
var<storage, read> dt_bias: array<f32>;
var<storage, read_write> steps: array<f32>;
var<storage, read_write> log_decays: array<f32>;

var<uniform> tokens: u32;
var<uniform> heads: u32;
var<uniform> stride: u32; // of dt and a, from one token to the next
var<uniform> least_rate: f32;

// ln(1 + t) for t in [0, 1], as the series of 2·atanh(t/(2 + t)). Adding 1 first would lose a small t.
fn log1p(t: f32) -> f32 {
    let s = t / (2.0 + t);
    var sum = 0.0;
    @unroll for (var power = 13; power > 0; power -= 2) {
        sum = sum * s * s + 1.0 / f32(power);
    }
    return 2.0 * s * sum;
}

// ln(1 + eˣ), with no exponent that could overflow.
fn softplus(x: f32) -> f32 {
    return max(x, 0.0) + log1p(exp(-abs(x)));
}

// 1 + x from 0 up, and 1/(1 − x) below.
fn heavy_tail(x: f32) -> f32 {
    return max(x, 0.0) + 1.0 / (1.0 - min(x, 0.0));
}

@compute @workgroup_size(THREADS)
fn main(@builtin(global_invocation_id) id: vec3u) {
    let token = id.x / heads;
    let head = id.x % heads;
    if token < tokens {
        let at = token * stride + head;
        let size = softplus(dt[at] + dt_bias[head]);
        steps[id.x] = size;
        log_decays[id.x] = -max(heavy_tail(a[at]), least_rate) * size;
    }
}
