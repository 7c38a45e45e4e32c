alias Left = subgroup_matrix_left<f16, 8, 16>;
alias Right = subgroup_matrix_right<f16, 16, 8>;
alias Result = subgroup_matrix_result<f32, 16, 16>;
var<storage, read> source: array<f32>;
var<workgroup> counter: atomic<u32>;

@compute @workgroup_size(1)
fn main() {
    var u: u32;
    var x: f32;
    var v: vec2f;
    var list: array<f32, 64>;

    _ = /* ERROR dpdx is not declared */dpdx(x);
    _ = /* ERROR the kernel language has no degrees function */degrees(x);
    _ = /* ERROR min takes 2 arguments, not 1 */min(x);
    _ = /* ERROR min takes 0 template arguments, not 1 */min<f32>(x, x);
    _ = /* ERROR min does not apply to (f32, u32) */min(x, u);
    _ = /* ERROR max does not apply to (vec2<f32>, f32) */max(v, x);
    _ = /* ERROR exp does not apply to (u32) */exp(u);
    _ = /* ERROR sign does not apply to (u32) */sign(u);
    _ = /* ERROR dot does not apply to (f32, f32) */dot(x, x);
    _ = /* ERROR cross does not apply */cross(v, v);
    _ = /* ERROR select does not apply */select(x, x, vec2(true));
    _ = /* ERROR select does not apply */select(list, list, true);
    _ = /* ERROR ldexp does not apply to (f32, u32) */ldexp(x, u);
    _ = /* ERROR countOneBits does not apply to (abstract-float) */countOneBits(1.0);
    _ = /* ERROR pack2x16float does not apply to (f32) */pack2x16float(x);
    _ = clamp(x, /* ERROR the lower bound of clamp is above the upper */1, 0);
    _ = extractBits(u, /* ERROR the offset and the count come to 33 bits */30, 3);
    _ = /* ERROR workgroupBarrier returns nothing */workgroupBarrier();
    _ = arrayLength(/* ERROR arrayLength takes the address of a tensor */&list);
    /* ERROR atomicAdd does not apply to (ptr<function, u32>, abstract-int) */atomicAdd(&u, 1);
    /* ERROR atomicAdd does not apply to (ptr<workgroup, atomic<u32>>, i32) */atomicAdd(&counter, 1i);
    _ = /* ERROR subgroupAnd does not apply to (f32) */subgroupAnd(x);
    _ = subgroupBroadcast(x, /* ERROR the lane of subgroupBroadcast must be a constant */u);
    _ = subgroupShuffle(x, /* ERROR a lane must be from 0 to 127 */128);

    _ = Left(/* ERROR expected f16, found f32 */x);
    _ = Left() /* ERROR + does not apply to subgroup_matrix_left<f16, 8, 16> */+ Left();
    _ = subgroupMatrixLoad</* ERROR expected a subgroup matrix, found f32 */f32>(&source, 0, false, 8);
    _ = subgroupMatrixLoad<Left>(/* ERROR expected the address of a tensor or of a workgroup array */&list, 0, false, 8);
    _ = subgroupMatrixLoad<Left>(&source, 0, /* ERROR column_major must be a constant */u > 0, 8);
    _ = subgroupMatrixLoad<Left>(&source, /* ERROR 8 bytes is not a multiple of 16 */2, false, 8);
    _ = subgroupMatrixLoad<Left>(&source, 0, false, /* ERROR 36 bytes is not a multiple of 16 */9);
    subgroupMatrixStore(/* ERROR cannot write to source */&source, 0, Result(), false, 16);
    _ = /* ERROR expected a left, a right and a result matrix */subgroupMatrixMultiplyAccumulate(Right(), Left(), Result());
    _ = /* ERROR cannot multiply 16×8 by 16×8 into 16×16 */subgroupMatrixMultiplyAccumulate(Left(), subgroup_matrix_right<f16, 8, 16>(), Result());
    _ = /* ERROR matrices of f16 and f32 */subgroupMatrixMultiplyAccumulate(Left(), subgroup_matrix_right<f32, 16, 8>(), Result());
}
