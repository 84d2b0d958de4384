// Package kernel reads the lines that the kernel logs from some moment on, and recognises those about hardware and memory.
package kernel

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"sync"
	"syscall"

	"github.com/npusmoke/npusmoke/probes/system"
)

// Variable names a file to read in place of /dev/kmsg, such as the host's kern.log in a container.
const Variable = "NPUSMOKE_KERNEL_LOG"

const (
	maxEvents = 1000
	maxBytes  = 256 << 20 // a driver can log faster than anything reads
	maxRecord = 16 << 10  // /dev/kmsg refuses to return a part of a record, which has at most 8 KiB
)

// Log is the kernel log, from the moment at which it was opened.
type Log struct {
	path   string
	fd     int // not an os.File, which would wait for the next line
	opened syscall.Stat_t
}

// Path is where the kernel log is read.
func Path(sys system.System) string {
	return cmp.Or(system.Getenv(sys.Env, Variable), sys.Path("/dev/kmsg"))
}

// Open skips every line that is there already. The caller must call Finish.
func Open(sys system.System) (*Log, error) {
	log := &Log{path: Path(sys)}
	var err error
	log.fd, err = open(log.path)
	if err != nil {
		return nil, fmt.Errorf("cannot read %s: %w", log.path, err)
	}
	if syscall.Fstat(log.fd, &log.opened) == nil && log.opened.Mode&syscall.S_IFMT == syscall.S_IFDIR {
		_ = syscall.Close(log.fd)
		return nil, fmt.Errorf("cannot read %s: %w", log.path, syscall.EISDIR)
	}
	if _, err := syscall.Seek(log.fd, 0, io.SeekEnd); err != nil {
		_ = syscall.Close(log.fd)
		return nil, fmt.Errorf("cannot find the end of %s: %w", log.path, err)
	}
	return log, nil
}

func open(path string) (int, error) {
	return syscall.Open(path, syscall.O_RDONLY|syscall.O_NONBLOCK|syscall.O_CLOEXEC, 0)
}

// Finish returns the events since Open, and closes the log. An error says that some lines could not be read.
func (l *Log) Finish() ([]Event, error) {
	defer func() { _ = syscall.Close(l.fd) }()
	var found collector
	found.read(l.fd)
	if l.wasRotated() {
		fd, err := open(l.path)
		if err != nil {
			return found.events, err
		}
		defer func() { _ = syscall.Close(fd) }()
		found.read(fd)
	}
	return found.events, found.err
}

// wasRotated reports whether the path now leads to another file, or the file was emptied.
func (l *Log) wasRotated() bool {
	if l.opened.Mode&syscall.S_IFMT != syscall.S_IFREG {
		return false
	}
	now, err := os.Stat(l.path)
	if err != nil || !now.Mode().IsRegular() {
		return false
	}
	offset, _ := syscall.Seek(l.fd, 0, io.SeekCurrent)
	return now.Sys().(*syscall.Stat_t).Ino != l.opened.Ino || now.Size() < offset
}

// readers spares each attempt a new buffer.
var readers = sync.Pool{New: func() any { return bufio.NewReaderSize(nil, maxRecord) }}

type collector struct {
	fd     int
	events []Event
	seen   map[Event]bool // without their texts
	err    error
}

// read keeps the first line of each kind about each subject, so that a repeated line cannot hide another.
func (c *collector) read(fd int) {
	c.fd = fd
	source := &io.LimitedReader{R: c, N: maxBytes}
	lines := readers.Get().(*bufio.Reader)
	defer readers.Put(lines)
	lines.Reset(source)
	for {
		line, err := lines.ReadSlice('\n')
		if event, known := Parse(string(bytes.TrimSpace(line))); known {
			c.add(event)
		}
		if err != nil && !errors.Is(err, bufio.ErrBufferFull) {
			break
		}
	}
	if source.N == 0 {
		c.err = fmt.Errorf("it grew by more than %d MiB", maxBytes>>20)
	}
}

func (c *collector) add(event Event) {
	key := event
	key.Text = ""
	if c.seen == nil {
		c.seen = map[Event]bool{}
	}
	if !c.seen[key] && (len(c.events) < maxEvents || event.Kind == DeviceFailed && len(c.events) < 2*maxEvents) {
		c.seen[key] = true
		c.events = append(c.events, event)
	}
}

// Read ends where the log ends now.
func (c *collector) Read(buffer []byte) (int, error) {
	for {
		count, err := syscall.Read(c.fd, buffer)
		switch {
		case count > 0:
			return count, nil
		case errors.Is(err, syscall.EINTR):
			continue
		case errors.Is(err, syscall.EPIPE): // the next read returns the oldest line that is left
			c.err = errors.New("the kernel's buffer was full, and older lines were overwritten")
			continue
		case err != nil && !errors.Is(err, syscall.EAGAIN):
			c.err = err
		}
		return 0, io.EOF
	}
}
