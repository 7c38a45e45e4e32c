package compiler

import "fmt"

// A kernelFunction is what a kernel's entry point and reflection are made from.
type kernelFunction struct {
	position
	name       string
	maxThreads string // a constant expression, or empty
	parameters []parameter
	// variables is the number of its threadgroup variables.
	variables int
}

type parameter struct {
	position
	name string
	// attribute is "buffer" or a key of builtIns.
	attribute     string
	index         string // of a buffer: a constant expression
	constantSpace bool
}

// An attribute is one item of a [[...]].
type attribute struct {
	token
	argument string
}

var (
	endsDeclaration = set("; {")
	constantWord    = set("constant")
	bufferSpaces    = set("device constant")
	// endsVariableName are the tokens that may follow the name in a declarator, or show that it
	// declares no storage.
	endsVariableName = set("; , = [ ( { * &")
	qualifiers       = set("const volatile")
)

// rewriteKernels removes the attributes of kernels, which C++ does not know, and returns what they said.
func (r *rewriter) rewriteKernels() ([]kernelFunction, error) {
	var kernels []kernelFunction
	for start := 0; start < len(r.tokens); {
		end := r.find(r.from(start), endsDeclaration)
		if head := (span{start, end}); r.declaresKernel(head) {
			kernel, err := r.rewriteKernel(head)
			if err != nil {
				return nil, err
			}
			if r.text(end) == "{" {
				kernels = append(kernels, kernel)
			}
		}
		start = r.after(end)
	}
	return kernels, nil
}

func (r *rewriter) declaresKernel(head span) bool {
	for i := range r.outermost(head) {
		if r.text(i) == "kernel" && r.at(i+1).kind != punctuation || r.text(i) == "kernel" && r.isAttribute(i+1) {
			return true
		}
		for _, item := range r.attributesAt(i) {
			if item.text == "kernel" {
				return true
			}
		}
	}
	return false
}

// rewriteKernel handles a kernel whose declaration, up to its body, is head.
func (r *rewriter) rewriteKernel(head span) (kernelFunction, error) {
	var kernel kernelFunction
	if r.text(head.start) == "template" {
		return kernel, r.at(head.start).errorf("the emulator does not support templates of kernels")
	}
	list := head.end
	for i := range r.outermost(head) {
		if r.text(i) == "(" && r.text(i-2) == "void" {
			list = i
		}
	}
	if list == head.end {
		return kernel, r.at(head.start).errorf("a kernel is a function that returns void")
	}
	kernel.position, kernel.name = r.at(list-1).position, r.text(list-1)

	for _, item := range r.takeAttributes(head) {
		switch item.text {
		case "kernel":
			r.insert(list-2, "kernel ")
		case "max_total_threads_per_threadgroup":
			kernel.maxThreads = item.argument
		default:
			return kernel, item.errorf("the emulator does not support the attribute '%s' on a kernel", item.text)
		}
	}
	for _, declaration := range r.list(r.inside(list)) {
		next, err := r.rewriteParameter(declaration)
		if err != nil {
			return kernel, err
		}
		kernel.parameters = append(kernel.parameters, next)
	}
	if r.text(head.end) == "{" {
		return kernel, r.rewriteThreadgroupVariables(&kernel, r.inside(head.end))
	}
	return kernel, nil
}

func (r *rewriter) rewriteParameter(declaration span) (parameter, error) {
	result := parameter{position: r.at(declaration.start).position}
	for i := range r.outermost(declaration) {
		if r.at(i).kind == word {
			result.name = r.text(i)
		}
	}
	attributes := r.takeAttributes(declaration)
	if len(attributes) != 1 {
		return result, result.errorf("a kernel's parameter needs one attribute, such as [[buffer(1)]]")
	}
	item := attributes[0]
	result.attribute, result.index = item.text, item.argument
	result.constantSpace = r.find(declaration, constantWord) < declaration.end
	_, isBuiltIn := builtIns[item.text]
	switch {
	case isBuiltIn:
	case item.text != "buffer":
		return result, item.errorf("the emulator does not support the attribute '%s' on a parameter", item.text)
	case item.argument == "":
		return result, item.errorf("the attribute 'buffer' needs an index")
	case r.find(declaration, bufferSpaces) == declaration.end:
		return result, result.errorf("a buffer must be declared in the device or the constant address space")
	}
	return result, nil
}

func (r *rewriter) isAttribute(i int) bool { return r.text(i) == "[" && r.text(i+1) == "[" }

// attributesAt returns the items of the [[...]] that starts at token i, if one does.
func (r *rewriter) attributesAt(i int) []attribute {
	if !r.isAttribute(i) {
		return nil
	}
	var attributes []attribute
	for _, item := range r.list(r.inside(i + 1)) {
		next := attribute{token: r.at(item.start)}
		if r.text(item.start+1) == "(" {
			next.argument = r.spell(r.inside(item.start + 1))
		}
		attributes = append(attributes, next)
	}
	return attributes
}

// takeAttributes blanks the outermost attributes of a span and returns them.
func (r *rewriter) takeAttributes(s span) []attribute {
	var attributes []attribute
	for i := range r.outermost(s) {
		if r.isAttribute(i) {
			attributes = append(attributes, r.attributesAt(i)...)
			r.blank(r.at(i).offset, r.at(r.partners[i]).end())
		}
	}
	return attributes
}

// rewriteThreadgroupVariables makes each threadgroup variable of a body static, since one
// threadgroup runs at a time, and has the run build declare it to the worker.
func (r *rewriter) rewriteThreadgroupVariables(kernel *kernelFunction, body span) error {
	for i := body.start; i < body.end; i++ {
		if r.text(i) != "threadgroup" {
			continue
		}
		start := i
		for qualifiers[r.text(start-1)] || r.text(start-1) == ")" && r.text(r.partners[start-1]-1) == "alignas" {
			if start--; r.text(start) == ")" {
				start = r.partners[start] - 1
			}
		}
		if before := r.text(start - 1); before != ";" && before != "{" && before != "}" {
			continue
		}
		statement := span{i, r.find(span{i, body.end}, semicolon)}
		names, err := r.storageNames(statement)
		if err != nil {
			return err
		}
		if len(names) > 0 {
			r.insert(i, "static ")
		}
		for _, name := range names {
			symbol := threadgroupSymbol(kernel.name, kernel.variables)
			r.appendForRun(statement.end, fmt.Sprintf(" METALSIM_THREADGROUP(%s, %q)", name, symbol))
			kernel.variables++
		}
	}
	return nil
}

// storageNames returns the variables of a declaration, unless they are pointers or references.
func (r *rewriter) storageNames(statement span) ([]string, error) {
	var names []string
	for _, declarator := range r.list(statement) {
		end := r.find(declarator, endsVariableName)
		if indirection[r.text(end)] || r.text(end) == "(" {
			continue
		}
		name := r.at(end - 1)
		for r.text(end) == "[" {
			end = r.after(end)
		}
		if r.text(end) == "=" || r.text(end) == "{" {
			return nil, name.errorf("a threadgroup variable cannot have an initializer")
		}
		if name.kind == word {
			names = append(names, name.text)
		}
	}
	return names, nil
}
