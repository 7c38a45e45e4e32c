package check

import (
	"iter"
	"maps"
	"strings"
)

// This file lists the language: what the Metal Shading Language Specification allows in a
// compute kernel, less what clang would read differently.

// A set holds words.
type set map[string]bool

// setOf makes a set of the words in texts. In a word, {a,b} stands for each of a and b.
func setOf(texts ...string) set {
	words := set{}
	for word := range strings.FieldsSeq(strings.Join(texts, " ")) {
		words.addEach(word)
	}
	return words
}

func (s set) addEach(pattern string) {
	before, rest, _ := strings.Cut(pattern, "{")
	choices, after, found := strings.Cut(rest, "}")
	if !found {
		s[pattern] = true
		return
	}
	for choice := range strings.SplitSeq(choices, ",") {
		s.addEach(before + choice + after)
	}
}

func (s set) has(word string) bool { return s[word] }

func (s set) all() iter.Seq[string] { return maps.Keys(s) }

// The preprocessor.
var (
	conditions = setOf("if ifdef ifndef elif")
	directives = setOf("if ifdef ifndef elif else endif define undef include line pragma error")
	// pragmas are known by their first word, or by their first two joined with a dot.
	pragmas          = setOf("unroll nounroll once clang.loop clang.diagnostic STDC.FP_CONTRACT")
	headers          = setOf("metal_{stdlib,array,atomic,common,compute,geometric,integer,limits,math,pack,relational,simdgroup,simdgroup_matrix}")
	predefinedMacros = setOf("__METAL_VERSION__ __METAL__ __HAVE_BFLOAT__")
)

const (
	spaceWords = "device constant threadgroup thread"
	// typeWords look like names, but Apple's compiler has them built in.
	typeWords = "half bfloat as_type"
)

// Words.
var (
	addressSpaces = setOf(spaceWords)
	builtInWords  = setOf(typeWords)
	keywords      = setOf(spaceWords, typeWords, `kernel
		alignas alignof auto bool break case char class const constexpr const_cast continue decltype default
		delete do else enum explicit false float for friend if inline int long mutable namespace nullptr operator
		private protected public reinterpret_cast return short signed sizeof static static_assert static_cast
		struct switch template this true typedef typename union unsigned using void volatile while
		__attribute__ __restrict __restrict__`)
	// missingKeywords get a better message than other words that no list has.
	missingKeywords = setOf(`asm catch char16_t char32_t double dynamic_cast extern goto new noexcept register
		thread_local throw try typeid virtual wchar_t`)
	// otherKeywords belong to the parts of MSL that are not for compute kernels.
	otherKeywords = setOf("vertex fragment threadgroup_imageblock ray_data object_data")
)

// The limits of attributes' arguments.
const (
	maxThreads = 1024
	lastBuffer = 30
)

// Attributes.
var (
	kernelAttributes = setOf("kernel max_total_threads_per_threadgroup")
	// plainAttributes may stand anywhere, in either spelling.
	plainAttributes = setOf("always_inline noinline unused maybe_unused fallthrough clang::fallthrough aligned packed")
	// kernelInputs gives the most components that each built-in input can have.
	kernelInputs = map[string]int{
		"thread_position_in_grid": 3, "thread_position_in_threadgroup": 3, "threadgroup_position_in_grid": 3,
		"threads_per_grid": 3, "threads_per_threadgroup": 3, "threadgroups_per_grid": 3,
		"dispatch_threads_per_threadgroup": 3,

		"thread_index_in_threadgroup": 1, "thread_index_in_simdgroup": 1, "simdgroup_index_in_threadgroup": 1,
		"threads_per_simdgroup": 1, "thread_execution_width": 1, "simdgroups_per_threadgroup": 1,
		"dispatch_simdgroups_per_threadgroup": 1,
	}
	inputScalars = set{"unsigned int": true, "unsigned short": true}
)

