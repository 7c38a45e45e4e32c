package check

import (
	"go/constant"
	gotoken "go/token"
	"go/types"
	"slices"
	"strings"
)

// checkKernel checks the arguments of a kernel, whose attributes the original gave.
func (t *treeRules) checkKernel(function *node, k kernel) {
	if function.parent.kind != "TranslationUnitDecl" {
		t.refuse(function, "a kernel must be declared at file scope")
	}
	for _, a := range k.attributes {
		if a.name == "max_total_threads_per_threadgroup" {
			t.integerArgument(a, 1, maxThreads)
		}
	}
	arguments := kernelArguments{treeRules: t, taken: map[binding]string{}}
	for i, parameter := range slices.Collect(function.childrenOf("ParmVarDecl")) {
		var attributes []attribute
		if i < len(k.parameters) {
			attributes = k.parameters[i]
		}
		arguments.check(parameter, attributes)
	}
}

// A binding is what only one argument of a kernel may have: a built-in input, or a buffer's index.
type binding struct {
	attribute string
	index     int64
}

type kernelArguments struct {
	*treeRules
	// taken gives the argument that has each binding.
	taken map[binding]string
	// firstPosition is the first input that has a component for each dimension.
	firstPosition *node
}

func (k *kernelArguments) check(parameter *node, attributes []attribute) {
	if parameter.has("cinit") {
		k.refuse(parameter, "a kernel's argument cannot have a default")
	}
	if len(attributes) != 1 {
		k.refuse(parameter, "a kernel's argument must have one attribute, such as [[buffer(0)]], and '%s' has %d", parameter.name(), len(attributes))
		return
	}
	a := attributes[0]
	bound := binding{attribute: a.name}
	if a.name == "buffer" {
		k.checkBuffer(parameter)
		bound.index = k.integerArgument(a, 0, lastBuffer)
	} else {
		k.checkInput(parameter, a, kernelInputs[a.name])
	}
	if other, found := k.taken[bound]; found {
		k.words.refuse(a.Position, "'%s' has the same [[%s]] as '%s'", parameter.name(), a.name, other)
	}
	k.taken[bound] = parameter.name()
}

func (k *kernelArguments) checkBuffer(parameter *node) {
	buffer := k.typeOf(parameter)
	if buffer.levels != 1 || buffer.pointeeSpace != "device" && buffer.pointeeSpace != "constant" {
		k.refuse(parameter, "[[buffer]] needs a pointer or a reference to device or constant memory, not '%s'", spell(parameter.written))
	}
}

func (k *kernelArguments) checkInput(parameter *node, a attribute, dimensions int) {
	input := k.typeOf(parameter)
	if input.levels > 0 || input.isArray || !inputScalars[input.scalar] || input.components > dimensions {
		wanted := "uint or ushort"
		if dimensions > 1 {
			wanted += ", or a vector of two or three"
		}
		k.refuse(parameter, "[[%s]] needs %s, not '%s'", a.name, wanted, spell(parameter.written))
	}
	switch {
	case dimensions == 1:
	case k.firstPosition == nil:
		k.firstPosition = parameter
	case k.typeOf(k.firstPosition).components != input.components:
		k.refuse(parameter, "a kernel's positions and sizes must all have the same number of components, and '%s' differs from '%s'",
			parameter.name(), k.firstPosition.name())
	}
}

// integerArgument evaluates an attribute's argument, which may use literals, arithmetic and constexpr names.
func (t *treeRules) integerArgument(a attribute, least, most int64) int64 {
	var expression strings.Builder
	for _, word := range a.argument {
		if value, found := t.constants[word.text]; found {
			expression.WriteString("(" + value + ")")
		} else if word.isNumber() {
			expression.WriteString(strings.TrimRight(word.text, "uUlL"))
		} else {
			expression.WriteString(word.text)
		}
	}
	result, err := types.Eval(gotoken.NewFileSet(), nil, gotoken.NoPos, expression.String())
	if err != nil || result.Value == nil || result.Value.Kind() != constant.Int {
		t.words.refuse(a.Position, "[[%s]] needs an integer constant", a.name)
		return 0
	}
	value, exact := constant.Int64Val(result.Value)
	if !exact || value < least || value > most {
		t.words.refuse(a.Position, "[[%s(%s)]] is out of range: it must be from %d to %d", a.name, result.Value, least, most)
	}
	return value
}
