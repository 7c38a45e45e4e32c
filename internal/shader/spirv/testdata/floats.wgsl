// Every operator and built-in function of floats, for one type and one length.
override HALF: bool;
override VECTOR: bool;

@if(HALF) alias Scalar = f16;
@else alias Scalar = f32;
@if(VECTOR) alias T = vec3<Scalar>;
@else alias T = Scalar;
@if(VECTOR) alias Signed = vec3i;
@else alias Signed = i32;
@if(VECTOR) alias Unsigned = vec3u;
@else alias Unsigned = u32;
@if(VECTOR) alias Mask = vec3<bool>;
@else alias Mask = bool;

var<storage, read_write> data: array<Scalar>;

@compute @workgroup_size(1)
fn main() {
    let a = T(data[0]);
    let b = T(data[1]);
    let c = T(data[2]);
    var x = -a + b * c - a / b % c;
    x *= data[3];
    x += abs(a) + ceil(a) + clamp(a, b, c) + floor(a) + fma(a, b, c) + fract(a) + max(a, b) + min(a, b);
    x += mix(a, b, c) + mix(a, b, data[4]) + round(a) + saturate(a) + sign(a) + smoothstep(a, b, c) + step(a, b) + trunc(a);
    x += exp(a) + exp2(a) + inverseSqrt(a) + ldexp(a, Signed(b)) + log(a) + log2(a) + pow(a, b) + sqrt(a);
    x += acos(a) + asin(a) + atan(a) + atan2(a, b) + cos(a) + cosh(a) + sin(a) + sinh(a) + tan(a) + tanh(a);
    x += T(Signed(a)) + T(Unsigned(a)) + T(Mask(a));

    let mask = (a == b) | (a != c) | (a < b) | (a <= c) | ((a > b) & !(a >= c));
    x += select(a, b, mask) + select(a, b, all(mask)) + select(a, b, any(mask == Mask(a)) != any(mask != Mask(b)));
    @if(VECTOR) {
        x += cross(a, b) + normalize(a) + dot(a, b);
    }
    data[0] = length(x) + distance(a, b);
}
