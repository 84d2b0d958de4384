package reports

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"sync/atomic"
	"time"
)

const (
	followChunk     = 8 << 10  // read and printed at once; small, because a slow reader must get through it before any skip
	followPerPoll   = 1 << 20  // of a live log, so that the console never competes with its capture
	followBacklog   = 16 << 20 // more than this is skipped at once
	followAfterSkip = 4 << 10  // how much of the end a skip keeps
)

// logPlace is where an attempt's log is now. A retry renames the log and gives
// the old name to the next attempt, perhaps before a lagging console has opened it.
type logPlace struct{ path atomic.Pointer[string] }

func (p *logPlace) moveTo(path string) { p.path.Store(&path) }

// open returns nil while there is no file. The next attempt's log is only made after
// moveTo, so a file is the right one if the place was the same before and after opening it.
func (p *logPlace) open() *os.File {
	for {
		path := p.path.Load()
		file, err := openRegular(*path)
		if p.path.Load() == path {
			return file
		}
		if err == nil {
			_ = file.Close()
		}
	}
}

// logFollower copies one attempt's log to the screen as it grows.
type logFollower struct {
	place    *logPlace
	file     *os.File
	offset   int64
	caughtUp time.Time // when it last had nothing left to read
	midLine  bool      // a skip landed within a line
	lines    lineCutter
	hurried  func() bool
}

// pump prints up to budget bytes of what is new.
func (f *logFollower) pump(chunk []byte, budget int64) {
	screen := f.lines.screen
	if f.file == nil && !screen.out.broken {
		f.file = f.place.open()
	}
	for f.file != nil && !screen.out.broken && budget > 0 {
		size, err := f.file.Seek(0, io.SeekEnd)
		if err != nil || size <= f.offset {
			break
		}
		f.skipIfBehind(size)
		count, _ := f.file.ReadAt(chunk, f.offset)
		if count == 0 {
			break
		}
		f.offset, budget = f.offset+int64(count), budget-int64(count)
		f.lines.feed(f.wholeLines(chunk[:count]))
		screen.flush()
		if f.offset >= size {
			break
		}
	}
	if budget > 0 {
		f.caughtUp = time.Now()
	}
}

func (f *logFollower) skipIfBehind(size int64) {
	backlog := size - f.offset
	late := time.Since(f.caughtUp) > f.lines.patience.behind || f.hurried()
	if backlog <= followBacklog && (!late || backlog <= 2*followAfterSkip) {
		return
	}
	f.lines.discard()
	f.offset, f.midLine = size-followAfterSkip, true
	notice := fmt.Sprintf("%s the console fell behind and skipped %s; all of it is in %s",
		clipMark, sizeText(backlog-followAfterSkip), Printable(*f.place.path.Load()))
	f.lines.screen.say(f.lines.prefix + f.lines.screen.faint(notice))
}

// wholeLines drops the part of a line that a skip landed in.
func (f *logFollower) wholeLines(data []byte) []byte {
	if end := bytes.IndexByte(data, '\n'); f.midLine && end+1 < len(data) {
		data = data[end+1:]
	}
	f.midLine = false
	return data
}

// finish prints the rest of a log whose attempt ended at the given time.
func (f *logFollower) finish(chunk []byte, ended time.Time) {
	if f.file == nil {
		f.caughtUp = ended // it was never behind on a log that it has yet to open
	}
	f.pump(chunk, 2*followBacklog)
	f.lines.flush()
	if f.file != nil {
		_ = f.file.Close()
	}
}
