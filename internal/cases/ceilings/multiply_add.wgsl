// Runs CHAINS independent chains of multiply-adds in each thread's registers, and stores their sum.

override THREADS: u32;
override CHAINS: u32;
override STEPS: u32; // of each chain in a round

var<uniform> rounds: u32;
var<uniform> factor: f32;
var<storage, read> terms: array<f32>; // [THREADS, CHAINS]
var<storage, read_write> sums: array<f32>;

@compute @workgroup_size(THREADS)
fn main(@builtin(global_invocation_id) id: vec3u) {
    var term: array<f32, CHAINS>;
    var chain: array<f32, CHAINS>;
    @unroll for (var i = 0u; i < CHAINS; i++) {
        term[i] = terms[id.x % THREADS * CHAINS + i];
    }
    for (var turn = 0u; turn < rounds; turn++) {
        @unroll for (var i = 0u; i < STEPS * CHAINS; i++) {
            chain[i % CHAINS] = fma(chain[i % CHAINS], factor, term[i % CHAINS]);
        }
    }
    var sum = 0.0;
    @unroll for (var i = 0u; i < CHAINS; i++) {
        sum += chain[i];
    }
    sums[id.x] = sum;
}
