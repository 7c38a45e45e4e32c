package hub

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/weft/weft/internal/errs"
)

var (
	// errUnavailable marks the failures that a later attempt may not have.
	errUnavailable = errors.New("the hub is unavailable")
	// errDenied marks the hub's refusals, as opposed to the file system's.
	errDenied = errs.New(fs.ErrPermission, "the hub denies access")
)

const (
	maxAttempts  = 4
	maxRedirects = 10
)

// remote asks the hub about the files of one model.
type remote struct {
	settings
	model    model
	attempts int
}

func newRemote(settings settings, model model) remote {
	return remote{settings: settings, model: model, attempts: maxAttempts}
}

// remoteFile is what the hub says of a file.
type remoteFile struct {
	name   string
	exists bool
	commit string // may be "" for a file that does not exist
	etag   string
	size   int64
}

func (r remote) host() string { return r.endpoint.Host }

// RoundTrip adds the token to each request for the endpoint itself, and to no
// other that a redirect leads to. net/http alone would pass it on to a
// subdomain, to another port, and from https to http.
func (r remote) RoundTrip(request *http.Request) (*http.Response, error) {
	if r.token != "" && request.URL.Scheme == r.endpoint.Scheme && request.URL.Host == r.endpoint.Host {
		request = request.Clone(request.Context())
		request.Header.Set("Authorization", "Bearer "+r.token)
	}
	return http.DefaultTransport.RoundTrip(request)
}

// send asks for a file from the given byte on.
func (r remote) send(ctx context.Context, method, revision, file string, offset int64) (*http.Response, error) {
	segments := []string{r.model.owner, r.model.name, "resolve", url.PathEscape(revision)}
	for segment := range strings.SplitSeq(file, "/") {
		segments = append(segments, url.PathEscape(segment))
	}
	request, err := http.NewRequestWithContext(ctx, method, r.endpoint.JoinPath(segments...).String(), nil)
	if err != nil {
		return nil, err
	}
	request.Header.Set("User-Agent", "weft")
	request.Header.Set("Accept-Encoding", "identity") // Sizes and ranges count stored bytes.
	if offset > 0 {
		request.Header.Set("Range", "bytes="+strconv.FormatInt(offset, 10)+"-")
	}

	client := http.Client{Transport: r, CheckRedirect: checkRedirect}
	response, err := client.Do(request)
	if failure, ok := errors.AsType[*url.Error](err); ok {
		// Only the cause is kept: the address of a redirect holds a signature.
		return nil, errs.New(errUnavailable, "cannot reach %s: %w", r.host(), cmp.Or(context.Cause(ctx), failure.Err))
	}
	return response, err
}

func checkRedirect(next *http.Request, previous []*http.Request) error {
	if next.Method == http.MethodHead && describesLargeFile(next.Response) {
		return http.ErrUseLastResponse
	}
	if len(previous) > maxRedirects {
		return errors.New("too many redirects")
	}
	return nil
}

// describesLargeFile recognises the hub's redirect to its storage, which
// already says all that there is to know of the file.
func describesLargeFile(response *http.Response) bool {
	return response.Header.Get("X-Linked-Etag") != "" && response.Header.Get("X-Linked-Size") != ""
}

// firstHeader returns a header from the earliest response of a chain of
// redirects that has it.
func firstHeader(response *http.Response, name string) (value string) {
	for ; response != nil; response = response.Request.Response {
		value = cmp.Or(response.Header.Get(name), value)
	}
	return value
}

func (r remote) stat(ctx context.Context, revision, name string) (remoteFile, error) {
	for failures := 1; ; failures++ {
		file, err := r.statOnce(ctx, revision, name)
		if !r.waitToRetry(ctx, err, failures) {
			return file, err
		}
	}
}

func (r remote) statOnce(ctx context.Context, revision, name string) (remoteFile, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, r.statTimeout,
		errs.New(errUnavailable, "no answer for %v (HF_HUB_ETAG_TIMEOUT)", r.statTimeout))
	defer cancel()
	response, err := r.send(ctx, http.MethodHead, revision, name, 0)
	if err != nil {
		return remoteFile{}, err
	}
	defer response.Body.Close()

	file := remoteFile{name: name, commit: firstHeader(response, "X-Repo-Commit")}
	code := response.Header.Get("X-Error-Code")
	if response.StatusCode == http.StatusNotFound && (code == "" || code == "EntryNotFound") {
		return file, nil
	}
	if response.StatusCode >= http.StatusBadRequest {
		return remoteFile{}, r.statusError(response)
	}

	etag := cmp.Or(firstHeader(response, "X-Linked-Etag"), response.Header.Get("ETag"))
	size := cmp.Or(firstHeader(response, "X-Linked-Size"), response.Header.Get("Content-Length"))
	file.exists = true
	file.etag = strings.Trim(strings.TrimPrefix(etag, "W/"), `"`)
	file.size, err = strconv.ParseInt(size, 10, 64)
	if err != nil || file.size < 0 || !isSafeToken(file.etag) || !isSafeToken(file.commit) {
		// The login page of a captive network answers like this.
		return remoteFile{}, errs.New(errUnavailable,
			"%s does not answer like a model hub: %s has the commit %.80q, the ETag %.80q and the size %.20q",
			r.host(), name, file.commit, file.etag, size)
	}
	return file, nil
}

func (r remote) statusError(response *http.Response) error {
	status, code := response.StatusCode, response.Header.Get("X-Error-Code")
	tokenAdvice := "set HF_TOKEN to a token that may read it"
	if r.token != "" {
		tokenAdvice = "check that your token (HF_TOKEN) is valid and may read it"
	}
	switch {
	case code == "GatedRepo":
		return errs.New(errDenied, "the model is gated (%d): accept its terms on its page at %s, and %s",
			status, r.host(), tokenAdvice)
	case code == "RevisionNotFound":
		return errs.New(fs.ErrNotExist, "the model has no revision %q (%d)", r.model.revision, status)
	case status == http.StatusUnauthorized:
		// The hub does not tell a stranger which private models exist.
		return errs.New(errDenied, "%s has no public model of this name (401): check the spelling, or %s",
			r.host(), tokenAdvice)
	case status == http.StatusForbidden:
		return errs.New(errDenied, "%s denies access (403): if the model is private or gated, %s", r.host(), tokenAdvice)
	case status == http.StatusNotFound:
		return errs.New(fs.ErrNotExist, "%s has no such model or file (404)", r.host())
	default:
		return errs.New(errUnavailable, "%s answered %d %s", r.host(), status, http.StatusText(status))
	}
}

// waitToRetry reports whether another attempt should follow this many failures
// in a row, and if so waits for its turn.
func (r remote) waitToRetry(ctx context.Context, err error, failures int) bool {
	return errors.Is(err, errUnavailable) && failures < r.attempts && sleep(ctx, r.retryDelay<<(failures-1)) == nil
}

func sleep(ctx context.Context, duration time.Duration) error {
	select {
	case <-ctx.Done():
	case <-time.After(duration):
	}
	return ctx.Err()
}
