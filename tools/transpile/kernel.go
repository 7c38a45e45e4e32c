package main

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/weft/weft/internal/shader"
	"github.com/weft/weft/internal/shader/ir"
	"github.com/weft/weft/internal/shader/msl"
	"github.com/weft/weft/internal/shader/spirv"
	"github.com/weft/weft/internal/shader/wgsl"
)

// targets holds what emits each language.
var targets = map[string]func(*ir.Module) ([]byte, error){"wgsl": emitWGSL, "spirv": emitSPIRV, "msl": emitMSL}

func emitWGSL(module *ir.Module) ([]byte, error) {
	text, err := wgsl.Emit(module, wgsl.Options{})
	return []byte(text), err
}

func emitSPIRV(module *ir.Module) ([]byte, error) {
	emitted, err := spirv.Emit(module, spirv.Options{MemoryModel: len(module.Needs.Fragments) > 0})
	if err != nil {
		return nil, err
	}
	return binary.Append(nil, binary.LittleEndian, emitted.Words)
}

func emitMSL(module *ir.Module) ([]byte, error) {
	emitted, err := msl.Emit(module, msl.Options{})
	return []byte(emitted.Source), err
}

// kernel is a file to compile, and how.
type kernel struct {
	file, root string
	target     string
	constants  map[string]any
}

// define adds a constant, given as NAME=VALUE.
func (k kernel) define(definition string) error {
	name, text, found := strings.Cut(definition, "=")
	if name == "" || !found {
		return errors.New("want NAME=VALUE")
	}
	if text == "true" || text == "false" {
		k.constants[name] = text == "true"
	} else if whole, err := strconv.ParseInt(text, 0, 0); err == nil {
		k.constants[name] = int(whole)
	} else if number, err := strconv.ParseFloat(text, 64); err == nil && !math.IsInf(number, 0) && !math.IsNaN(number) {
		k.constants[name] = number
	} else {
		return errors.New("want true, false or a finite number")
	}
	return nil
}

// emit compiles the kernel. An error in the source names its file as seen from the working directory.
func (k kernel) emit() ([]byte, error) {
	emit := targets[k.target]
	if emit == nil {
		return nil, fmt.Errorf("the target is %q, and must be wgsl, spirv or msl", k.target)
	}
	root := cmp.Or(k.root, filepath.Dir(k.file))
	path, err := pathWithin(root, k.file)
	if err != nil {
		return nil, err
	}
	var code []byte
	module, err := shader.Compile(os.DirFS(root), path, shader.Options{Constants: k.constants})
	if err == nil {
		code, err = emit(module)
	}
	if fault, ok := errors.AsType[*ir.Error](err); ok {
		fault.Pos.File = filepath.Join(root, filepath.FromSlash(fault.Pos.File))
		return nil, fault
	}
	return code, err
}

// pathWithin returns a file's name in the file system of a folder.
func pathWithin(root, file string) (string, error) {
	absoluteRoot, rootErr := filepath.Abs(root)
	absoluteFile, fileErr := filepath.Abs(file)
	if err := errors.Join(rootErr, fileErr); err != nil {
		return "", err
	}
	path, err := filepath.Rel(absoluteRoot, absoluteFile)
	if err != nil || !filepath.IsLocal(path) {
		return "", fmt.Errorf("%s is not inside the root, %s", file, root)
	}
	return filepath.ToSlash(path), nil
}
