package frame

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"aner-kernel/internal/memory"
)

// An Origin says how a table came to be: from a file, from a parent table, or neither, for one that a program made.
type Origin struct {
	Path    string
	SHA256  string // of the file
	Files   *Files // stand for SHA256, if that is empty
	Scanned int    // rows

	Reader  string         // the builtin that read the file, such as "read_csv"
	Options map[string]any // its arguments

	// The texts that were read as missing in columns of numbers and of text; nil for the reader's usual ones.
	MissingValues, MissingText []string

	schema    Schema // of the rows that were read; nil for a parent's, if there are verbs
	condition *Expr  // if a filter was all that was done
	verbs     []verbRecord
	parent    *Origin
	made      *Table // the table that the verbs started from, if a program made it
	id        *byte  // the same in every copy, if a plan gave the rows
}

// A verbRecord is a verb as a program would write it, with the other tables that it read.
type verbRecord struct {
	text   string
	others []*Origin
}

// originOf says how the rows of a plan that has run came to be.
func (r *run) originOf(p *Plan) *Origin {
	o := r.origin
	o.id = new(byte)
	if p.onlyFilters() && o.verbs == nil {
		o.condition, o.schema = p.condition, p.source.Schema()
		return &o
	}
	if o.parent == nil && o.verbs == nil {
		o.schema = p.source.Schema()
	}
	o.verbs = slices.Clip(o.verbs)
	for _, verb := range p.verbs() {
		o.verbs = append(o.verbs, verbRecord{verb.describe(), r.others[verb.input]})
	}
	return &o
}

func (o *Origin) textBytes() (bytes int) {
	for _, verb := range o.verbs {
		bytes += len(verb.text)
	}
	return bytes
}

// digest gives the SHA-256 of the source.
func (o *Origin) digest(ctx context.Context, ofTable Digest) (string, error) {
	switch {
	case o.made != nil:
		return ofTable(ctx, o.made)
	case o.SHA256 == "" && o.Files != nil:
		return o.Files.digest(ctx)
	}
	return o.SHA256, nil
}

// A Digest gives the SHA-256 that stands for a table that came from no file.
type Digest func(context.Context, *Table) (string, error)

type receipt struct {
	RowsScanned  int    `json:"rows_scanned"`
	RowsReturned int    `json:"rows_returned"`
	SourceSHA256 string `json:"source_sha256"`
}

// fullOrigin fills in the origin of a table that a program made.
func (t *Table) fullOrigin() Origin {
	o := t.Origin
	if o.Reader == "" && o.parent == nil {
		o = Origin{Scanned: t.Rows, made: t}
	}
	if o.schema == nil && o.verbs == nil {
		o.schema = t.Schema()
	}
	return o
}

// Receipt gives a line of JSON with the rows scanned and returned, and the SHA-256 of the source.
func (t *Table) Receipt(ctx context.Context, digest Digest) (string, error) {
	r, err := t.receipt(ctx, digest)
	if err != nil {
		return "", err
	}
	return r.line()
}

// line also has the counts under the keys of the original Aner runtime.
func (r receipt) line() (string, error) {
	return jsonLine(struct {
		receipt
		ScannedRows  int `json:"scanned_rows"`
		ReturnedRows int `json:"returned_rows"`
	}{r, r.RowsScanned, r.RowsReturned})
}

func (t *Table) receipt(ctx context.Context, digest Digest) (receipt, error) {
	o := t.fullOrigin()
	sum, err := o.digest(ctx, digest)
	return receipt{o.Scanned, t.Rows, sum}, err
}

// Provenance gives the receipt together with the recipe that made the table, and the SHA-256 of the recipe's JSON.
func (t *Table) Provenance(ctx context.Context, budget *memory.Budget, digest Digest) (string, error) {
	r, err := t.receipt(ctx, digest)
	if err != nil {
		return "", err
	}
	recipe, err := t.recipe(ctx, budget, digest, r.SourceSHA256)
	if err != nil {
		return "", err
	}
	flat, flatErr := jsonLine(r)
	nested, err := r.line()
	if err := cmp.Or(flatErr, err, budget.Reserve(len(recipe))); err != nil {
		return "", err
	}
	return strings.TrimSuffix(flat, "}") + `,"recipe":` + string(recipe) +
		fmt.Sprintf(`,"recipe_sha256":"%x","receipt":%s}`, sha256.Sum256(recipe), nested), nil
}

// recipe gives the JSON of the last step, with those of the tables that it read nested in it. It keeps its own stack,
// since a loop can nest them more deeply than a recursive encoder could. A result that is read again is written only
// once, since joining a table to its own summary would otherwise double the text each time.
func (t *Table) recipe(ctx context.Context, budget *memory.Budget, digest Digest, own string) (text []byte, err error) {
	root := t.fullOrigin()
	digests := map[*Table]string{root.made: own}
	numbers, written := map[*byte]int{}, 0
	pending := []any{&root} // origins to write, and the text between them
	for len(pending) > 0 && err == nil {
		next := pending[len(pending)-1]
		pending = pending[:len(pending)-1]
		o, isOrigin := next.(*Origin)
		if !isOrigin {
			text, err = memory.Append(budget, text, []byte(next.(string))...)
			continue
		}
		if number, repeats := numbers[o.id]; repeats && o.id != nil {
			pending = append(pending, fmt.Sprintf(`{"same_as":%d}`, number))
			continue
		}
		numbers[o.id], written = written, written+1
		sum, known := digests[o.made]
		if !known || o.made == nil {
			if sum, err = o.digest(ctx, digest); err != nil {
				return nil, err
			}
			digests[o.made] = sum
		}
		var parts []any
		parts, err = o.recipeParts(sum)
		slices.Reverse(parts)
		pending, err = append(pending, parts...), cmp.Or(err, ctx.Err())
	}
	return text, err
}

// recipeParts gives the JSON of one origin in pieces, with the origins that are nested in it between them.
func (o *Origin) recipeParts(sourceDigest string) ([]any, error) {
	step := struct {
		Source    map[string]any `json:"source"`
		Schema    Schema         `json:"schema"`
		Condition *string        `json:"condition"`
	}{Source: map[string]any{"kind": "table", "sha256": sourceDigest}, Schema: o.schema}
	if o.condition != nil {
		step.Condition = new(o.condition.String())
	}
	if o.Reader != "" {
		step.Source["kind"], step.Source["path"] = o.Reader, o.Path
		maps.Copy(step.Source, o.Options)
	}
	line, err := jsonLine(step)
	parts, before := []any{strings.TrimSuffix(line, "}") + `,"parent":`, "null"}, `,"steps":[`
	if o.parent != nil {
		parts[1] = o.parent
	}
	for _, verb := range o.verbs {
		text, _ := jsonLine(verb.text) // a string always has JSON
		parts, before = append(parts, before+`{"verb":`+text+`,"with":[`), ","
		for i, other := range verb.others {
			parts = append(parts, ","[:min(i, 1)], other)
		}
		parts = append(parts, "]}")
	}
	if o.verbs != nil {
		parts = append(parts, "]")
	}
	return append(parts, "}"), err
}

func jsonLine(value any) (string, error) {
	var line bytes.Buffer
	encoder := json.NewEncoder(&line)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(value)
	return string(bytes.TrimSpace(line.Bytes())), err
}
