package kernels

var tuneHook func(kind string, tiles any)
var tuneSkipped string

func tune(kind string, tiles any) {
	if tuneHook != nil {
		tuneHook(kind, tiles)
	}
}
func tuneSkip(kind string) bool { return tuneSkipped == kind }
