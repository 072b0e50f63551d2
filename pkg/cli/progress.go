package cli

import (
	"fmt"
	"io"
	"strings"
	"sync"
	"time"
)

// progress keeps one line on a terminal up to date while a step is slow. Its zero value shows nothing.
type progress struct {
	out io.Writer
	// interval is also how long a step runs before it is shown.
	interval time.Duration

	mutex sync.Mutex
	// done counts the sources or rules that the step has finished.
	done int
	unit string
	// width is that of the line on the screen.
	width int
}

// show reports on a step until stop is called. Nothing may be written meanwhile, except through pause.
func (p *progress) show(label string) (stop func()) {
	if p.out == nil {
		return func() {}
	}
	p.pause(func() { p.done = 0 })
	began, ticker, quit := time.Now(), time.NewTicker(p.interval), make(chan struct{})
	var drawing sync.WaitGroup
	drawing.Go(func() {
		for {
			select {
			case <-ticker.C:
				p.draw(label, time.Since(began))
			case <-quit:
				return
			}
		}
	})
	return func() {
		ticker.Stop()
		close(quit)
		drawing.Wait()
		p.pause(func() {})
	}
}

func (p *progress) count(unit string) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.done, p.unit = p.done+1, unit
}

func (p *progress) draw(label string, elapsed time.Duration) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	line := fmt.Sprintf("%s: %s", label, elapsed.Truncate(time.Second))
	if p.done > 1 {
		line += fmt.Sprintf(", %d %ss done", p.done, p.unit)
	}
	p.width = max(p.width, len(line))
	_, _ = fmt.Fprintf(p.out, "\r%-*s", p.width, line)
}

// pause wipes the line, and keeps it away while write runs.
func (p *progress) pause(write func()) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if p.width > 0 {
		_, _ = fmt.Fprintf(p.out, "\r%s\r", strings.Repeat(" ", p.width))
		p.width = 0
	}
	write()
}
