package ml

import (
	"context"
	"fmt"
	"slices"

	"aner-kernel/internal/memory"
	"aner-kernel/internal/report"
	"aner-kernel/internal/table"
)

// encode gives the network's inputs for the dataset's rows, by row, and what the user should hear about them.
// Columns are matched by name, and those of tensors by position. The values may be the dataset's own: do not change them.
func (e encoding) encode(d *Dataset) ([]float64, []report.Warning, error) {
	if d.matrix != nil {
		values, err := d.matrixFor(e.width())
		return values, nil, err
	}
	encoders, err := e.bind(d)
	if err != nil {
		return nil, nil, err
	}
	width := e.width()
	if err := d.memory.Reserve(8 * d.Rows() * width); err != nil {
		return nil, nil, fmt.Errorf("encoding %d rows of %d features: %w", d.Rows(), width, err)
	}
	values := make([]float64, d.Rows()*width)
	// A few rows at a time, so that they stay in the cache while each column adds to them.
	const block = 256
	for start := 0; start < d.Rows(); start += block {
		positions, offset := d.rows[start:min(start+block, d.Rows())], start*width
		for _, encoder := range encoders {
			if err := encoder.put(values[offset:], width, positions); err != nil {
				return nil, nil, err
			}
			offset += encoder.width()
		}
	}
	var warnings []report.Warning
	for _, encoder := range encoders {
		warnings = append(warnings, encoder.warnings()...)
	}
	return values, warnings, nil
}

func (d *Dataset) matrixFor(width int) ([]float64, error) {
	if len(d.features) != width {
		return nil, fmt.Errorf("the model takes %d features, but the data has %d", width, len(d.features))
	}
	if len(d.matrix) == d.Rows()*width { // a subset keeps the rows' order, so these are all of them, in order
		return d.matrix, nil
	}
	if err := d.memory.Reserve(8 * d.Rows() * width); err != nil {
		return nil, err
	}
	values := make([]float64, 0, d.Rows()*width)
	for _, position := range d.rows {
		values = append(values, d.matrix[position*width:][:width]...)
	}
	return values, nil
}

// An encoder writes the inputs of one column, and counts the cells that need a word.
type encoder struct {
	column
	source feature
	locate func(position int) string
	places map[string]int // of each category among the column's inputs; -1 for one that is all zeros

	imputed, unseen int
	unseenNames     []string
}

func (e encoding) bind(d *Dataset) ([]*encoder, error) {
	names := d.plainEncoding().names()
	encoders := make([]*encoder, len(e))
	for i, c := range e {
		at := i
		if i >= len(names) || names[i] != c.Name {
			var err error
			if at, err = table.Find(names, c.Name); err != nil {
				return nil, fmt.Errorf("the model needs a column that %s lacks: %w", d.name, err)
			}
		}
		source := d.features[at]
		if c.Kind == numberColumn && source.Kind == table.Text && countMissing(source.Column, d.rows) < d.Rows() {
			return nil, fmt.Errorf("the model takes numbers in the column %q, but %s has text there", c.Name, d.name)
		}
		encoders[i] = &encoder{column: c, source: source, locate: d.locate, places: c.places()}
	}
	return encoders, nil
}

func (c column) places() map[string]int {
	places := make(map[string]int, len(c.Categories))
	for i, category := range c.Categories {
		places[category] = i
	}
	for _, category := range c.Unseen {
		places[category] = -1
	}
	return places
}

// put writes the column's inputs for some rows, which lie stride apart in values.
func (e *encoder) put(values []float64, stride int, positions []int) error {
	if e.Kind == categoryColumn {
		for row, position := range positions {
			if place := e.placeOf(e.source.Format(position)); place >= 0 {
				values[row*stride+place] = 1
			}
		}
		return nil
	}
	for row, position := range positions {
		switch {
		case !e.source.IsMissing(position):
			values[row*stride] = e.source.number(position)
		case e.Fill != nil:
			values[row*stride] = *e.Fill
			e.imputed++
		default:
			return fmt.Errorf(`%s, column %q: the value is missing, and the model has none to put in its place; `+
				`fill the cell, or train on data read with missing: "impute"`, e.locate(position), e.Name)
		}
	}
	return nil
}

