struct Sizes { rows: u32 }
var<uniform> sizes: Sizes;
var<uniform> n: u32;
var<storage, read> source: array<f32>;
var<storage, read_write> sink: array<f32>;
var<workgroup> counter: atomic<u32>;

@compute @workgroup_size(1)
fn main() {
    const fixed = 1;
    let value = 1u;
    var real: f32;
    var vector: vec4f;

    let /* ERROR value is already declared */value = 2;
    { let inner = 1; } _ = /* ERROR inner is not declared */inner;
    @if(true) { let inner = 1; } _ = /* ERROR inner is not declared */inner;
    @if(false) let gone = 1; _ = /* ERROR gone is not declared */gone;
    let own = /* ERROR own is not declared */own;
    const late = /* ERROR the value of a const must be a constant */value;
    let /* ERROR a let cannot have the type ptr<function, f32> */pointer = &real;
    var /* ERROR a var cannot have the type atomic<u32> */local: atomic<u32>;
    var<workgroup> /* ERROR a workgroup variable belongs at module scope */local: u32;
    var narrow: f16 = /* ERROR expected f16, found f32 */real;
    /* ERROR const_assert failed: fixed > 1 */const_assert fixed > 1;
    @if(/* ERROR the condition must be a constant */value > 0) real = 1;

    /* ERROR cannot assign to a constant */fixed = 2;
    /* ERROR only a var can be assigned to */value++;
    /* ERROR cannot write to the uniform n */n = 1;
    /* ERROR cannot write to the uniform rows */sizes.rows += 1;
    /* ERROR cannot write to a uniform */sizes = Sizes(1);
    /* ERROR cannot write to source, which is not declared read_write */source[0] = 1;
    /* ERROR array<f32> cannot be written as a whole */sink = 1;
    /* ERROR an atomic is written with atomicStore */counter = 1;
    /* ERROR cannot assign to several components at once */vector.xy = vec2f();
    /* ERROR the operand of ++ must be an integer, not f32 */real++;
    real /* ERROR += gives vec4<f32>, which cannot be stored in f32 */+= vector;
    real /* ERROR & does not apply to f32 and abstract-int */&= 1;
    /* ERROR the result of min is not used */min(1, 2);
    /* ERROR the result of f32 is not used */f32(1);

    if /* ERROR expected bool, found u32 */value {}
    /* ERROR break is outside any loop or switch */break;
    switch n { default: { /* ERROR continue is outside any loop */continue; } }
    /* ERROR this loop never ends */loop {}
    /* ERROR this loop never ends */while true { switch n { default: { break; } } }
    loop { continuing { /* ERROR a continuing block is left with break if */break; } }
    loop { continuing { /* ERROR a continuing block cannot continue */continue; } }
    loop { continuing { loop { /* ERROR a continuing block cannot return */return; } } }
    loop { if n > 0 { continue; } let k = n; continuing { break if /* ERROR a continue skips the declaration of k */k > 0; } }
    for (var i = 0u; i < n; i++) {} _ = /* ERROR i is not declared */i;
    for (var i = 0u; i < n; i += /* ERROR stride is not declared */stride) { let stride = 1u; }

    switch /* ERROR the selector of a switch must be an integer, not f32 */real { default: {} }
    /* ERROR a switch has exactly one default */switch n { case 1: {} }
    /* ERROR a switch has exactly one default */switch n { case 1, default: {} default: {} }
    switch n { case 1, /* ERROR the case 1 is repeated */1u: {} default: {} }
    switch n { case /* ERROR expected u32, found i32 */1i: {} default: {} }
    switch n { case /* ERROR a case must be a constant */value: {} default: {} }

    @unroll for (var i = /* ERROR the start of an unrolled loop must be a constant */n; i < 4; i++) {}
    @unroll for (var i = 0u; /* ERROR the condition of an unrolled loop must be a constant */i < n; i++) {}
    @unroll for (var i = 0u; i < 4; i += /* ERROR the step of an unrolled loop must be a constant */n) {}
    @unroll /* ERROR declares a var, tests a condition and updates that var */for (var i = 0u; i < 4; real += 1) {}
    @unroll /* ERROR declares a var, tests a condition and updates that var */for (;;) {}
    @unroll for (var /* ERROR is a scalar or a vector */i: atomic<u32>; true; i++) {}
    @unroll /* ERROR an unrolled loop has at most 4096 iterations */for (var i = 0u; i < 4; i *= 2) {}
    @unroll for (var i = 1u; i >= 0; i/* ERROR 0 - 1 overflows u32 */--) {}
    @unroll for (var i = 0; i < 4; i++) { /* ERROR cannot assign to a constant */i = 2; }
    @unroll for (var i = 0; i < 5; i++) { vector[/* ERROR the index 4 is out of range */i] = 0; }
    while n > 0 { @unroll for (var i = 0; i < 4; i++) { /* ERROR cannot break out of an unrolled loop */break; } }
    while n > 0 { @unroll for (var i = 0; i < 4; i++) { /* ERROR cannot continue an unrolled loop */continue; } }
}
