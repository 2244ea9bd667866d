package frame

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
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

	condition *Condition
	parent    *Origin
	made      *Table // the table that the filters started from, if a program made it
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
	if t.Origin.Reader == "" && t.Origin.parent == nil {
		return Origin{Scanned: t.Rows, made: t}
	}
	return t.Origin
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
	if o.made == nil {
		return receipt{o.Scanned, t.Rows, o.SHA256}, nil
	}
	sum, err := digest(ctx, o.made)
	return receipt{o.Scanned, t.Rows, sum}, err
}

// Provenance gives the receipt together with the recipe that made the table, and the SHA-256 of the recipe's JSON.
func (t *Table) Provenance(ctx context.Context, budget *memory.Budget, digest Digest) (string, error) {
	r, err := t.receipt(ctx, digest)
	if err != nil {
		return "", err
	}
	recipe, err := t.recipe(ctx, budget, r.SourceSHA256)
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

// recipe gives the JSON of the last step, with that of each earlier one nested in it as "parent". It nests them itself,
// since a loop can make the chain longer than the stack of a recursive encoder.
func (t *Table) recipe(ctx context.Context, budget *memory.Budget, sourceDigest string) (text []byte, err error) {
	schema, steps := t.Schema(), 0
	for o := new(t.fullOrigin()); o != nil; o, steps = o.parent, steps+1 {
		step := struct {
			Source    map[string]any `json:"source"`
			Schema    Schema         `json:"schema"`
			Condition *string        `json:"condition"`
		}{Source: map[string]any{"kind": "table", "sha256": sourceDigest}, Schema: schema}
		if o.condition != nil {
			step.Condition = new(o.condition.String())
		}
		if o.Reader != "" {
			step.Source["kind"], step.Source["path"] = o.Reader, o.Path
			maps.Copy(step.Source, o.Options)
		}
		line, err := jsonLine(step)
		if err = cmp.Or(err, ctx.Err()); err == nil {
			text, err = memory.Append(budget, text, []byte(strings.TrimSuffix(line, "}")+`,"parent":`)...)
		}
		if err != nil {
			return nil, err
		}
	}
	return memory.Append(budget, text, []byte("null"+strings.Repeat("}", steps))...)
}

func jsonLine(value any) (string, error) {
	var line bytes.Buffer
	encoder := json.NewEncoder(&line)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(value)
	return string(bytes.TrimSpace(line.Bytes())), err
}
