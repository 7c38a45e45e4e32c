package check

import (
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestScanFollowsLineDirectives(t *testing.T) {
	source := scan("a /* x\n y */ 1e-3f\n#line 7 \"b.metal\"\n  c::d // e \\\n f\n#define G \\\n 'h'\n\"i\\\"\"")
	assert.Equal(t, tokens{
		{Position{defaultFile, 1, 1}, "a"},
		{Position{defaultFile, 2, 7}, "1e-3f"},
		{Position{"b.metal", 7, 3}, "c"},
		{Position{"b.metal", 7, 4}, "::"},
		{Position{"b.metal", 7, 6}, "d"},
		{Position{"b.metal", 11, 1}, `"i\""`},
	}, source.tokens)
	require.Len(t, source.directives, 2)
	assert.Equal(t, "defineG'h'", source.directives[1].words.join())
}

func TestColumnsAreThoseOfTheOriginal(t *testing.T) {
	const original, rewritten = "x = float2(x,   x);", "x = metalsim::make<float2>(x, x);"
	assert.Equal(t, 17, originalColumn(original, rewritten, 31), "the last x")
	assert.Equal(t, 5, originalColumn(original, rewritten, 5), "a word that rewriting brought in")
}

const sampleDump = `TranslationUnitDecl 0x1 <<invalid sloc>> <invalid sloc>
|-VarDecl 0x2 <C:\a b.metal:3:1, line:4:9> line:3:7 used size 'const uint':'const unsigned int' static cinit
| ` + "`" + `-CStyleCastExpr 0x3 <col:14, line:4:9> 'uint':'unsigned int' <IntegralCast>
|   ` + "`" + `-DeclRefExpr 0x4 <col:9> 'Tag<'a'>' lvalue Var 0x9 'other' 'int'
` + "`" + `-FunctionDecl 0x5 prev 0x6 <<scratch space>:2:1> col:1 f 'void ()'
`

func TestParseTree(t *testing.T) {
	root, err := parseTree(sampleDump)
	require.NoError(t, err)
	variable, function := root.child(0), root.child(1)
	cast, name := variable.child(0), variable.child(0).child(0)

	assert.Equal(t, Position{`C:\a b.metal`, 3, 7}, variable.Position)
	assert.Equal(t, []string{"size", "const uint", "const unsigned int"}, []string{variable.name(), variable.written, variable.resolved})
	assert.True(t, variable.has("static"))
	assert.Equal(t, "IntegralCast", cast.castKind())
	assert.Equal(t, Position{`C:\a b.metal`, 4, 9}, name.Position)
	assert.Equal(t, "Tag<'a'>", name.written)
	assert.Equal(t, reference{"Var", "0x9", "other"}, name.target())
	assert.Equal(t, []string{"0x6", "<scratch space>"}, []string{function.previous, function.File})

	for _, broken := range []string{"", "error", sampleDump + "        `-NullStmt 0x7 <col:1>\n", sampleDump + "`-NullStmt 0x7 <here>\n"} {
		_, err := parseTree(broken)
		assert.Error(t, err, broken)
	}
}

func TestParseType(t *testing.T) {
	for printed, want := range map[string]typeInfo{
		"const unsigned int": {scalar: "unsigned int", components: 1},
		"__bf16 __attribute__((ext_vector_type(2))) const":   {scalar: "bfloat", components: 2},
		"const __attribute__((address_space(2))) Params &":   {scalar: "Params", components: 1, levels: 1, spaces: 1, pointeeSpace: "constant"},
		"threadgroup float[2 * N]":                           {scalar: "float", components: 1, isArray: true, spaces: 1, space: "threadgroup"},
		"array<device float *, 2>":                           {scalar: "array", components: 1},
		"device float *__attribute__((address_space(3))) &&": {scalar: "float", components: 1, levels: 2, spaces: 2, pointeeSpace: "threadgroup"},
	} {
		assert.Equal(t, want, parseType(printed), printed)
	}
}

const sampleDiagnostics = `In file included from <stdin>:1:
/include/metalsim/conversions.h:70:5: error: static assertion failed: too few
/include/metalsim/conversions.h:79:12: note: in instantiation of 'build' requested here
k.metal:4:20: note: in instantiation of 'make' requested here
k.metal:5:1: warning: unused variable 'x' [-Wunused-variable]
k.metal:6:2: warning: constexpr if is a C++17 extension [-Wc++17-extensions]
k.metal:7:3: warning: hexadecimal floating literals are a C++17 feature [-Wc++17-extensions]
k.metal:8:4: fatal error: no '__attribute__((address_space(1))) _Float16 *'
2 errors generated.
`

func TestParseDiagnostics(t *testing.T) {
	assert.Equal(t, []Fault{
		{Position{"k.metal", 4, 20}, "static assertion failed: too few"},
		{Position{"k.metal", 6, 2}, "constexpr if is a C++17 extension"},
		{Position{"k.metal", 8, 4}, "no 'device half *'"},
	}, parseDiagnostics(sampleDiagnostics, "/include"))
}

func TestSetOfExpandsBraces(t *testing.T) {
	assert.Equal(t, set{"a": true, "min": true, "min3": true, "max": true, "max3": true}, setOf("a", "m{in,ax}{,3}"))
}

// FuzzWords runs the rules for directives and words, and with them the scanner and the reader of attributes.
func FuzzWords(f *testing.F) {
	for _, name := range []string{"ordinary.metal", "arguments.txt", "declarations.txt"} {
		source, err := os.ReadFile("testdata/" + name)
		require.NoError(f, err)
		f.Add(string(source[:min(len(source), 1500)]))
	}
	f.Add("[[a(1), b]] kernel void f(device T* x [[buffer(1)]], uint i [[c]]) { static threadgroup auto& y; }")
	f.Fuzz(func(t *testing.T, original string) {
		source := scan(original)
		for _, word := range source.tokens {
			require.NotEmpty(t, word.text)
			require.Contains(t, original, word.text)
		}
		require.Equal(t, strings.Count(original, "\n"), strings.Count(withoutIncludes(original, source), "\n"))

		words := wordRules{report: &report{original: source.lines}, text: source, version: defaultVersion}
		checkDirectives(words.report, source)
		words.check()
		words.checkNames(set{}, true)
		for _, fault := range words.faults {
			require.Positive(t, fault.Column)
		}
	})
}

// FuzzTree runs the rules on whatever reads as a syntax tree.
func FuzzTree(f *testing.F) {
	f.Add(sampleDump, "kernel void f(uint i [[buffer(size + 1)]]) {}")
	f.Fuzz(func(t *testing.T, dump, original string) {
		root, err := parseTree(dump)
		if err != nil {
			return
		}
		nodes := 0
		root.walk(func(*node) bool { nodes++; return true })
		require.Equal(t, strings.Count(strings.TrimSuffix(dump, "\n"), "\n")+1, nodes)

		words := wordRules{report: &report{}, text: scan(original), version: defaultVersion}
		words.check()
		checkTree(nil, root, &words)
	})
}

func FuzzDiagnostics(f *testing.F) {
	f.Add(sampleDiagnostics)
	f.Fuzz(func(t *testing.T, output string) {
		for _, fault := range parseDiagnostics(output, "/include") {
			require.Contains(t, output, fault.File)
			require.NotContains(t, fault.String(), "\n")
		}
	})
}

func FuzzType(f *testing.F) {
	f.Add("const __attribute__((address_space(2))) array<float __attribute__((ext_vector_type(4))), 2> (&)[4]")
	f.Fuzz(func(t *testing.T, printed string) {
		require.LessOrEqual(t, parseType(printed).levels, strings.Count(printed, "*")+strings.Count(printed, "&"))
		require.True(t, strings.HasPrefix(printed, resultType(printed)))
	})
}
