// Package source holds program text, places in it, and errors that have a place.
package source

import (
	"slices"
	"strings"
	"sync"
	"unicode/utf8"
)

// ByteOrderMark may start a program, and takes no column.
const ByteOrderMark = "\uFEFF"

// A Source is the text of one file or cell. Name and Cell are for the host, which alone presents places to a user.
type Source struct {
	Name string
	Cell int
	Text string
	// Path tells one file from another, however each was named. It is empty for a cell.
	Path string
	// Written is the cell as its user wrote it, if the host has taken lines out of Text.
	Written string

	indexOnce  sync.Once
	lineStarts []int
}

// A Span is a range of bytes in a Source.
type Span struct{ Start, End int }

// Where gives the span itself, so that a syntax node has a place by embedding one.
func (s Span) Where() Span { return s }

// A Site is a place in a program. A pointer to one stays the same for every run of the code there.
type Site struct {
	Source *Source
	Span
}

// At gives the site of a span.
func (s *Source) At(span Span) *Site { return &Site{Source: s, Span: span} }

// line gives the number of the line that holds an offset, from 1, and the span of its text.
func (s *Source) line(offset int) (int, Span) {
	s.indexOnce.Do(func() {
		start := 0
		s.lineStarts = []int{len(s.Text) - len(strings.TrimPrefix(s.Text, ByteOrderMark))}
		for line := range strings.Lines(s.Text) {
			if start += len(line); strings.HasSuffix(line, "\n") {
				s.lineStarts = append(s.lineStarts, start)
			}
		}
	})
	after, _ := slices.BinarySearch(s.lineStarts, offset+1)
	number := max(1, after)
	span := Span{s.lineStarts[number-1], len(s.Text)}
	if number < len(s.lineStarts) {
		span.End = s.lineStarts[number]
	}
	span.End = span.Start + len(strings.TrimRight(s.Text[span.Start:span.End], "\r\n"))
	return number, span
}

// Line gives the line on which the site starts, from 1.
func (s *Site) Line() int {
	number, _ := s.Source.line(s.Start)
	return number
}

// LineText gives that line without its ending.
func (s *Site) LineText() string {
	_, line := s.Source.line(s.Start)
	return s.Source.Text[line.Start:line.End]
}

// Column gives the column at which the site starts, in code points from 1.
func (s *Site) Column() int {
	_, line := s.Source.line(s.Start)
	return 1 + utf8.RuneCountInString(s.Source.Text[line.Start:min(max(line.Start, s.Start), line.End)])
}

// Width gives how many code points of its first line the site covers, at least one.
func (s *Site) Width() int {
	_, line := s.Source.line(s.Start)
	return max(1, utf8.RuneCountInString(s.Source.Text[s.Start:max(s.Start, min(s.End, line.End))]))
}
