package table

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
)

// origin says how a table came to be: from a file, from a parent table, or neither, for one that a program made.
type origin struct {
	path    string
	sha256  string // of the file
	scanned int

	reader    string // "scan_csv" or "read_csv"
	options   map[string]any
	condition *Condition
	parent    *origin
	made      *Table // the table that the filters started from, if a program made it
}

type receipt struct {
	RowsScanned  int    `json:"rows_scanned"`
	RowsReturned int    `json:"rows_returned"`
	SourceSHA256 string `json:"source_sha256"`
}

type recipe struct {
	Source    map[string]any `json:"source"`
	Schema    Schema         `json:"schema"`
	Condition *string        `json:"condition"`
	Parent    *recipe        `json:"parent"`
}

// fullOrigin fills in the origin of a table that a program made.
func (t *Table) fullOrigin() origin {
	if t.origin.reader == "" && t.origin.parent == nil {
		return origin{scanned: t.Rows, made: t}
	}
	return t.origin
}

// Receipt gives a line of JSON with the rows scanned and returned, and the SHA-256 of the source: the file, or
// for a table that a program made, the file that SaveCSV would write.
func (t *Table) Receipt(ctx context.Context) (string, error) {
	r, err := t.receipt(ctx)
	if err != nil {
		return "", err
	}
	return jsonLine(r)
}

func (t *Table) receipt(ctx context.Context) (receipt, error) {
	o := t.fullOrigin()
	if o.made == nil {
		return receipt{o.scanned, t.Rows, o.sha256}, nil
	}
	digest := sha256.New()
	err := o.made.WriteCSV(ctx, digest)
	return receipt{o.scanned, t.Rows, hex.EncodeToString(digest.Sum(nil))}, err
}

// Provenance gives the receipt together with the recipe that made the table, and the SHA-256 of the recipe's JSON.
func (t *Table) Provenance(ctx context.Context) (string, error) {
	r, err := t.receipt(ctx)
	if err != nil {
		return "", err
	}
	steps := t.fullOrigin().recipe(t.Schema(), r.SourceSHA256)
	text, err := jsonLine(steps)
	if err != nil {
		return "", err
	}
	digest := sha256.Sum256([]byte(text))
	return jsonLine(struct {
		receipt
		Recipe       *recipe `json:"recipe"`
		RecipeSHA256 string  `json:"recipe_sha256"`
	}{r, steps, hex.EncodeToString(digest[:])})
}

func (o origin) recipe(schema Schema, sourceDigest string) *recipe {
	r := &recipe{Source: map[string]any{"kind": "table", "sha256": sourceDigest}, Schema: schema}
	if o.condition != nil {
		r.Condition = new(o.condition.String())
	}
	if o.parent != nil {
		r.Parent = o.parent.recipe(schema, sourceDigest)
	}
	if o.reader != "" {
		r.Source["kind"], r.Source["path"] = o.reader, o.path
		for name, value := range o.options {
			r.Source[name] = value
		}
	}
	return r
}

func jsonLine(value any) (string, error) {
	var line bytes.Buffer
	encoder := json.NewEncoder(&line)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(value)
	return string(bytes.TrimSpace(line.Bytes())), err
}
