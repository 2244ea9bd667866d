package parallel

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"

	"aner-kernel/internal/frame/csv"
	"aner-kernel/internal/lang/builtin"
	"aner-kernel/internal/moments"
	"aner-kernel/internal/render"
	"aner-kernel/internal/stdlib/host"
)

var simulationType = host.Declare(host.Descriptor[*simulation]{
	Name:  "SimulationResults",
	Help:  "What the tasks of parallel.repeat returned, a row for each iteration.",
	View:  simulationView,
	Bytes: func(s *simulation) int { return 8 * len(s.values) },
})

// A simulation is the object of a SimulationResults value.
type simulation struct {
	rows, cols int
	workers    int // as many as were asked for
	seed       int64
	values     []float64 // by row
}

func (s *simulation) column(c *builtin.Call, col int) ([]float64, error) {
	if err := c.Reserve(8 * s.rows); err != nil {
		return nil, err
	}
	values := make([]float64, s.rows)
	for row := range values {
		if err := c.Interrupted(); err != nil {
			return nil, err
		}
		values[row] = s.values[row*s.cols+col]
	}
	return values, nil
}

func receiver(c *builtin.Call) *simulation { return builtin.Receiver[*simulation](c) }

func simulationRecords() []builtin.Record {
	return []builtin.Record{{
		Signature: "SimulationResults.rows() -> Int64",
		Help:      "Gives the number of iterations.",
		Example:   diceExample + "print(rolls.rows())",
		Run:       func(c *builtin.Call) (builtin.Value, error) { return builtin.Int(receiver(c).rows), nil },
	}, {
		Signature: "SimulationResults.cols() -> Int64",
		Help:      "Gives how many numbers each task returned.",
		Example:   diceExample + "print(rolls.cols())",
		Run:       func(c *builtin.Call) (builtin.Value, error) { return builtin.Int(receiver(c).cols), nil },
	}, {
		Signature: "SimulationResults.seed(iteration: Int64) -> Int64",
		Help:      "Gives the seed that an iteration was given.",
		Example:   diceExample + "print(rolls.seed(0))",
		Run: func(c *builtin.Call) (builtin.Value, error) {
			s, iteration := receiver(c), c.Int("iteration")
			return builtin.Int(taskSeed(s.seed, iteration)), checkSimulationIndex("iteration", iteration, s.rows)
		},
	}, {
		Signature: "SimulationResults.value(iteration: Int64, column: Int64) -> Float64",
		Help:      "Gives one number.",
		Example:   diceExample + "print(rolls.value(iteration: 3, column: 0))",
		Run:       simulationValue,
	}, {
		Signature: "SimulationResults.column(column: Int64) -> List",
		Items:     builtin.FloatType,
		Help:      "Gives a new List of one column, in iteration order.",
		Example:   diceExample + "print(rolls.column(0))",
		Run:       simulationColumn,
	}, {
		Signature: "SimulationResults.summary() -> String",
		Help: "Gives one line of JSON: rows, cols, seed, iterations, workers, and each column's mean, sample " +
			"standard deviation, minimum and maximum. A figure that is not finite is null.",
		Example: diceExample + "print(rolls.summary())",
		Run:     simulationSummary,
	}, {
		Signature: "SimulationResults.save_csv(path: String, overwrite: Bool = false)",
		Help: "Writes the columns iteration, seed, value_0 and so on, with 17 significant digits and LF. " +
			"A name that ends in .gz or .zst is compressed. An existing file needs overwrite: true.",
		Example: diceExample + `rolls.save_csv("rolls.csv")`,
		Serial:  true,
		Run: func(c *builtin.Call) (builtin.Value, error) {
			write := func(w io.Writer) error { return receiver(c).writeCSV(c.Context, w) }
			return builtin.Unit, csv.SaveFile(c.Context, c.Str("path"), c.Bool("overwrite"), write)
		},
	}}
}

func checkSimulationIndex(what string, index, count int) error {
	if index < 0 || index >= count {
		return fmt.Errorf("%s %d is out of range: the results have %s, counted from 0",
			what, index, render.Count(count, what))
	}
	return nil
}

