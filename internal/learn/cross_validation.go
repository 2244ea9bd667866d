package learn

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"time"

	"aner-kernel/internal/dataset"
	"aner-kernel/internal/frame"
	"aner-kernel/internal/moments"
	"aner-kernel/internal/report"
	"aner-kernel/internal/tensor"
)

// Folding says how a cross-validation divides the rows, and how it chooses between two classes.
type Folding struct {
	Folds    int
	Seed     int64
	Group    string // if not empty, a column whose rows stay together where they have one value
	Decision Decision
}

// A CrossValidation holds how a plan did on each fold when it was fitted to all the others.
type CrossValidation struct {
	folding Folding
	folds   []int // each row's
	figures [][]figure
	pooled  *Evaluation
	weight  float64 // of the rows whose losses are in it
}

// A figure is one of [MetricNames] in a fold, or the reason why there is none.
type figure struct {
	value float64
	err   error
}

// CrossValidate fits the plan once for each fold. Once training has begun, an error wraps a [*StoppedError].
func (p *Plan) CrossValidate(
	c *tensor.Context, data *dataset.Dataset, folding Folding, o FitOptions,
) (*CrossValidation, error) {
	if err := checkTask("plan", p.regression, data); err != nil {
		return nil, err
	}
	if _, err := folding.Decision.settled(data.Classes()); err != nil {
		return nil, err
	}
	if o.Patience > 0 && o.Validation == nil {
		return nil, errors.New("patience needs validation rows that are in no fold; " +
			"cross-validate split.train(), with validation: split.validation()")
	}
	folds, err := data.Folds(c, folding.Folds, folding.Seed, folding.Group)
	if err != nil {
		return nil, err
	}
	if p.start == nil {
		err = data.WarnOfEncoding(c, folds)
	} else {
		_, err = p.start.encode(c, data, "") // for its warnings, which hold for every fold
	}
	if err != nil {
		return nil, err
	}
	p.warnOfLeaks(c, data, o)
	v := &CrossValidation{folding: folding, folds: folds, pooled: &Evaluation{predictions: &Predictions{source: data}}}
	progress := &foldProgress{show: o.Progress, folds: folding.Folds, started: time.Now(), shown: time.Now()}
	if o.Progress != nil {
		o.Progress = progress.pass
	}
	var latest *Model
	for fold := range folding.Folds {
		progress.fold = fold
		model, err := v.run(c, p, fold, o)
		if latest = cmp.Or(model, latest); err != nil {
			return nil, fmt.Errorf("cross_validate, in fold %d: %w", fold, rescuing(latest, err))
		}
	}
	return v, v.pooled.tally(c)
}

// warnOfLeaks tells of the ways in which a held-out row can still reach a fit.
func (p *Plan) warnOfLeaks(c *tensor.Context, data *dataset.Dataset, o FitOptions) {
	warn := func(message string) {
		c.Warn(report.Warning{
			Kind: report.Training, Code: report.HeldOutSeen, Level: report.LevelWarning, Message: message, Subject: message,
		})
	}
	if p.start != nil {
		warn("Each fold starts from the warm start's model, with its scaler. If that was trained on any of these rows, " +
			"the scores are too good.")
	}
	if o.Patience > 0 && o.Validation != nil && data.SharesRows(o.Validation) {
		warn("Some validation rows are among the folds, and patience chooses an epoch by them, so the scores are too " +
			"good. Cross-validate split.train(), with split.validation().")
	}
}

func (v *CrossValidation) run(c *tensor.Context, p *Plan, fold int, o FitOptions) (*Model, error) {
	train, heldOut, err := v.pooled.predictions.source.HoldOut(c, v.folds, fold)
	if err != nil {
		return nil, err
	}
	model, err := p.Fit(c, train, o)
	if err != nil {
		return nil, err
	}
	e, err := model.Evaluate(c, heldOut, v.folding.Decision)
	if err != nil {
		return model, err
	}
	var figures []figure
	for _, name := range MetricNames(p.regression) {
		value, err := e.Metric(c, name, "")
		if _, undefined := errors.AsType[undefinedError](err); err != nil && !undefined {
			return model, err
		}
		figures = append(figures, figure{value, err})
	}
	v.figures = append(v.figures, figures)
	return model, v.pool(c, e, fold)
}

