// The centroids that a TurboQuant cache's codes stand for, and how its norms scale them.

override BITS: u32; // of a code: 4 or 8
override WIDTH: u32;
override THREADS: u32;

const CODES = 1u << BITS;

// A head of 512 has a norm for each half, which is a root mean square. Any other has its Euclidean norm.
const NORMS = select(1u, 2u, WIDTH == 512u);
// What a centroid is multiplied by, for a norm of 1.
const UNIT = select(inverseSqrt(f32(WIDTH)), 1.0, NORMS == 2u);

// The upper half of the centroids. The lower half mirrors it.
@if(BITS == 4u) const POSITIVE = array<f32, 8>(
    0.1283950, 0.3880483, 0.6567591, 0.9423405, 1.2562312, 1.6180464, 2.0690172, 2.7325896,
);
@else const POSITIVE = array<f32, 128>(
    0.0135717, 0.0407151, 0.0678584, 0.0950019, 0.1221453, 0.1492888, 0.1764324, 0.2035761,
    0.2307198, 0.2578636, 0.2850076, 0.3121517, 0.3392960, 0.3664405, 0.3935852, 0.4207301,
    0.4478753, 0.4750208, 0.5021667, 0.5293129, 0.5564596, 0.5836067, 0.6107544, 0.6379027,
    0.6650517, 0.6922014, 0.7193520, 0.7465035, 0.7736561, 0.8008098, 0.8279648, 0.8551212,
    0.8822793, 0.9094390, 0.9366008, 0.9637647, 0.9909310, 1.0180999, 1.0452718, 1.0724469,
    1.0996255, 1.1268081, 1.1539951, 1.1811868, 1.2083838, 1.2355865, 1.2627956, 1.2900118,
    1.3172356, 1.3444678, 1.3717093, 1.3989610, 1.4262237, 1.4534986, 1.4807869, 1.5080897,
    1.5354084, 1.5627445, 1.5900996, 1.6174755, 1.6448739, 1.6722970, 1.6997469, 1.7272261,
    1.7547372, 1.7822828, 1.8098662, 1.8374904, 1.8651592, 1.8928763, 1.9206458, 1.9484722,
    1.9763603, 2.0043154, 2.0323430, 2.0604493, 2.0886408, 2.1169245, 2.1453081, 2.1737998,
    2.2024086, 2.2311440, 2.2600165, 2.2890372, 2.3182184, 2.3475732, 2.3771157, 2.4068614,
    2.4368270, 2.4670306, 2.4974918, 2.5282321, 2.5592748, 2.5906452, 2.6223710, 2.6544825,
    2.6870129, 2.7199985, 2.7534795, 2.7874999, 2.8221086, 2.8573596, 2.8933131, 2.9300362,
    2.9676040, 3.0061011, 3.0456229, 3.0862780, 3.1281899, 3.1715011, 3.2163758, 3.2630056,
    3.3116156, 3.3624729, 3.4158977, 3.4722785, 3.5320936, 3.5959415, 3.6645851, 3.7390194,
    3.8205780, 3.9111092, 4.0132856, 4.1311907, 4.2715508, 4.4467193, 4.6836997, 5.0652659,
);

var<workgroup> centroids: array<f32, CODES>;

// A barrier must follow.
fn fill_centroids(thread: u32) {
    const HALF = CODES / 2u;
    for (var i = thread; i < HALF; i += THREADS) {
        centroids[HALF + i] = POSITIVE[i];
        centroids[HALF - 1u - i] = -POSITIVE[i];
    }
}

// The centroids of the four codes in a word's lowest bits.
fn centroid_quad(codes: u32) -> vec4f {
    var quad: vec4f;
    @unroll for (var i = 0u; i < 4u; i++) {
        quad[i] = centroids[(codes >> (i * BITS)) % CODES];
    }
    return quad;
}

// The number of midpoints between centroids that lie below u.
fn nearest(u: f32) -> u32 {
    var code = 0u;
    @unroll for (var step = CODES / 2u; step > 0u; step /= 2u) {
        code += select(0u, step, 0.5 * (centroids[code + step - 1u] + centroids[code + step]) < u);
    }
    return code;
}
