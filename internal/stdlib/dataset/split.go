package dataset

import (
	"errors"
	"fmt"

	"aner-kernel/internal/dataset"
	"aner-kernel/internal/lang/builtin"
	"aner-kernel/internal/render"
	"aner-kernel/internal/stdlib/host"
)

var splitType = host.Declare(host.Descriptor[*dataset.Split]{
	Name: "Split",
	Help: "A Dataset divided into training, validation and test rows.",
	View: splitView,
})

func splitRecords() []builtin.Record {
	part := func(name, help string, get func(*dataset.Split) *dataset.Dataset) builtin.Record {
		return builtin.Record{
			Signature: "Split." + name + "() -> Dataset", Help: help,
			Example: "print(dataset.iris().split(test: 0.2, seed: 7, validation: 0.1)." + name + "().rows())",
			Run: func(c *builtin.Call) (builtin.Value, error) {
				d := get(builtin.Receiver[*dataset.Split](c))
				if d.Rows() == 0 {
					return builtin.Value{}, fmt.Errorf("this split has no %s rows; pass %[1]s: 0.2 or the like to split",
						name)
				}
				return datasetType.Wrap(d), nil
			},
		}
	}
	return []builtin.Record{
		{
			Signature: "Dataset.split(test: Float64, seed: Int64, validation: Float64 = 0.0, group?: String, " +
				"ordered?: Bool) -> Split\n" +
				"Dataset.split(test: Float64, ordered: Bool, validation: Float64 = 0.0, group?: String) -> Split",
			Help: "Holds out round(fraction · n) of each class's n rows, or of a regression's. A seed picks the same rows " +
				"everywhere. With group, the name of a column, rows with one value there stay together. With ordered: true " +
				"and no seed, the last rows are the test, and those before them the validation.",
			Example: "print(dataset.iris().split(test: 0.2, seed: 7))",
			Run:     split, FavorsFirst: true,
		},
		part("train", "The rows that were not held out.", (*dataset.Split).Train),
		part("validation", "The rows held out for validation.", (*dataset.Split).Validation),
		part("test", "The rows held out for testing.", (*dataset.Split).Test),
	}
}

func split(c *builtin.Call) (builtin.Value, error) {
	options := dataset.SplitOptions{
		Test: c.Float("test"), Validation: c.Float("validation"), Seed: c.Int64("seed"),
		Group: c.Str("group"), Ordered: c.Bool("ordered"),
	}
	switch {
	case options.Ordered && c.Has("seed"):
		return builtin.Value{}, errors.New("an ordered split holds out the last rows, so it takes no seed; leave that out")
	case !options.Ordered && !c.Has("seed"):
		return builtin.Value{}, errors.New("split needs a seed, unless it is given ordered: true")
	case c.Has("group") && options.Group == "":
		return builtin.Value{}, errors.New("group needs the name of a column")
	}
	return splitType.Return(receiver(c).Split(host.NN(c), options))
}

func splitView(c *builtin.Call, s *dataset.Split) (render.View, error) {
	var names []string
	var counts [][]int
	var values [][]float64
	totals := []string{"all"}
	for i, part := range []*dataset.Dataset{s.Train(), s.Validation(), s.Test()} {
		if part.Rows() == 0 {
			continue
		}
		names = append(names, [...]string{"train", "validation", "test"}[i])
		counts, totals = append(counts, part.ClassCounts()), append(totals, render.Integer(part.Rows()))
		if part.Regression() {
			own, err := part.Values(host.NN(c))
			if err != nil {
				return nil, err
			}
			values = append(values, own)
		}
	}
	title := render.Title{Text: "Split", Detail: s.Train().Name()}
	if values != nil {
		return render.View{title, render.ValueSpreads(s.Train().Target(), names, values)}, nil
	}
	shown := render.ClassCounts(s.Train().Classes(), names, counts)
	shown.Rows = append(shown.Rows, totals)
	return render.View{title, shown}, nil
}