func (e *encoder) placeOf(category string) int {
	place, known := e.places[category]
	if !known {
		place = -1
		if i := indexOfName(e.Categories, category); i >= 0 {
			place = e.places[e.Categories[i]]
		}
		e.places[category] = place
	}
	const mostNamed = 5
	switch {
	case place < 0:
		e.unseen++
		if len(e.unseenNames) < mostNamed && !slices.Contains(e.unseenNames, category) {
			e.unseenNames = append(e.unseenNames, category)
		}
	case category == "":
		e.imputed++
	}
	return place
}

func (e *encoder) warnings() (warnings []report.Warning) {
	switch {
	case e.imputed > 0 && e.Kind == numberColumn:
		warnings = append(warnings, dataWarning(report.Imputed, e.Name, e.imputed,
			"%q is missing in %s, where the training rows' median, %s, takes its place.",
			e.Name, rowsText(e.imputed), table.FormatNumber(*e.Fill)))
	case e.imputed > 0:
		warnings = append(warnings, dataWarning(report.Imputed, e.Name, e.imputed,
			"%q is missing in %s, which counts as a category of its own.", e.Name, rowsText(e.imputed)))
	}
	if e.unseen > 0 {
		warnings = append(warnings, dataWarning(report.UnseenCategory, e.Name, e.unseen,
			"%q has a value not seen in training in %s (%s); it is encoded as all zeros.",
			e.Name, rowsText(e.unseen), table.QuoteAll(e.unseenNames)))
	}
	return warnings
}

func rowsText(n int) string {
	if n == 1 {
		return "1 row"
	}
	return fmt.Sprintf("%d rows", n)
}

// readCSV reads rows to predict. The file needs the model's columns, in any order; its other columns are carried.
func (e encoding) readCSV(ctx context.Context, path string, format CSVFormat, budget *memory.Budget) (*Dataset, error) {
	for _, c := range e {
		if format.MissingValues == nil {
			format.MissingValues = c.MissingValues
		}
	}
	file, err := table.Open(ctx, path, format.form(e[0].Name, budget))
	if err != nil {
		return nil, err
	}
	defer file.Close()
	kinds, needed := map[int]table.Kind{}, map[string]bool{}
	for i := range file.Names {
		kinds[i] = table.Text
	}
	for _, c := range e {
		i, err := file.Find(c.Name)
		if err != nil {
			return nil, fmt.Errorf("the model needs a column that the file lacks: %w", err)
		}
		if needed[file.Names[i]] = true; c.Kind == numberColumn {
			kinds[i] = table.Number
		}
	}
	t, err := file.Read(ctx, kinds)
	if err != nil {
		return nil, err
	}
	d := &Dataset{datasetCells: cellsOf(t, budget), rows: countTo(t.Rows)}
	if t.Rows == 0 {
		return nil, fmt.Errorf("%s has column names but no rows", path)
	}
	for _, c := range t.Columns {
		if needed[c.Name] {
			d.features = append(d.features, feature{Column: c, stride: 1})
		} else {
			d.carried = append(d.carried, c)
		}
	}
	return d, nil
}

// writePredictions saves the carried columns, then each row's class and probabilities.
// A nil dataset, for rows that came as a tensor, carries nothing.
func (d *Dataset) writePredictions(
	ctx context.Context, path string, overwrite bool, classes []string, predicted []int, probabilities []float64,
) error {
	rows := len(predicted)
	own := []*table.Column{{Name: "prediction", Kind: table.Text, Texts: make([]string, rows)}}
	for row, class := range predicted {
		own[0].Texts[row] = table.Inert(classes[class])
	}
	for class, name := range classes {
		c := &table.Column{Name: "probability_" + name, Kind: table.Number, Numbers: make([]float64, rows)}
		for row := range rows {
			c.Numbers[row] = probabilities[row*len(classes)+class]
		}
		own = append(own, c)
	}
	t := &table.Table{Columns: own, Rows: rows}
	if d != nil {
		t.Columns = append(d.carriedColumns(t.Names()), own...)
	}
	return t.SaveCSV(ctx, path, overwrite)
}

// carriedColumns renames one whose name is taken, as when a file of predictions is predicted again.
func (d *Dataset) carriedColumns(taken []string) []*table.Column {
	columns := make([]*table.Column, len(d.carried))
	for i, source := range d.carried {
		c := &table.Column{Name: table.Inert(source.Name), Kind: table.Text, Texts: make([]string, d.Rows())}
		for slices.Contains(taken, c.Name) {
			c.Name = "input_" + c.Name
		}
		for row, position := range d.rows {
			c.Texts[row] = table.Inert(source.Format(position))
		}
		columns[i], taken = c, append(taken, c.Name)
	}
	return columns
}