// pool copies what a fold's evaluation has of each row to that row's place among all.
func (v *CrossValidation) pool(c *tensor.Context, e *Evaluation, fold int) error {
	all, rows := v.pooled, len(v.folds)
	if fold == 0 {
		if err := c.Budget().Reserve(8 * rows * (3 + 2*len(e.predictions.classes))); err != nil {
			return err
		}
		all.predictions.target, all.predictions.rows, all.positive = e.predictions.target, rows, e.positive
	}
	places := make([]int, 0, e.predictions.rows)
	for row, own := range v.folds {
		if own == fold {
			places = append(places, row)
		}
	}
	scatter(&all.predictions.predicted, e.predictions.predicted, places, rows)
	scatter(&all.predictions.probabilities, e.predictions.probabilities, places, rows)
	scatter(&all.predictions.values, e.predictions.values, places, rows)
	scatter(&all.truths.labels, e.truths.labels, places, rows)
	scatter(&all.truths.values, e.truths.values, places, rows)
	scatter(&all.ranks, e.ranks, places, rows)
	scatter(&all.baselines, e.baselines, places, rows)
	weight := cmp.Or(e.predictions.weightOf(e.truths), float64(len(places)))
	v.weight += weight
	all.loss += (e.loss - all.loss) * (weight / v.weight)
	return nil
}

func scatter[T any](all *[]T, part []T, places []int, rows int) {
	width := len(part) / len(places)
	if *all == nil {
		*all = make([]T, rows*width)
	}
	for i, place := range places {
		copy((*all)[place*width:], part[i*width:][:width])
	}
}

// Folding returns how the rows were divided.
func (v *CrossValidation) Folding() Folding { return v.folding }

// Folds returns each row's fold, which must not be changed.
func (v *CrossValidation) Folds() []int { return v.folds }

// Evaluation returns that of all the rows, each as the fold that held it out predicted it.
func (v *CrossValidation) Evaluation() *Evaluation { return v.pooled }

// Spread returns the mean and the population standard deviation of a metric over the folds.
func (v *CrossValidation) Spread(metric string) (mean, deviation float64, err error) {
	at, err := findMetric(v.pooled.Regression(), metric)
	if err != nil {
		return 0, 0, err
	}
	values := make([]float64, len(v.figures))
	for fold, figures := range v.figures {
		if figures[at].err != nil {
			return 0, 0, fmt.Errorf("in fold %d, %w; evaluation() has the figure of all the folds together",
				fold, figures[at].err)
		}
		values[fold] = figures[at].value
	}
	spread := moments.Of(values)
	return spread.Mean, math.Sqrt(spread.Variance()), nil
}

// Table has a row for each fold: its number, its rows, and each metric, which is missing where it is undefined.
func (v *CrossValidation) Table() *frame.Table {
	count := len(v.figures)
	numbers, sizes := frame.NewColumn("fold", frame.Int64, count), frame.NewColumn("rows", frame.Int64, count)
	for fold, rows := range dataset.CountByClass(v.folds, count) {
		numbers.Integers, sizes.Integers = append(numbers.Integers, int64(fold)), append(sizes.Integers, int64(rows))
	}
	t := &frame.Table{Rows: count, Columns: []*frame.Column{numbers, sizes}}
	for at, name := range MetricNames(v.pooled.Regression()) {
		column := frame.NewColumn(name, frame.Float64, count)
		for _, figures := range v.figures {
			if f := figures[at]; f.err == nil && isFinite(f.value) {
				column.Numbers = append(column.Numbers, f.value)
			} else {
				column.AppendMissing()
			}
		}
		t.Columns = append(t.Columns, column)
	}
	return t
}

// String gives the number of folds and of rows.
func (v *CrossValidation) String() string {
	return fmt.Sprintf("CrossValidation(%d folds of %s)", len(v.figures), report.Rows(len(v.folds)))
}
