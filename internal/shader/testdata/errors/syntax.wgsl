/* ERROR expected a declaration, found "let" */let a = 1;
const a = 1 /* ERROR unexpected character '$' */$ 2;
const a = 1; /* ERROR this comment is never closed *//* /* nested */
const /* ERROR expected a name, found "loop" */loop = 1;
const /* ERROR expected a name, found "__a" */__a = 1;
const a/* ERROR expected "=", found ";" */;
const a = /* ERROR expected an expression, found ";" */;
const é = 1; const b = é /* ERROR expected ";", found "2" */2;
const a = /* ERROR malformed number 012 */012;
const a = /* ERROR malformed number 1.5u */1.5u;
const a = /* ERROR malformed number 1_000 */1_000;
const a = /* ERROR malformed number 1e */1e;
const a = /* ERROR malformed number 0x */0x;
const a = /* ERROR is too large */9223372036854775808;
const a = /* ERROR is too large */1e39f;
const a = 1 & 2 /* ERROR mixing "&" and "|" needs parentheses */| 3;
const a = 1 & 2 /* ERROR mixing "&" and "==" needs parentheses */== 3;
const a = 1 << 2 /* ERROR mixing "<<" and "+" needs parentheses */+ 3;
const a = 1 + 2 /* ERROR mixing "+" and "<<" needs parentheses */<< 3;
const a = 1 == 2 /* ERROR mixing "==" and "==" needs parentheses */== 3;
const a = true && true /* ERROR mixing "&&" and "||" needs parentheses */|| true;
const a = f(b < c, d > /* ERROR if "<" is a comparison here */e);
alias A = array</* ERROR expected a template argument */>;
enable /* ERROR the extension clip_distances is not supported */clip_distances;
import /* ERROR expected "package" or "super" */other::thing;
import package::lib::/* ERROR expected a name, found "*" */*;
struct S { a: u32/* ERROR expected "," or "}", found ";" */; }
/* ERROR @vertex is not an attribute */@vertex fn f() {}
/* ERROR @unroll does not belong here */@unroll fn f() {}
@compute /* ERROR @compute is repeated */@compute fn f() {}
/* ERROR @workgroup_size cannot take 4 arguments */@workgroup_size(1, 1, 1, 1) fn f() {}
/* ERROR @else must follow an @if or an @elif */@else const a = 1;
@if(true) const a = 1; @else const a = 2; /* ERROR @elif must follow */@elif(true) const a = 3;
@if(true) const a = 1; const b = 2; /* ERROR @else must follow */@else const a = 3;
@if(true) /* ERROR @else cannot be combined with @if */@else const a = 1;
fn f() { /* ERROR @unroll does not belong here */@unroll while true {} }
fn f() { a /* ERROR expected an assignment, found "+" */+ 1; }
fn f() { /* ERROR expected a statement, found "discard" */discard; }
fn f() { if true /* ERROR expected "{", found "return" */return; }
fn f() { loop { /* ERROR break if must be the last statement */break if true; } }
fn f() { loop { continuing {} /* ERROR expected "}", found "break" */break; } }
fn f() { switch 1 { /* ERROR expected "case" or "default" */1: {} } }
