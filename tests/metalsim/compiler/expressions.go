package compiler

import (
	"regexp"
	"strconv"
	"strings"
)

// This file rewrites the expressions that C++ lacks or reads otherwise. What they become is
// defined in include/metalsim/conversions.h and operators.h.

var (
	vectorName    = regexp.MustCompile(`^(packed_)?(bool|u?char|u?short|u?int|u?long|half|b?float)[234]$`)
	narrowLiteral = regexp.MustCompile(`(?i)^((?:\d*\.\d*(?:e[+-]?\d+)?|\d+e[+-]?\d+|0x[\da-f.]+p[+-]?\d+))(h|bf)$`)

	givesBool = set("< > <= >= == != && ||")
	// bindsLooser are the operators that would take a comparison as their operand.
	bindsLooser   = set("? , ; = += -= *= /= %= &= |= ^= <<= >>=")
	withinOperand = set("! . -> ::")
	// bindsTighter are the operators that would make a literal only part of a shift's count.
	bindsTighter = set("+ - * / %")
	indirection  = set("* &")
)

func (r *rewriter) rewriteExpressions() {
	functionEnd := 0
	for i, next := range r.tokens {
		switch {
		case next.kind == number:
			r.rewriteLiteral(i)
		case next.kind == word:
			r.noteVectorName(i)
			r.rewriteConstructor(i, i < functionEnd)
		case next.text == "{" && (r.text(i-1) == ")" || r.text(i-1) == "const"):
			functionEnd = max(functionEnd, r.partners[i])
		case next.text == "(" && r.isGrouping(i) && r.isComparison(r.inside(i)):
			r.insert(i, " metalsim::truth")
		case r.needsMSLOperator(i):
			r.appendForRun(i, " metalsim::Msl() "+next.text)
		}
	}
}

// rewriteLiteral respells 1.5h and 1.5bf.
func (r *rewriter) rewriteLiteral(i int) {
	switch match := narrowLiteral.FindStringSubmatch(r.text(i)); {
	case match == nil:
	case strings.EqualFold(match[2], "h"):
		r.replace(i, match[1]+"f16")
	default:
		r.replace(i, "bfloat("+match[1]+"f)")
	}
}

// mayBeVector may err towards true, since metalsim::make makes any type.
func (r *rewriter) mayBeVector(i int) bool {
	name := r.text(i)
	return vectorName.MatchString(name) || r.vectorNames[name] || name == "vec" && r.isBracket(i+1) && r.text(i+1) == "<"
}

// namesVector reports whether a type may be a vector, and is no pointer or reference.
func (r *rewriter) namesVector(s span) bool {
	if r.find(s, indirection) < s.end {
		return false
	}
	for i := s.start; i < s.end; i++ {
		if r.mayBeVector(i) || r.text(i) == "decltype" {
			return true
		}
	}
	return false
}

// noteVectorName remembers an alias or a template parameter that token i begins to declare.
func (r *rewriter) noteVectorName(i int) {
	name := i + 1
	switch r.text(i) {
	case "using":
		if r.text(i+2) != "=" || !r.namesVector(span{i + 3, r.find(r.from(i), semicolon)}) {
			return
		}
	case "typedef":
		name = r.find(r.from(i), semicolon) - 1
		if !r.namesVector(span{i + 1, name}) {
			return
		}
	case "typename", "class":
		if r.text(i-1) != "<" && r.text(i-1) != "," {
			return
		}
	default:
		return
	}
	if r.at(name).kind == word {
		r.vectorNames[r.text(name)] = true
	}
}

// rewriteConstructor handles `float4(...)`, `float4 name(...)` and `static_cast<float4>(...)`.
func (r *rewriter) rewriteConstructor(i int, inFunction bool) {
	end := i + 1
	if r.text(end) == "<" {
		end = r.after(end)
	}
	arguments := end
	switch {
	case r.text(i) == "static_cast" && r.text(end) == "(" && r.namesVector(span{i + 2, end - 1}):
		r.replace(i, "metalsim::make")
	case !r.mayBeVector(i) || r.text(i-1) == "operator":
		return
	case r.text(end) == "(" && !r.isArrayDeclarator(end):
		r.insert(r.qualifiedStart(i), "metalsim::make<")
		r.insert(end, ">")
	case r.at(end).kind == word && r.text(end+1) == "(" && (inFunction || r.at(end+2).kind == number):
		arguments++
		r.insert(arguments, " = metalsim::make<"+r.spell(span{r.qualifiedStart(i), end})+">")
	default:
		return
	}
	for _, argument := range r.list(r.inside(arguments)) {
		if r.isComparison(argument) {
			r.insert(argument.start, "metalsim::truth(")
			r.insert(argument.end, ")")
		}
	}
}

// qualifiedStart returns where a name such as metal::float4 begins, given its last part.
func (r *rewriter) qualifiedStart(i int) int {
	for r.text(i-1) == "::" && r.at(i-2).kind == word {
		i -= 2
	}
	return i
}

// isArrayDeclarator recognises the parentheses of `float4 (*rows)[8]`.
func (r *rewriter) isArrayDeclarator(open int) bool {
	return indirection[r.text(open+1)] && r.text(r.after(open)) == "["
}

// isGrouping reports whether a parenthesis only groups, and belongs to no call or statement.
func (r *rewriter) isGrouping(open int) bool {
	before := r.at(open - 1)
	endsGroup := r.after(open-1) == open && r.isBracket(open-1)
	return before.text == "return" || before.kind == punctuation && !endsGroup
}

// isComparison reports whether an expression's value comes from a comparison or a logical operator.
func (r *rewriter) isComparison(s span) bool {
	compares, negates := false, r.text(s.start) == "!"
	for i := range r.outermost(s) {
		switch next := r.at(i); {
		case next.kind != punctuation || r.isBracket(i):
		case bindsLooser[next.text]:
			return false
		case givesBool[next.text]:
			compares = true
		case !withinOperand[next.text]:
			negates = false
		}
	}
	return compares || negates
}

// needsMSLOperator reports whether token i is a shift or a remainder whose right operand does not
// rule out the cases in which MSL and C++ differ.
func (r *rewriter) needsMSLOperator(i int) bool {
	if r.text(i-1) == "operator" || r.isBracket(i) {
		return false
	}
	right := strings.ToLower(r.text(i + 1))
	digits, unsigned := strings.CutSuffix(right, "u")
	value, err := strconv.ParseUint(digits, 0, 32)
	switch r.text(i) {
	case "<<", ">>":
		return err != nil || value >= 32 || bindsTighter[r.text(i+2)]
	case "%":
		return err != nil || !unsigned
	}
	return false
}
