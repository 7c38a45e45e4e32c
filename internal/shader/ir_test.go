package shader_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

// prelude declares what the expressions and statements below use.
const prelude = `
enable f16, subgroups;
requires pointer_composite_access;
diagnostic(off, subgroup_uniformity);
struct Sizes { rows: u32, scale: f32 }
@group(0) @binding(0) var<uniform> sizes: Sizes;
var<storage, read_write> data: array<vec4f>;
var<workgroup> counter: atomic<u32>;
var<private> b: bool;
var<private> u: u32;
var<private> i: i32;
var<private> x: f32;
var<private> h: f16;
var<private> v: vec2f;
var<private> w: vec2u;
var<private> list: array<f32, 2>;
alias Sums = subgroup_matrix_result<f32, 8, 16>;
const TABLE = array(1, 2.5);
fn effect() -> u32 { u++; return u; }
fn set(p: ptr<private, f32>) { *p = 1; }
`

func TestExpressions(t *testing.T) {
	cases := []struct{ source, want string }{
		{"1", "i32 1i"},
		{"1.5 * 2", "f32 3f"},
		{"vec2(1, 2.0)", "vec2<f32> vec2<f32>[1f 2f]"},
		{"vec3u(1) + 1", "vec3<u32> vec3<u32>[2u]"},
		{"array<u32, 9>()", "array<u32, 9> array<u32, 9>[]"},
		{"h * 0.1", "f16 (Binary * *h 0.099975586h)"},
		{"2 * v", "vec2<f32> (Binary * vec2<f32>[2f] *v)"},
		{"v / x", "vec2<f32> (Binary / *v vec2<f32>[*x])"},
		{"v < v", "vec2<bool> (Binary < *v *v)"},
		{"1 << u", "i32 (Binary << 1i *u)"},
		{"i >> 2", "i32 (Binary >> *i 2u)"},
		{"vec2f(w)", "vec2<f32> (Convert vec2<f32> *w)"},
		{"f32(x)", "f32 *x"},
		{"vec4(v, 0, x)", "vec4<f32> vec4<f32>[*v 0f *x]"},
		{"array(0, h)", "array<f16, 2> array<f16, 2>[0h *h]"},
		{"bitcast<vec2h>(u)", "vec2<f16> (Bitcast *u)"},

		{"v.y", "f32 *(Index &v 1u)"},
		{"v.yx", "vec2<f32> (Swizzle *v [1 0])"},
		{"(-v).x", "f32 (Index (Unary - *v) 0u)"},
		{"data[i].z", "f32 *(Index (Index &data *i) 2u)"},
		{"(&list)[1]", "f32 *(Index &list 1u)"},
		{"TABLE[1]", "f32 2.5f"},
		{"TABLE[u]", "f32 (Index array<f32, 2>[1f 2.5f] *u)"},
		{"sizes.scale", "f32 *scale"},
		{"sizes", "Sizes Sizes[*rows *scale]"},
		{"arrayLength(&data)", "u32 *weft_length_data"},

		{"false && b", "bool false"},
		{"true && b", "bool *b"},
		{"b || true", "bool (Binary || *b true)"},
		{"select(u, 1, false)", "u32 *u"},
		{"select(u, 1, true)", "u32 1u"},
		{"select(effect(), 1, true)", "u32 (Builtin select [(Call effect) 1u true])"},
		{"select(0, 1.0, b)", "f32 (Builtin select [0f 1f *b])"},
		{"select(v, -v, b)", "vec2<f32> (Builtin select [*v (Unary - *v) vec2<bool>[*b]])"},
		{"select(v, v, vec2(true, false))", "vec2<f32> (Builtin select [*v *v vec2<bool>[true false]])"},
		{"mix(v, v, 0.5)", "vec2<f32> (Builtin mix [*v *v vec2<f32>[0.5f]])"},
		{"max(0, h)", "f16 (Builtin max [0h *h])"},
		{"ldexp(1, i)", "f32 (Builtin ldexp [1f *i])"},
		{"extractBits(w, 4, u)", "vec2<u32> (Builtin extractBits [*w 4u *u])"},
		{"atomicMax(&counter, 1)", "u32 (Builtin atomicMax [(AddressOf &counter) 1u])"},
		{"subgroupAdd(1)", "i32 (Builtin subgroupAdd [1i])"},
		{"subgroupShuffle(v, i)", "vec2<f32> (Builtin subgroupShuffle [*v (Convert u32 *i)])"},
		{"Sums(1)[200]", "f32 (Index subgroup_matrix_result<f32, 8, 16>[1f] 200u)"},
		{
			"subgroupMatrixLoad<Sums>(&data, 1, true, u)",
			"subgroup_matrix_result<f32, 8, 16> (Builtin subgroupMatrixLoad [(AddressOf &data) 1u true *u])",
		},
	}
	for _, test := range cases {
		t.Run(test.source, func(t *testing.T) {
			module := compile(t, prelude+kernel("let result = "+test.source+";"))
			assert.Equal(t, "[(Let result:"+test.want+")]", dump(module.Entry.Body))
		})
	}
}

