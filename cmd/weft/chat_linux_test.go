package main

import (
	"fmt"
	"io"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"
	"golang.org/x/term"
)

// openTerminal returns the two ends of a pseudo-terminal.
func openTerminal(t *testing.T) (user, program *os.File) {
	descriptor, err := unix.Open("/dev/ptmx", unix.O_RDWR|unix.O_NOCTTY|unix.O_NONBLOCK, 0)
	require.NoError(t, err)
	user = os.NewFile(uintptr(descriptor), "/dev/ptmx")
	t.Cleanup(func() { user.Close() })
	require.NoError(t, unix.IoctlSetPointerInt(descriptor, unix.TIOCSPTLCK, 0))
	number, err := unix.IoctlGetUint32(descriptor, unix.TIOCGPTN)
	require.NoError(t, err)
	program, err = os.OpenFile(fmt.Sprint("/dev/pts/", number), os.O_RDWR|unix.O_NOCTTY, 0)
	require.NoError(t, err)
	t.Cleanup(func() { program.Close() })
	return user, program
}

// slowScreen is a stdout that gets Ctrl-C, and is slow enough for it to arrive, while it is armed.
type slowScreen struct{ armed chan struct{} }

func (s slowScreen) Write(text []byte) (int, error) {
	select {
	case <-s.armed:
		defer time.Sleep(200 * time.Millisecond)
		return len(text), unix.Kill(os.Getpid(), unix.SIGINT)
	default:
		return len(text), nil
	}
}

func TestChatOnATerminal(t *testing.T) {
	user, program := openTerminal(t)
	require.NoError(t, user.SetDeadline(time.Now().Add(time.Minute)))
	before, err := term.GetState(int(program.Fd()))
	require.NoError(t, err)
	args, stdout := chatArgs(chatModel(t, nil)), slowScreen{armed: make(chan struct{}, 1)}
	status := make(chan int, 1)
	go func() { status <- run(t.Context(), args, program, stdout, program) }()

	// enter types keys, and returns what is shown up to the next prompt.
	enter := func(keys string) string {
		_, err := io.WriteString(user, keys)
		require.NoError(t, err)
		var shown strings.Builder
		for !strings.HasSuffix(shown.String(), "> ") {
			_, err := io.CopyN(&shown, user, 1)
			require.NoError(t, err, shown.String())
		}
		return shown.String()
	}
	assert.Contains(t, enter(""), "Ctrl-D ends the chat")
	assert.Contains(t, enter(strings.Repeat(question, 30)+"\r"), "weft: the context is full")
	stdout.armed <- struct{}{}
	assert.Contains(t, enter(question+"\r"), "note: Ctrl-C stopped the reply")
	require.NoError(t, unix.Kill(os.Getpid(), unix.SIGINT), "between replies it is ignored")
	assert.Contains(t, enter("/rest\r"), "weft: there is no command")
	time.Sleep(50 * time.Millisecond)
	assert.Contains(t, enter(question+"\r"), "decode: 8 tokens")
	_, err = io.WriteString(user, "\x04")
	require.NoError(t, err)
	assert.Zero(t, <-status)

	after, err := term.GetState(int(program.Fd()))
	require.NoError(t, err)
	assert.Equal(t, before, after)
}
