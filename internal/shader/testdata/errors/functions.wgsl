@compute @workgroup_size(1) fn main() { f(); }

var<private> total: u32;
fn bump(p: ptr<private, u32>) { total += *p; }
fn bump_indirectly(p: ptr<private, u32>) { bump(p); }
fn copy(to: ptr<function, u32>, source: ptr<function, u32>) { *to = *source; }
@must_use fn one() -> u32 { return 1; }

fn f() { /* ERROR f is recursive */f(); }
fn f() { g(); } fn g() { /* ERROR f is recursive */f(); }
fn f() { /* ERROR main is an entry point and cannot be called */main(); }
fn f(a: u32, /* ERROR a is already declared */a: u32) {}
fn f(a: u32) { let /* ERROR a is already declared */a = 1; }
fn f(a: u32) { /* ERROR only a var can be assigned to */a = 1; }
fn f(a: /* ERROR a parameter cannot have the type array<u32> */array<u32>) {}
fn f(/* ERROR only the entry point has built-in inputs */@builtin(workgroup_id) a: vec3u) {}
/* ERROR only a @compute function has a workgroup size */@workgroup_size(1) fn f() {}
fn f() -> /* ERROR a result cannot have the type ptr<function, u32> */ptr<function, u32> {}

fn f() -> u32 { /* ERROR f can end without returning a value */}
fn f() -> u32 { if total > 0 { return 1; } /* ERROR can end without */}
fn f() -> u32 { while total > 0 { return 1; } /* ERROR can end without */}
fn f() -> u32 { loop { if total > 0 { break; } return 1; } /* ERROR can end without */}
fn f() -> u32 { switch total { case 0: { break; } default: { return 1; } } /* ERROR can end without */}
fn f() -> u32 { /* ERROR the function must return u32 */return; }
fn f() -> u32 { return /* ERROR expected u32, found i32 */1i; }
fn f() { /* ERROR the function has no result to return */return 1; }

fn f() { /* ERROR bump takes 1 argument, not 0 */bump(); }
fn f() { var a: u32; bump(/* ERROR expected ptr<private, u32>, found ptr<function, u32> */&a); }
fn f() { _ = /* ERROR g returns nothing */g(); } fn g() {}
fn f() { /* ERROR the result of one is not used */one(); }
fn f() { /* ERROR total is not a function */total(); }
fn f() { _ = /* ERROR one is not a value */one; }

fn f() { var a: array<u32, 2>; copy(&a[0], /* ERROR copy would reach a in two ways */&a[1]); }
fn f() { bump(/* ERROR bump would reach total in two ways */&total); }
fn f() { bump_indirectly(/* ERROR would reach total in two ways */&total); }
fn f(p: ptr<function, u32>) { copy(p, /* ERROR copy would reach p in two ways */&*p); }
