package httpapi

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"sync/atomic"
)

// Limits on what an API may send. docs/snapshot.md states them.
const (
	maxListBytes   = 256 << 20
	maxListObjects = 250_000
	maxListPages   = 2_000
	// maxHeld bounds the lists of one snapshot that are being read at one time.
	maxHeld = 512 << 20
	// maxErrorBytes is how much of an error page is read.
	maxErrorBytes = 1 << 20
	// Each object and each further page counts as this many bytes too, so that lists of tiny pages also reach maxHeld soon.
	bytesPerObject = 512
	bytesPerPage   = 128 << 10
)

// ErrOverLimit is in the chain of every error about these limits.
var ErrOverLimit = errors.New("over the limit")

// Budget bounds the memory that many reads hold together. The zero value is ready for use.
type Budget struct {
	held      atomic.Int64
	exhausted atomic.Bool
}

// account is the part of a Budget that one list holds.
type account struct {
	budget *Budget
	held   atomic.Int64
}

type accountKey struct{}

// Track returns a context whose replies count against the budget until release is called.
func (b *Budget) Track(ctx context.Context) (tracked context.Context, release func()) {
	a := &account{budget: b}
	return context.WithValue(ctx, accountKey{}, a), func() { b.held.Add(-a.held.Swap(0)) }
}

// Err is not nil once the budget has been exceeded. Every later read then fails too.
func (b *Budget) Err() error {
	if b.exhausted.Load() {
		return fmt.Errorf("the APIs' replies together are %w of %d MiB, %d pages or %d objects",
			ErrOverLimit, maxHeld>>20, maxHeld/bytesPerPage, maxHeld/bytesPerObject)
	}
	return nil
}

func spend(ctx context.Context, size int) error {
	a, tracked := ctx.Value(accountKey{}).(*account)
	if !tracked {
		return nil
	}
	a.held.Add(int64(size))
	if a.budget.held.Add(int64(size)) > maxHeld {
		a.budget.exhausted.Store(true)
	}
	return a.budget.Err()
}

// ListSize counts the pages of one list, so that a list with no end is refused.
type ListSize struct{ pages, objects, bytes int }

// Add counts a page.
func (l *ListSize) Add(ctx context.Context, objects, bytes int) error {
	l.pages, l.objects, l.bytes = l.pages+1, l.objects+objects, l.bytes+bytes
	switch {
	case l.pages > maxListPages:
		return fmt.Errorf("the list is %w of %d pages", ErrOverLimit, maxListPages)
	case l.objects > maxListObjects:
		return fmt.Errorf("the list is %w of %d objects", ErrOverLimit, maxListObjects)
	case l.bytes > maxListBytes:
		return fmt.Errorf("the list is %w of %d MiB", ErrOverLimit, maxListBytes>>20)
	}
	return spend(ctx, objects*bytesPerObject+min(l.pages-1, 1)*bytesPerPage)
}

type bodyInMemory struct {
	io.ReadCloser
	content []byte
}

// Body returns the body of a response that a Transport gave, without a copy.
func Body(response *http.Response) []byte {
	body, _ := response.Body.(bodyInMemory)
	return body.content
}

// readIntoMemory replaces the response's body, also if it fails.
func readIntoMemory(ctx context.Context, response *http.Response) error {
	stream := response.Body
	defer func() { _ = stream.Close() }()
	var content []byte
	var err error
	if response.StatusCode/100 == 2 {
		content, err = readWithinLimits(ctx, stream)
	} else {
		content, err = io.ReadAll(io.LimitReader(stream, maxErrorBytes))
	}
	response.Body = bodyInMemory{io.NopCloser(bytes.NewReader(content)), content}
	return err
}

// readWithinLimits joins the chunks only at the end, so that a reply that is refused never takes twice its size.
func readWithinLimits(ctx context.Context, stream io.Reader) ([]byte, error) {
	const chunkSize = 1 << 20
	var chunks [][]byte
	for len(chunks) <= maxListBytes/chunkSize {
		// Most replies are small, so only a second chunk is given its full size at once.
		buffer := bytes.NewBuffer(make([]byte, 0, min(len(chunks), 1)*chunkSize+bytes.MinRead))
		_, err := buffer.ReadFrom(io.LimitReader(stream, chunkSize))
		chunk := buffer.Bytes()
		if err == nil {
			err = spend(ctx, len(chunk))
		}
		if err != nil {
			return nil, err
		}
		if chunks = append(chunks, chunk); len(chunk) < chunkSize {
			return bytes.Join(chunks, nil), nil
		}
	}
	return nil, fmt.Errorf("the reply is %w of %d MiB", ErrOverLimit, maxListBytes>>20)
}
