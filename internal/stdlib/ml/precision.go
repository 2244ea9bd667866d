package ml

import (
	"aner-kernel/internal/lang/builtin"
	"aner-kernel/internal/learn"
	"aner-kernel/internal/stdlib/host"
)

func comparisonRecords() []builtin.Record {
	const comparing = planExample +
		"let comparison = plan.compare_precision(split.train(), split.test(), epochs: 50, rate: 0.1)\n"
	type comparison = *learn.PrecisionComparison
	on := methods[comparison]{"PrecisionComparison", comparing, "comparison"}
	ofClasses := forClasses("largest_change() or largest_change_by_seed()")
	return []builtin.Record{
		ofClasses.only(on.integer("changed", "How many test rows Float32 puts in another class than Float64.",
			func(p comparison) int { return p.Float32.Changed })),
		ofClasses.only(on.integer("changed_by_seed",
			"How many test rows the Float64 fit from the next seed puts in another class.",
			func(p comparison) int { return p.OtherSeed.Changed })),
		{
			Signature: "Plan.compare_precision(train: Dataset, test: Dataset, " + fitParams + ") -> PrecisionComparison",
			Help: "Fits the plan from one start in Float32, on its requested device, and in Float64, there or " +
				"on the CPU. It shows what the precision changes beside what another seed changes.",
			Example: comparing + "print(comparison)",
			Run: func(c *builtin.Call) (builtin.Value, error) {
				options, err := fitOptions(c)
				if err != nil {
					return builtin.Value{}, err
				}
				compared, err := planOf(c).ComparePrecision(host.NN(c), datasetArg(c, "train"), datasetArg(c, "test"), options)
				if err != nil {
					return builtin.Value{}, keepInterrupted(c, err)
				}
				return comparisonType.Wrap(compared), nil
			},
		},
		on.float("largest_change", "The most that Float32 changes a test row's probability, or its predicted number.",
			func(p comparison) float64 { return p.Float32.LargestChange }),
		on.float("largest_change_by_seed", "The most that the Float64 fit from the next seed changes one.",
			func(p comparison) float64 { return p.OtherSeed.LargestChange }),
		on.float("weight_gap", "The norm of the difference between the two precisions' parameters, relative to Float64's.",
			func(p comparison) float64 { return p.Float32.WeightGap }),
		on.object("float32", "The model that was fitted in Float32.", modelType,
			func(p comparison) any { return p.Float32.Model }),
		on.object("float64", "The model that was fitted in Float64.", modelType,
			func(p comparison) any { return p.Float64.Model }),
	}
}
