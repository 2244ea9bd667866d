package lang

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"aner-kernel/internal/input"
)

var errLinesEndInCR = errors.New("the lines end in CR alone; save the file with LF or CRLF")

// Files says where imports are found. The zero value is the disk, as seen from the working directory.
type Files struct {
	// Folder is where the imports of a cell start.
	Folder string
	// Unsaved gives an editor's text of the file with a FilePath, if it has one. It may be nil.
	Unsaved func(path string) (text string, ok bool)
}

// FilePath gives the Path that a Source has if it is read from a file of this name, which need not exist yet.
func FilePath(name string) string {
	path, err := RealPath(name)
	if folder := filepath.Dir(name); err != nil && folder != name && len(name) <= longestFilePath {
		return filepath.Join(FilePath(folder), filepath.Base(name))
	} else if err != nil {
		return name
	}
	return path
}

// longestFilePath is Linux's limit, and bounds the search for the part of a path that exists.
const longestFilePath = 4096

// Read gives the Path and the text of a file.
func (f Files) Read(name string) (path, text string, err error) {
	if f.Unsaved != nil {
		path = FilePath(name)
		if text, ok := f.Unsaved(path); ok {
			return path, text, nil
		}
	}
	return ReadSource(name)
}

// readModule reads the file that an import names: beside the importing file, or for a cell in the Folder.
func (c *Checker) readModule(name string, importer *Source) (*Source, error) {
	if len(name) > input.LongestPath {
		return nil, errors.New("this is too long to be a path")
	}
	name, err := input.ExpandHome(name)
	if err != nil {
		return nil, err
	}
	src, path := &Source{Name: name}, name
	if !filepath.IsAbs(name) && importer.Path != "" {
		src.Name, path = filepath.Join(filepath.Dir(importer.Name), name), filepath.Join(filepath.Dir(importer.Path), name)
	} else if !filepath.IsAbs(name) && c.files.Folder != "" {
		path = filepath.Join(c.files.Folder, name)
	}
	if src.Path, src.Text, err = c.files.Read(path); err != nil {
		return nil, unreadable(path, err)
	}
	if failure := c.admitSource(src); failure != nil {
		failure.Message = fmt.Sprintf("cannot import %s, line %d: %s", src.Name, failure.Site.Line(), failure.Message)
		return nil, failure
	}
	if input.EndsLinesInCR(src.Text) {
		return nil, unreadable(path, errLinesEndInCR)
	}
	return src, nil
}

// ReadSource reads a file of Aner source, and gives its RealPath.
func ReadSource(path string) (resolved, text string, err error) {
	if resolved, err = RealPath(path); err != nil {
		return "", "", err
	}
	// Nothing can interrupt a check, so it must not wait for a pipe.
	switch info, err := os.Stat(resolved); {
	case err != nil:
		return "", "", err
	case info.IsDir():
		return "", "", errors.New("it is a folder; name a .aner file in it")
	case !info.Mode().IsRegular():
		return "", "", errors.New("it is not a file")
	case info.Size() > MaxSourceBytes:
		return "", "", errTooLong
	case slices.Contains([]string{".ipynb", ".anernb"}, strings.ToLower(filepath.Ext(path))):
		return "", "", errors.New("it is a notebook; put the code to share in a .aner file")
	}
	bytes, err := os.ReadFile(resolved)
	return resolved, string(bytes), err
}

// RealPath gives the Path of a Source in a file.
func RealPath(path string) (string, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(path)
}

func unreadable(path string, err error) error {
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		err = failure.Err
	}
	advice := ""
	if _, absent := os.Stat(path + ".aner"); absent == nil {
		advice = "; write its whole name, with .aner"
	}
	if absolute, err := filepath.Abs(path); err == nil {
		path = absolute
	}
	return fmt.Errorf("cannot import %s: %w%s", path, err, advice)
}