// clang's diagnostics.
var (
	// refusingWarnings are those of clang that mark what MSL lacks, or what is undefined in it.
	refusingWarnings = setOf(`c++17-extensions c++17-attribute-extensions c++20-extensions c++23-extensions c++26-extensions
		vla-cxx-extension zero-length-array gnu-pointer-arith gnu-case-range return-type`)
	// metalExtensions begin the warnings among those about what MSL does have.
	metalExtensions = []string{"hexadecimal floating literals", "use of the 'fallthrough'", "use of the 'maybe_unused'"}
)

// The syntax tree, in the names that clang's dump uses.
var (
	functionKinds = setOf("FunctionDecl CXX{Method,Constructor,Destructor,Conversion}Decl")
	castNodes     = setOf("{Implicit,CStyle,CXXFunctional,CXXStatic,CXXReinterpret,CXXConst}CastExpr")
	// borrowingKinds bring in a name without declaring it.
	borrowingKinds = setOf("UsingDecl UsingDirectiveDecl UsingShadowDecl")
	nodeKinds      = setOf(`
		{TranslationUnit,Namespace,NamespaceAlias,Using,UsingDirective,Empty,StaticAssert}Decl
		{Var,ParmVar,Field,Typedef,TypeAlias,Enum,EnumConstant,CXXRecord,AccessSpec,Friend}Decl
		{Function,Class,TypeAlias,Var}TemplateDecl {Class,Var}Template{,Partial}SpecializationDecl
		{TemplateType,NonTypeTemplate,TemplateTemplate}ParmDecl TemplateArgument CXXCtorInitializer

		{Compound,Decl,Null,If,Switch,Case,Default,For,CXXForRange,While,Do,Break,Continue,Return,Attributed}Stmt

		{Integer,Floating,Character,String,UserDefined}Literal CXX{Bool,NullPtr}LiteralExpr
		{Unary,Binary,CompoundAssign,Conditional}Operator
		{DeclRef,Member,ArraySubscript,ExtVectorElement,Paren,Constant,UnaryExprOrTypeTrait,CXXThis}Expr
		{,CXXMember,CXXOperator}CallExpr
		{InitList,ImplicitValueInit,CXXScalarValueInit,CXXConstruct,CXXTemporaryObject}Expr
		{MaterializeTemporary,CXXBindTemporary}Expr ExprWithCleanups
		{SubstNonTypeTemplateParm,PackExpansion,SizeOfPack,ParenList,CXXUnresolvedConstruct}Expr
		{UnresolvedLookup,UnresolvedMember,CXXDependentScopeMember,DependentScopeDeclRef}Expr`)
	// annotations are lines of the dump that stand for no code of their own, or for code that is checked elsewhere.
	annotations = setOf(`<<<NULL>>> value: DefinitionData NestedNameSpecifier FullComment original CXX{DefaultArg,DefaultInit}Expr
		Function ClassTemplateSpecialization VarTemplateSpecialization inherited previous`)

	numericCasts = setOf("FloatingCast IntegralToFloating FloatingToIntegral FloatingToBoolean")
	castKinds    = setOf(`NoOp LValueToRValue ArrayToPointerDecay FunctionToPointerDecay BuiltinFnToFnPtr ToVoid Dependent
		IntegralCast IntegralToBoolean IntegralToFloating FloatingCast FloatingToIntegral FloatingToBoolean VectorSplat
		BitCast LValueBitCast NullToPointer PointerToBoolean ConstructorConversion UserDefinedConversion
		DerivedToBase UncheckedDerivedToBase`)

	// refusedNodes and refusedCasts only explain: whatever is not listed above is refused.
	refusedNodes = map[string]string{
		"LambdaExpr": "a lambda needs MSL 3.2, and is not allowed",
		"public":     derivedClass, "protected": derivedClass, "private": derivedClass,
		"LabelStmt": "a label is not supported in Metal",
	}
	refusedCasts = map[string]string{
		"AddressSpaceConversion":  "a cast cannot change the address space",
		"PointerToIntegral":       "a pointer cannot be cast to an integer",
		"IntegralToPointer":       "an integer cannot be cast to a pointer",
		"BooleanToSignedIntegral": "clang makes -1 of true in a vector, and Metal makes 1: convert the bool to a scalar first",
	}
)

const derivedClass = "a derived class is not supported in Metal"
