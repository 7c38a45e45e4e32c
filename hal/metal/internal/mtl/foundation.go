package mtl

import (
	"fmt"
	"runtime"
	"strings"
)

// pool is an autorelease pool. It belongs to a thread, so the goroutine stays on that until drain.
type pool address

func newPool() pool {
	runtime.LockOSThread()
	return pool(pushPool.call())
}

func (p pool) drain() {
	popPool.call(address(p))
	runtime.UnlockOSThread()
}

// Release gives up objects that the caller owns.
func Release[T ~uintptr](objects ...T) {
	defer newPool().drain() // an object may autorelease others as it dies
	for _, object := range objects {
		objectRelease.call(Object(object))
	}
}

// SystemVersion returns the version of macOS.
func SystemVersion() OperatingSystemVersion {
	defer newPool().drain()
	return processInfoSystemVersion.call(processInfoShared.call(*processInfoClass))
}

// newString returns an autoreleased copy of text.
func newString(text string) (String, error) {
	if at := strings.IndexByte(text, 0); at >= 0 {
		return 0, fmt.Errorf("byte %d is NUL", at)
	}
	s := stringWithCString.call(*stringClass, text, UTF8StringEncoding)
	if s == 0 {
		return 0, fmt.Errorf("its %d bytes are not UTF-8", len(text))
	}
	return s, nil
}

func (s String) text() string {
	if s == 0 {
		return ""
	}
	return stringUTF8.call(s)
}

// Failure is what Metal said of something that it could not do.
type Failure struct {
	Code        int // 0 if Metal gave none
	Description string
}

func (f *Failure) Error() string { return f.Description }

// failure copies an error, which Metal may have left nil.
func (e Error) failure() *Failure {
	if e == 0 {
		return &Failure{Description: "Metal gave no reason"}
	}
	return &Failure{Code: errorCode.call(e), Description: errorLocalizedDescription.call(e).text()}
}
