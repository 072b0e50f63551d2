package main

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"io/fs"
	"strings"
	"time"
)

// member is a file in an archive. Nothing in it comes from the building machine but its content.
type member struct {
	name    string
	mode    fs.FileMode
	content []byte
}

// modified is the time of every member. Zip cannot hold one before 1980.
var modified = time.Date(2000, time.January, 1, 0, 0, 0, 0, time.UTC)

// pack returns a zip or a gzipped tar, as the name asks.
func pack(name string, members []member) ([]byte, error) {
	write := writeTarGz
	if strings.HasSuffix(name, ".zip") {
		write = writeZip
	}
	var out bytes.Buffer
	err := write(&out, members)
	return out.Bytes(), err
}

func writeTarGz(out io.Writer, members []member) error {
	compressed := gzip.NewWriter(out)
	archive := tar.NewWriter(compressed)
	for _, file := range members {
		header := tar.Header{Name: file.name, Mode: int64(file.mode), Size: int64(len(file.content)), ModTime: modified}
		if err := archive.WriteHeader(&header); err != nil {
			return err
		}
		if _, err := archive.Write(file.content); err != nil {
			return err
		}
	}
	return errors.Join(archive.Close(), compressed.Close())
}

func writeZip(out io.Writer, members []member) error {
	archive := zip.NewWriter(out)
	for _, file := range members {
		header := zip.FileHeader{Name: file.name, Method: zip.Deflate, Modified: modified}
		header.SetMode(file.mode)
		entry, err := archive.CreateHeader(&header)
		if err != nil {
			return err
		}
		if _, err := entry.Write(file.content); err != nil {
			return err
		}
	}
	return archive.Close()
}
