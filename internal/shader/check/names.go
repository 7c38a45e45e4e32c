package check

import (
	"path"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/weft/weft/internal/shader/ir"
)

// namespace is the set of names at the module's scope.
type namespace map[string]bool

// assignNames puts the declarations of many files in one scope. Arguments keep
// their names, other declarations take their file's name as a prefix if they
// clash, and locals give way to both.
func (c *checker) assignNames(module *ir.Module, locals []*string) {
	taken := argumentNames(module)

	type declaration struct {
		name *string
		file string
	}
	var declarations []declaration
	for _, t := range module.Structs {
		declarations = append(declarations, declaration{&t.Name, c.structs[t].pos.File})
	}
	for _, v := range module.Globals {
		declarations = append(declarations, declaration{&v.Name, v.Pos.File})
	}
	for _, f := range module.Functions {
		declarations = append(declarations, declaration{&f.Name, f.Pos.File})
	}
	counts := map[string]int{}
	for _, d := range declarations {
		counts[*d.name]++
	}

	var clashing []declaration
	for _, d := range declarations {
		if counts[*d.name] == 1 && taken.isFree(*d.name) {
			taken[*d.name] = true
		} else {
			clashing = append(clashing, d)
		}
	}
	for _, d := range clashing {
		*d.name = taken.fresh(filePrefix(d.file) + *d.name)
		taken[*d.name] = true
	}

	renamed := map[string]string{}
	for _, name := range locals {
		if renamed[*name] == "" {
			renamed[*name] = taken.fresh(*name)
		}
		*name = renamed[*name]
	}
}

func argumentNames(module *ir.Module) namespace {
	names := namespace{}
	arguments := slices.Concat(module.Tensors, module.Params)
	for _, v := range arguments {
		if names[v.Name] {
			first := slices.IndexFunc(arguments, func(other *ir.Variable) bool { return other.Name == v.Name })
			panic(failure(v.Pos, "the kernel already has an argument named %s, at %s", v.Name, arguments[first].Pos))
		}
		names[v.Name] = true
	}
	return names
}

func (n namespace) isFree(name string) bool { return !n[name] && !isPredeclared(name) }

// fresh returns name, numbered if it is not free.
func (n namespace) fresh(name string) string {
	candidate := name
	for i := 1; !n.isFree(candidate); i++ {
		candidate = name + "_" + strconv.Itoa(i)
	}
	return candidate
}

// filePrefix turns "lib/row-sum.wgsl" into "row_sum_".
func filePrefix(file string) string {
	stem := strings.TrimSuffix(path.Base(file), fileExtension)
	stem = strings.TrimLeftFunc(stem, func(r rune) bool { return !unicode.IsLetter(r) })
	parts := strings.FieldsFunc(stem, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	return strings.Join(append(parts, ""), "_")
}