func simulationValue(c *builtin.Call) (builtin.Value, error) {
	s := receiver(c)
	row, col := c.Int("iteration"), c.Int("column")
	if err := checkSimulationIndex("iteration", row, s.rows); err != nil {
		return builtin.Value{}, err
	}
	if err := checkSimulationIndex("column", col, s.cols); err != nil {
		return builtin.Value{}, err
	}
	return builtin.Float(s.values[row*s.cols+col]), nil
}

func simulationColumn(c *builtin.Call) (builtin.Value, error) {
	s := receiver(c)
	if err := checkSimulationIndex("column", c.Int("column"), s.cols); err != nil {
		return builtin.Value{}, err
	}
	values, err := s.column(c, c.Int("column"))
	if err != nil {
		return builtin.Value{}, err
	}
	return builtin.ListOf(c, values, builtin.Float)
}

func simulationSummary(c *builtin.Call) (builtin.Value, error) {
	s := receiver(c)
	line := c.NewBuilder()
	line.Write(fmt.Sprintf(`{"rows":%d,"cols":%d,"seed":%d,"columns":[`, s.rows, s.cols, s.seed))
	for col := 0; col < s.cols && line.Err() == nil; col++ {
		values, err := s.column(c, col)
		if err != nil {
			return builtin.Value{}, err
		}
		if col > 0 {
			line.Write(",")
		}
		m := moments.InTwoPasses(values)
		line.Write(fmt.Sprintf(`{"mean":%s,"std":%s,"min":%s,"max":%s}`,
			finiteOrNull(m.Mean), finiteOrNull(m.SampleDeviation()), finiteOrNull(slices.Min(values)), finiteOrNull(slices.Max(values))))
	}
	line.Write(fmt.Sprintf(`],"iterations":%d,"workers":%d}`, s.rows, s.workers))
	return line.Finish()
}

func finiteOrNull(x float64) string {
	if math.IsNaN(x) || math.IsInf(x, 0) {
		return "null"
	}
	return builtin.FormatFloat(x)
}

func (s *simulation) writeCSV(ctx context.Context, w io.Writer) error {
	out := bufio.NewWriter(w)
	line := []byte("iteration,seed")
	for col := range s.cols {
		line = fmt.Appendf(line, ",value_%d", col)
	}
	_, err := out.Write(append(line, '\n'))
	for row := 0; row < s.rows && err == nil; row++ {
		line = fmt.Appendf(line[:0], "%d,%d", row, taskSeed(s.seed, row))
		for _, x := range s.values[row*s.cols : (row+1)*s.cols] {
			line = appendSeventeenDigits(append(line, ','), x)
		}
		if _, err = out.Write(append(line, '\n')); err == nil {
			err = ctx.Err()
		}
	}
	if err != nil {
		return err
	}
	return out.Flush()
}

// appendSeventeenDigits writes a number as C's %.17g does.
func appendSeventeenDigits(line []byte, x float64) []byte {
	if math.IsNaN(x) || math.IsInf(x, 0) {
		return append(line, builtin.FormatFloat(x)...)
	}
	return strconv.AppendFloat(line, x, 'g', 17, 64)
}

func simulationView(_ *builtin.Call, s *simulation) (render.View, error) {
	const shownRows, shownCols = 10, 8
	cols := render.Corners(s.cols, shownCols)
	shown := render.Table{Columns: []render.Column{{Name: "iteration", Numeric: true}}, RowHeaders: true}
	for _, col := range cols {
		name := render.Ellipsis
		if col >= 0 {
			name = "value_" + strconv.Itoa(col)
		}
		shown.Columns = append(shown.Columns, render.Column{Name: name, Numeric: true})
	}
	for _, row := range render.Corners(s.rows, shownRows) {
		cells := slices.Repeat([]string{render.Ellipsis}, 1+len(cols))
		if row >= 0 {
			cells[0] = strconv.Itoa(row)
		}
		for i, col := range cols {
			if row >= 0 && col >= 0 {
				cells[1+i] = render.Number(s.values[row*s.cols+col])
			}
		}
		shown.Rows = append(shown.Rows, cells)
	}
	return render.View{render.Title{Text: "SimulationResults", Detail: render.Shape(s.rows, s.cols)}, shown}, nil
}
