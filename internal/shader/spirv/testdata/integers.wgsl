// Every operator and built-in function of integers, for one type and one length.
override SIGNED: bool;
override VECTOR: bool;

@if(SIGNED) alias Scalar = i32;
@else alias Scalar = u32;
@if(VECTOR) alias T = vec4<Scalar>;
@else alias T = Scalar;
@if(VECTOR) alias Unsigned = vec4u;
@else alias Unsigned = u32;

var<uniform> offset: u32;
var<storage, read_write> data: array<T>;
var<storage, read_write> words: array<u32>;

@compute @workgroup_size(1)
fn main() {
    let a = data[0];
    let b = data[1];
    var x = a + b * a - a / b + a % b + a / 3 + a % 3;
    x ^= (~a & b) | (a << Unsigned(b)) | (a >> Unsigned(b)) | (a >> Unsigned(3));
    x += abs(a) + clamp(a, b, x) + max(a, b) + min(a, b);
    x += countLeadingZeros(a) + countOneBits(a) + countTrailingZeros(a) + firstLeadingBit(a) + firstTrailingBit(a);
    x += extractBits(a, offset, offset) + extractBits(a, 4u, 4u) + insertBits(a, b, offset, 3u) + reverseBits(a);
    x += T(a == b) + T(a != b) + T(a < b) + T(a <= b) + T(a > b) + T(a >= b);
    @if(SIGNED) {
        x += sign(-a);
    }
    @if(VECTOR) {
        x += dot(a, b);
    }
    data[0] = x;

    let word = words[arrayLength(&words) - 1];
    words[0] = pack2x16float(unpack2x16float(word));
    words[1] = pack4x8snorm(unpack4x8unorm(word)) + pack4x8unorm(unpack4x8snorm(word));
    words[2] = bitcast<u32>(bitcast<f32>(word) + 1.0) + bitcast<u32>(word);
}
