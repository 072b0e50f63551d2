// Package textfile reads the files that people save, however their editor or shell saved them.
package textfile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Limits on size. docs/configuration.md states them.
const (
	MaxDocument = 512 << 20
	MaxSettings = 16 << 20
)

// Read returns a file's text as UTF-8. A byte-order mark says that the file is UTF-8 or UTF-16, and is removed.
func Read(path string, limit int64) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, withoutPath(err)
	}
	defer func() { _ = file.Close() }()
	info, err := file.Stat()
	switch {
	case err != nil:
		return nil, withoutPath(err)
	case info.IsDir():
		return nil, errors.New("it is a directory")
	case info.Size() > limit:
		return nil, tooLarge(limit)
	}
	return readAll(file, limit, info.Size())
}

// ReadFrom is Read for a stream.
func ReadFrom(reader io.Reader, limit int64) ([]byte, error) { return readAll(reader, limit, 0) }

// readAll joins the chunks of a stream only at its end, so that a stream that is refused never takes twice its size.
func readAll(reader io.Reader, limit, expected int64) ([]byte, error) {
	const chunkSize = 1 << 20
	limited := &io.LimitedReader{R: reader, N: limit + 1}
	text := transform.NewReader(limited, unicode.BOMOverride(transform.Nop))
	var chunks [][]byte
	for size := expected + bytes.MinRead; ; size = chunkSize {
		chunk := bytes.NewBuffer(make([]byte, 0, size+bytes.MinRead))
		length, err := chunk.ReadFrom(io.LimitReader(text, size))
		switch chunks = append(chunks, chunk.Bytes()); {
		case limited.N == 0:
			return nil, tooLarge(limit)
		case err != nil:
			return nil, withoutPath(err)
		case length < size && len(chunks) == 1:
			return chunks[0], nil
		case length < size:
			return bytes.Join(chunks, nil), nil
		}
	}
}

// Decode is Read for a file's content.
func Decode(data []byte) ([]byte, error) {
	return readAll(bytes.NewReader(data), MaxDocument, int64(len(data)))
}

// Write replaces a file in one step, so that a failure leaves the old one whole.
// Only the user can read the file. A device or pipe, such as /dev/stdout, is written in place.
func Write(path string, write func(io.Writer) error) error {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		file, err := os.OpenFile(path, os.O_WRONLY, 0)
		if err != nil {
			return withoutPath(err)
		}
		return errors.Join(write(file), file.Close())
	}
	file, err := os.CreateTemp(filepath.Dir(path), "."+filepath.Base(path)+".*")
	if err != nil {
		return withoutPath(err)
	}
	defer func() { _ = os.Remove(file.Name()) }()
	if err := errors.Join(write(file), file.Sync(), file.Close()); err != nil {
		return err
	}
	return os.Rename(file.Name(), path)
}

func tooLarge(limit int64) error {
	return fmt.Errorf("it is larger than the limit of %d MiB", limit>>20)
}

// withoutPath leaves naming the file to the caller, who knows what it is for.
func withoutPath(err error) error {
	if pathError, ok := errors.AsType[*fs.PathError](err); ok {
		return pathError.Err
	}
	return err
}