func TestStatements(t *testing.T) {
	const nine, one, two = "(Assign &u 9u)", "(Assign &u 1u)", "(Assign &u 2u)"
	cases := []struct{ source, want string }{
		{"var a: f16; var c = 1; const d = 2; ;", "(Var a:f16) (Var c:i32 1i)"},
		{"let a = 1; { let a = a + 1; }", "(Let a:i32 1i) (Block [(Let a:i32 (Binary + a 1i))])"},
		{"v *= 2; i--; w >>= vec2(1);", "(Assign &v * vec2<f32>[2f]) (Assign &i - 1i) (Assign &w >> vec2<u32>[1u])"},
		{"_ = 1; _ = &data; _ = effect();", "(Eval (Call effect))"},
		{"_ = &list[effect()];", "(Block [(Eval (Call effect))])"},
		{"set(&list[1]); *&x = 0;", "(Eval (Call set [(AddressOf (Index &list 1u))])) (Assign &x 0f)"},
		{"return; u = missing;", "(Return)"},

		{"if b { u = 1; } else if !b { u = 2; }", "(If *b [" + one + "] [(If (Unary ! *b) [" + two + "])])"},
		{"if 1 > 2 { missing(); } else if true { u = 9; } else { missing(); }", "(Block [" + nine + "])"},
		{"if b { u = 1; } else if false { missing(); }", "(If *b [" + one + "])"},
		{"if true { return; } missing();", "(Block [(Return)])"},
		{
			"switch u { case 1, 2, { break; } @if(false) case 3 {} case 4, default: { u = 9; } }",
			"(Switch *u [(Case [1u 2u] [(Break)]) (Case [4u] true [" + nine + "])])",
		},
		{"switch 1 { case 1u, default {} }", "(Switch 1u [(Case [1u] true)])"},

		{"for (var k = 0; b; k++) { continue; }", "(Loop (Var k:i32 0i) *b [(Continue)] [(Assign &k + 1i)])"},
		{"for (u = 9; false;) { missing(); }", "(Block [" + nine + "])"},
		{"while true { break; }", "(Loop [(Break)])"},
		{"loop { let done = b; continuing { u = 9; break if done; } }", "(Loop [(Let done:bool *b)] [" + nine + "] done)"},

		{"const A = 2; @if(A == 1) u = 1; @elif(A == 2) u = 2; @elif(missing) u = 3; @else u = 4;", two},
		{"@if(false) var a = 1; @else let a = 1u; u = a;", "(Let a:u32 1u) (Assign &u a)"},
		{"@if(true) { u = 1; } @else { missing(); } @if(true) u = 2;", "(Block [" + one + "]) " + two},
		{"@unroll for (var k = 1u; k < 3; k++) { u = k; }", "(Block [(Block [" + one + "]) (Block [" + two + "])])"},
		{"@unroll for (var k = 2u; k > 0; k >>= 1) { u = k; }", "(Block [(Block [" + two + "]) (Block [" + one + "])])"},
		{
			"@unroll for (var k = 1u; k < 10; k = k * 3) { @if(k != 3) u = k; }",
			"(Block [(Block [" + one + "]) (Block) (Block [" + nine + "])])",
		},
		{
			"@unroll for (var k: u32; k < 2; k++) { if k > 0 { x = list[k - 1]; } }",
			"(Block [(Block) (Block [(Block [(Assign &x *(Index &list 0u))])])])",
		},
		{"@unroll for (var k = 0; k < 9; k++) { return; }", "(Block [(Block [(Return)])])"},
		{"@unroll for (var k = 0; k < 1; k++) { while b { break; } }", "(Block [(Block [(Loop *b [(Break)])])])"},
	}
	for _, test := range cases {
		t.Run(test.source, func(t *testing.T) {
			module := compile(t, prelude+kernel(test.source))
			assert.Equal(t, "["+test.want+"]", dump(module.Entry.Body))
		})
	}
}

func TestEveryPathReturns(t *testing.T) {
	for _, body := range []string{
		"if b { return 1; } else { return 2; }",
		"switch u { case 1: { return 1; } default: { return 2; } }",
		"loop { if b { return 1; } }",
		"{ @if(true) return 1; }",
	} {
		module := compile(t, prelude+"fn f() -> u32 {"+body+"}"+kernel("f();"))
		assert.Equal(t, []string{"f", "main"}, names(module.Functions))
	}
}

func TestPointerParameters(t *testing.T) {
	module := compile(t, `
		struct Tile { sums: array<subgroup_matrix_result<f32, 8, 8>, 2> }
		fn first(a: ptr<function, Tile>, b: ptr<function, Tile>) -> f32 { return a.sums[0][0] + (*b).sums[1][0]; }
		fn pass(p: ptr<function, Tile>) -> Tile { p.sums[0][1] = first(p, &*p); return *p; }
	`+kernel("var tile = Tile(); tile = pass(&tile);"))

	assert.Equal(t, strings.Join([]string{
		"[(Assign (Index (Index (Member (Deref p) 0) 0u) 1u) (Call first [p p]))",
		"(Return *(Deref p))]",
	}, " "), dump(module.Functions[1].Body))
}
