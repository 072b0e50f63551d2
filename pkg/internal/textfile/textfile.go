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
)

// Limits on size. A 5,000-node snapshot is about a tenth of MaxDocument.
const (
	MaxDocument = 2 << 30
	MaxSettings = 16 << 20
)

// Read returns a file's text as UTF-8 without a byte-order mark.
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

func readAll(reader io.Reader, limit, expected int64) ([]byte, error) {
	buffer := bytes.NewBuffer(make([]byte, 0, expected+bytes.MinRead))
	if _, err := buffer.ReadFrom(io.LimitReader(reader, limit+1)); err != nil {
		return nil, withoutPath(err)
	}
	if int64(buffer.Len()) > limit {
		return nil, tooLarge(limit)
	}
	return Decode(buffer.Bytes())
}

// Decode turns UTF-8 or UTF-16, with or without a byte-order mark, into plain UTF-8.
func Decode(data []byte) ([]byte, error) {
	if len(data) >= 2 {
		var err error
		// Without a mark, UTF-16 shows in the zero half of its first, ASCII, character.
		switch first, second := data[0], data[1]; {
		case first == 0xff && second == 0xfe, first != 0 && second == 0:
			data, err = unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewDecoder().Bytes(data)
		case first == 0xfe && second == 0xff, first == 0 && second != 0:
			data, err = unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewDecoder().Bytes(data)
		}
		if err != nil {
			return nil, fmt.Errorf("it is not valid UTF-16: %w", err)
		}
	}
	if bytes.IndexByte(data[:min(len(data), 512)], 0) >= 0 {
		return nil, errors.New("it is not UTF-8 or UTF-16 text (unpack it if it is compressed)")
	}
	return bytes.TrimLeft(data, "\ufeff"), nil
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
