package ml

import (
	"context"
	"fmt"
	"slices"

	"aner-kernel/internal/memory"
	"aner-kernel/internal/table"
)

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
