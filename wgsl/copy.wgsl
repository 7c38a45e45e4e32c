// Copies between any two views of four axes, and converts between float types.
// Columns that the source lacks become zero. Offsets and strides count elements.

override THREADS: u32;
override SOURCE: u32;
override TARGET: u32;
override PAIRED: bool; // a 16-bit target is made of whole words, and a thread writes one

const WORD = 0u; // f32, or any other 32 bits
const F16 = 1u;
const BF16 = 2u;
const BYTE = 3u;

// The bits of an element that is less than a word.
const SMALL_BITS = select(16u, 8u, SOURCE == BYTE);
const SMALL_MASK = (1u << SMALL_BITS) - 1u;
const PER_WORD = 32u / SMALL_BITS;

// Otherwise two threads, or two views, may share a word.
const WHOLE_WORDS = TARGET == WORD || PAIRED;

var<storage, read> source: array<u32>;
@if(WHOLE_WORDS) var<storage, read_write> destination: array<u32>;
@else var<storage, read_write> destination: array<atomic<u32>>;

var<uniform> shape: vec4u;
var<uniform> source_width: u32;
var<uniform> source_offset: u32;
var<uniform> source_strides: vec4u;
var<uniform> target_offset: u32;
var<uniform> target_strides: vec4u;

// An element's bits in the target's type.
fn converted(at: vec4u) -> u32 {
    if at.w >= source_width {
        return 0u;
    }
    let index = source_offset + dot(at, source_strides);
    @if(SOURCE == WORD) let bits = source[index];
    @else let bits = (source[index / PER_WORD] >> (index % PER_WORD * SMALL_BITS)) & SMALL_MASK;

    @if(SOURCE == TARGET) return bits;
    @elif(SOURCE == F16) return narrowed(bitcast<u32>(unpack2x16float(bits).x));
    @elif(SOURCE == BF16) return narrowed(bits << 16u);
    @else return narrowed(bits);
}

fn narrowed(bits: u32) -> u32 {
    @if(TARGET == F16) {
        return bitcast<u32>(vec2<f16>(vec2f(bitcast<f32>(bits), 0.0)));
    } @elif(TARGET == BF16) {
        let rounded = (bits + 0x7fffu + ((bits >> 16u) & 1u)) >> 16u;
        return select(rounded, 0x7fc0u, (bits & 0x7fffffffu) > 0x7f800000u);
    } @else {
        return bits;
    }
}

@compute @workgroup_size(THREADS)
fn main(@builtin(global_invocation_id) id: vec3u) {
    let element = id.x * select(1u, 2u, PAIRED);
    let row = element / shape.w;
    let at = vec4u(row / shape.z / shape.y, row / shape.z % shape.y, row % shape.z, element % shape.w);
    if at.x >= shape.x {
        return;
    }
    let index = target_offset + dot(at, target_strides);
    @if(TARGET == WORD) {
        destination[index] = converted(at);
    } @elif(PAIRED) {
        destination[index / 2u] = converted(at) | (converted(at + vec4u(0u, 0u, 0u, 1u)) << 16u);
    } @else {
        let shift = index % PER_WORD * SMALL_BITS;
        let bits = converted(at);
        atomicAnd(&destination[index / PER_WORD], ~(SMALL_MASK << shift));
        atomicOr(&destination[index / PER_WORD], bits << shift);
    }
}
