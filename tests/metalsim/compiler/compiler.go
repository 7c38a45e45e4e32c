// Package compiler compiles Metal Shading Language for the emulated GPU, with clang.
//
// A source is preprocessed and rewritten, line for line, into C++ for the headers in ../include.
// That text is then compiled twice. The check build (package check) keeps address spaces and
// refuses what Apple's compiler would. The run build erases them, turns the sanitizers on, and
// gives a shared object for the worker in ../gpu. Both are cached by content.
package compiler

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/weft/weft/tests/metalsim/check"
	"github.com/weft/weft/tests/metalsim/internal/cache"
)

// Config says where a Compiler finds and keeps things.
type Config struct {
	// Root is the emulator's folder, tests/metalsim.
	Root string
	// Cache is the folder for what is built, which processes may share. The default is DefaultCache.
	Cache string
}

// Options are those of MTLCompileOptions that the emulator models.
type Options struct {
	FastMath bool
}

// Error is the refusal of a source. Its text has a line for each fault, in the form
// "program_source:3:7: error: reason".
type Error struct{ diagnostics string }

func (e *Error) Error() string { return e.diagnostics }

// A Compiler is safe for concurrent use.
type Compiler struct {
	root, cache, clang string
	headers            cache.Snapshot
	// toolchain is a digest of clang and the headers.
	toolchain string
	// program returns a digest of the running program, which holds the rewriter and the check's rules.
	program func() (string, error)
}

// DefaultCache returns $METALSIM_CACHE, or else the folder weft-metalsim in the user's cache.
func DefaultCache() (string, error) {
	if folder := os.Getenv("METALSIM_CACHE"); folder != "" {
		return filepath.Abs(folder)
	}
	folder, err := os.UserCacheDir()
	if err != nil {
		return "", fmt.Errorf("set METALSIM_CACHE: %w", err)
	}
	return filepath.Join(folder, "weft-metalsim"), nil
}

// New finds clang and reads the headers.
func New(config Config) (*Compiler, error) {
	c := &Compiler{root: config.Root, program: sync.OnceValues(programDigest)}
	var err error
	if config.Cache == "" {
		c.cache, err = DefaultCache()
	} else {
		c.cache, err = filepath.Abs(config.Cache)
	}
	if err != nil {
		return nil, err
	}
	if c.clang, err = FindClang(); err != nil {
		return nil, err
	}
	clang, err := os.Stat(c.clang)
	if err != nil {
		return nil, err
	}
	if c.headers, err = cache.TakeSnapshot(filepath.Join(c.root, "include")); err != nil {
		return nil, err
	}
	c.toolchain = cache.Digest(c.clang, clang.Size(), clang.ModTime().Unix(), c.headers.Digest())
	return c, nil
}

func programDigest() (string, error) {
	path, err := os.Executable()
	if err != nil {
		return "", err
	}
	program, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer program.Close()
	hash := sha256.New()
	_, err = io.Copy(hash, program)
	return string(hash.Sum(nil)), err
}

// Compile checks and builds a source. The error is an *Error if the source is at fault.
func (c *Compiler) Compile(ctx context.Context, source string, options Options) (*Library, error) {
	program, err := c.program()
	if err != nil {
		return nil, err
	}
	name := cache.Digest(program, c.toolchain, c.cache, runFlags(options), source) + ".json"
	path, err := c.cached("libraries", name, func(path string) error {
		library, err := c.compile(ctx, source, options)
		if err != nil {
			return err
		}
		record, err := json.Marshal(library)
		if err != nil {
			return err
		}
		return os.WriteFile(path, record, 0o644)
	})
	if err != nil {
		return nil, err
	}
	record, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	var library Library
	if json.Unmarshal(record, &library) != nil || !cache.Exists(library.Object) { // the cache was damaged or pruned
		return c.compile(ctx, source, options)
	}
	return &library, nil
}

func (c *Compiler) compile(ctx context.Context, source string, options Options) (*Library, error) {
	translation, err := c.Translate(ctx, source)
	if err != nil {
		return nil, err
	}
	// A precompiled header names its sources by their paths, so they too live in the cache.
	include, err := c.cached("include", c.headers.Digest(), c.headers.Write)
	if err != nil {
		return nil, err
	}

	checked := make(chan error, 1)
	go func() {
		config := check.Config{Clang: c.clang, Include: include, Cache: filepath.Join(c.cache, "check")}
		checked <- check.Source(ctx, config, source, translation.Checked)
	}()
	object, buildErr := c.build(ctx, translation.Run, include, options)
	if err := <-checked; err != nil {
		if refusal := new(check.Error); errors.As(err, &refusal) {
			return nil, &Error{refusal.Error()}
		}
		return nil, err
	}
	if buildErr != nil {
		return nil, buildErr
	}
	return reflectLibrary(translation, object)
}

// build makes the run build. Its key leaves out this program, so that new rules for the check
// build nothing again.
func (c *Compiler) build(ctx context.Context, text, include string, options Options) (string, error) {
	flags := append(runFlags(options), "-isystem", include, "-fdebug-prefix-map="+include+"="+libraryFolder)
	return c.cached("objects", cache.Digest(c.toolchain, flags, linkFlags, text)+".so", func(path string) error {
		header, err := c.precompiledHeader(ctx, include, flags)
		if err != nil {
			return err
		}
		_, err = c.compileSource(ctx, text, slices.Concat(flags, linkFlags, []string{"-include-pch", header, "-o", path})...)
		return err
	})
}

// linkFlags add only the routines that round to half and bfloat. The worker has the C library loaded.
var linkFlags = []string{"-shared", "-nostartfiles", "-nostdlib++", "-nolibc", "--rtlib=compiler-rt", "--unwindlib=none"}

func (c *Compiler) precompiledHeader(ctx context.Context, include string, flags []string) (string, error) {
	return c.cached("headers", cache.Digest(c.toolchain, flags)+".pch", func(path string) error {
		_, err := c.runClang(ctx, "", slices.Concat(flags, []string{
			"-Xclang", "-fno-pch-timestamp", "-fpch-instantiate-templates",
			"-o", path, "-x", "c++-header", filepath.Join(include, "metal_stdlib"),
		})...)
		if err != nil {
			return fmt.Errorf("precompile metal_stdlib: %w", err)
		}
		return nil
	})
}

// cached is cache.Entry, in the folder for one kind of entry.
func (c *Compiler) cached(kind, name string, create func(path string) error) (string, error) {
	return cache.Entry(filepath.Join(c.cache, kind), name, create)
}
