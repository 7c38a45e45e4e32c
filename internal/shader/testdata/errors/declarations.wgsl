// A declaration is checked only when it is used, so each line uses its own in an assertion.

@compute @workgroup_size(1) fn main() {}

/* ERROR const_assert failed: 1 + 1 == 3 */const_assert 1 + 1   == 3;
const_assert /* ERROR expected bool, found abstract-int */1;
const_assert /* ERROR a is not declared */a;
const a = b; const b = /* ERROR a is defined in terms of itself */a; const_assert a;
const a = 1; const /* ERROR a is already declared at errors/declarations.wgsl */a = 2; const_assert a;
const /* ERROR main is already declared */main = 1;
@if(false) const a = true; const_assert /* ERROR conditions remove every declaration of a */a;
@if(/* ERROR the condition on a depends on a itself */a) const a = true; const_assert a;
var<uniform> u: u32; @if(/* ERROR the condition must be a constant */u > 0) const_assert true;
fn f() -> bool { return true; } const_assert /* ERROR f cannot be used at module scope */f();
const a: u32 = /* ERROR expected u32, found abstract-float */1.0; const_assert a;

override /* ERROR the override N has no default and was given no value */N: u32; const_assert N;
override /* ERROR an override is a scalar, not vec2<i32> */N = vec2(1); const_assert N;
var<uniform> u: u32; override N = /* ERROR the default of an override must be a constant */u; const_assert N;

alias A = array</* ERROR A is defined in terms of itself */A, 2>; const_assert A();
struct S { next: /* ERROR S is defined in terms of itself */S } const_assert S();
struct /* ERROR the struct S has no fields */S { @if(false) a: u32 } const_assert S();
struct S { a: u32, /* ERROR S already has a field a */a: f32 } const_assert S();
struct S { a: /* ERROR array<f32> has no fixed size */array<f32> } const_assert S();
const a = 1; alias A = /* ERROR a is not a type */a; const_assert A();
alias A = vec2</* ERROR expected a type */2>; const_assert A();
alias A = /* ERROR vec2 takes 1 template argument, not 0 */vec2; const_assert A();
alias A = /* ERROR f32 takes 0 template arguments, not 1 */f32<u32>; const_assert A();
alias A = vec2</* ERROR vec2 cannot hold vec2<f32> */vec2f>; const_assert A();
alias A = atomic</* ERROR atomic cannot hold f32 */f32>; const_assert A();
alias A = array<f32, /* ERROR the length of an array must be from 1 to 1048576, not 0 */0>; const_assert A();
alias A = array<f32, /* ERROR the length of an array must be an integer */2.0>; const_assert A();
alias A = /* ERROR a type holds at most 1048576 scalars */array<array<f32, 2048>, 2048>; const_assert A();
alias A = /* ERROR the kernel language has no mat4x4f type */mat4x4f; const_assert A();
alias A = /* ERROR function or the private space, not workgroup */ptr<workgroup, f32>; const_assert A();
alias A = subgroup_matrix_left</* ERROR cannot hold bool */bool, 8, 8>; const_assert A();

var /* ERROR a var at module scope is private, workgroup, uniform or storage */v: u32; const_assert v;
var</* ERROR expected an address space */shared> v: u32; const_assert v;
var<private, /* ERROR only a storage variable has an access mode */read> v: u32; const_assert v;
var<storage, /* ERROR read or read_write */write> v: array<u32>; const_assert v;
var<workgroup> /* ERROR a workgroup variable cannot have an initial value */v = 1u; const_assert v;
var<workgroup> /* ERROR array<u32> has no fixed size */v: array<u32>; const_assert v;
var<workgroup> /* ERROR cannot hold a subgroup matrix */v: array<subgroup_matrix_left<f16, 8, 8>, 2>; const_assert v;
var<private> /* ERROR a private variable cannot have the type atomic<u32> */v: atomic<u32>; const_assert v;
var<private> u: u32; var<private> v = /* ERROR must be a constant */u; const_assert v;
var<storage> /* ERROR a tensor is an array */v: f32; const_assert v;
var<storage> /* ERROR a tensor is an array */v: array<vec3f>; const_assert v;
var<storage> /* ERROR a tensor is an array */v: array<bool>; const_assert v;
var<storage> /* ERROR a tensor of atomics must be read_write */v: array<atomic<u32>>; const_assert v;
var<uniform> /* ERROR the parameter v must be i32, u32, f32 or a vector of them, not f16 */v: f16; const_assert v;
struct S { on: bool } var<uniform> /* ERROR the parameter on must be */v: S; const_assert v;

import package::lib::missing::/* ERROR there is no file lib/missing.wgsl */a; const_assert a;
import package::lib::sizes::{SIDE, /* ERROR lib/sizes.wgsl does not declare DEPTH */DEPTH}; const_assert DEPTH;
import package::lib::sizes; const_assert /* ERROR lib/sizes.wgsl does not declare DEPTH */sizes::DEPTH;
import super::declarations::/* ERROR a is defined in terms of itself */a; const_assert a;
import package::lib::sizes::SIDE; const /* ERROR SIDE is already declared */SIDE = 1; const_assert SIDE;
const_assert /* ERROR sizes is not an imported file */sizes::SIDE;
const_assert /* ERROR super leads out of the package */super::super::super::lib::a;
const_assert /* ERROR the path package names no file */package::a;
