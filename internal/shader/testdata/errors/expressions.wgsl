struct Pair { a: u32, b: f32 }
var<storage, read> source: array<f32>;
var<workgroup> counter: atomic<u32>;

@compute @workgroup_size(1)
fn main() {
    var u: u32;
    var i: i32;
    var x: f32;
    var v: vec3f;
    var bits: vec2u;
    var list: array<f32, 4>;

    _ = u /* ERROR + does not apply to u32 and i32 */+ i;
    _ = u /* ERROR * does not apply to u32 and abstract-float */* 0.5;
    _ = v /* ERROR + does not apply to vec3<f32> and vec2<f32> */+ v.xy;
    _ = v /* ERROR == does not apply to vec3<f32> and f32 */== x;
    _ = bits /* ERROR >> does not apply to vec2<u32> and u32 */>> u;
    _ = u /* ERROR << does not apply to u32 and i32 */<< i;
    _ = true /* ERROR ^ does not apply to bool and bool */^ false;
    _ = list /* ERROR == does not apply to array<f32, 4> */== list;
    _ = true && /* ERROR expected bool, found u32 */u;
    _ = /* ERROR - does not apply to u32 */-u;
    _ = /* ERROR ! does not apply to i32 */!i;
    _ = /* ERROR if "<" is a comparison here */u < bits.x >> 1;
    _ = /* ERROR f32 is not a value */f32;
    { let min = 1; _ = /* ERROR min is not a function */min(1, 2); }

    _ = u /* ERROR division by zero */% 0;
    _ = bits /* ERROR division by zero */ / vec2(1, 0);
    _ = 1.0 /* ERROR division by zero */ / 0.0;
    _ = u /* ERROR a shift of u32 must be by less than 32 */<< 32;
    _ = u + /* ERROR -1 does not fit in u32 */-1;
    _ = /* ERROR 2147483648 does not fit in i32 */2147483648i;
    let wide = /* ERROR 4294967295 does not fit in i32 */0xffffffff;
    _ = 0xffffffffu /* ERROR 4294967295 + 1 overflows u32 */+ 1;
    _ = 1i /* ERROR 1 << 31 overflows i32 */<< 31;
    _ = 0x7fffffffffffffff /* ERROR overflows abstract-int */* 2;
    _ = i32(-2147483648) /* ERROR overflows i32 */ / -1;
    _ = /* ERROR 65520 does not fit in f16 */f16(65520.0);
    _ = 3e38f /* ERROR does not fit in f32 */* 2;
    _ = /* ERROR a constant must be finite */sqrt(-1.0);
    _ = /* ERROR put its bits in a let */bitcast<f32>(0x7f800000u);

    _ = list[/* ERROR the index 4 is out of range for array<f32, 4> */4];
    _ = source[/* ERROR the index -1 is out of range */-1];
    _ = list[/* ERROR an index must be an integer, not f32 */x];
    _ = /* ERROR f32 cannot be indexed */x[0];
    _ = v./* ERROR vec3<f32> has no member w */w;
    _ = v./* ERROR has no member xg */xg;
    _ = v./* ERROR has no member xxxxx */xxxxx;
    _ = Pair()./* ERROR Pair has no member c */c;
    _ = /* ERROR an element of vec3<f32> has no address */&v.x;
    _ = /* ERROR only a variable or a part of one has an address */&(u + 1);
    _ = /* ERROR expected a pointer, found u32 */ *u;
    _ = /* ERROR an atomic is read with atomicLoad */counter;
    _ = /* ERROR array<f32> cannot be read as a whole */source;

    _ = /* ERROR vec4<f32> takes 4 components, not 3 */vec4f(v);
    _ = vec2f(x, /* ERROR expected f32, found u32 */u);
    _ = /* ERROR expected f32, found u32 */vec2f(u);
    _ = /* ERROR vec2 cannot be made from (f32, u32) */vec2(x, u);
    _ = /* ERROR array cannot be made from (vec3<f32>, f32) */array(v, x);
    _ = /* ERROR an array needs a type or elements */array();
    _ = /* ERROR array<u32, 2> takes 2 arguments, not 1 */array<u32, 2>(1);
    _ = /* ERROR Pair takes 2 arguments, not 1 */Pair(1);
    _ = /* ERROR f32 cannot be made from vec3<f32> */f32(v);
    _ = /* ERROR atomic<u32> cannot be constructed */atomic<u32>();
    _ = /* ERROR cannot bitcast vec2<u32> to f32 */bitcast<f32>(bits);
    _ = /* ERROR cannot bitcast bool to u32 */bitcast<u32>(true);
    _ = /* ERROR bitcast takes 1 template argument, not 0 */bitcast(u);
}
