package learn

import (
	"cmp"
	"fmt"
	"slices"

	"aner-kernel/internal/frame"
	"aner-kernel/internal/report"
	"aner-kernel/internal/tensor"
)

// A cut is the outcome of putting in a class every row that scores at least so much.
type cut struct {
	score             float64
	hits, falseAlarms int // so far
	inside, outside   int // all the rows of the class, and of others
}

func (k cut) recall() float64    { return ratio(k.hits, k.inside) }
func (k cut) precision() float64 { return ratio(k.hits, k.hits+k.falseAlarms) }
func (k cut) falseRate() float64 { return ratio(k.falseAlarms, k.outside) }

// An undefinedError says why the rows give a metric no value.
type undefinedError struct{ error }

// A visitor is shown a cut, along with the one before it.
type visitor func(was, now cut)

// sweep visits a cut at each different score of a class, from the highest down.
func (e *Evaluation) sweep(c *tensor.Context, metric string, scores []float64, class int, visit visitor) error {
	rows := len(e.truths.labels)
	if count := e.actual[class]; count == 0 || count == rows {
		return undefinedError{fmt.Errorf("%s needs rows both of the class %q and of others, but %d of the %d are of it",
			metric, e.predictions.classes[class], count, rows)}
	}
	if err := cmp.Or(c.Err(), c.Budget().Reserve(8*rows)); err != nil {
		return err
	}
	inside, outside := make([]float64, 0, e.actual[class]), make([]float64, 0, rows-e.actual[class])
	for row, truth := range e.truths.labels {
		if score := scores[row*len(e.actual)+class]; truth == class {
			inside = append(inside, score)
		} else {
			outside = append(outside, score)
		}
	}
	for _, part := range [][]float64{inside, outside} {
		if err := frame.Sort(c.Host().Context, part, func(a, b float64) int { return cmp.Compare(b, a) }); err != nil {
			return err
		}
	}
	for now := (cut{inside: len(inside), outside: len(outside)}); now.hits+now.falseAlarms < rows; {
		was := now
		if now.hits == len(inside) || now.falseAlarms < len(outside) && outside[now.falseAlarms] > inside[now.hits] {
			now.score = outside[now.falseAlarms]
		} else {
			now.score = inside[now.hits]
		}
		now.hits, now.falseAlarms = pastEqual(inside, now.hits, now.score), pastEqual(outside, now.falseAlarms, now.score)
		visit(was, now)
	}
	return nil
}

func pastEqual(scores []float64, at int, score float64) int {
	for at < len(scores) && cmp.Compare(scores[at], score) == 0 {
		at++
	}
	return at
}

// Focus lists the classes that a figure or a curve is about: the one that is named, or else the positive one, which of
// two is the second unless the decision says otherwise; or else all that occur.
func (e *Evaluation) Focus(c *tensor.Context, class string) ([]string, error) {
	classes := e.predictions.classes
	if class = cmp.Or(class, e.positive); class == "" && len(classes) == 2 {
		class = classes[1]
		warnIfSecondIsCommon(c, classes, e.actual, "evaluate or cross_validate")
	}
	if class == "" {
		return e.occurring(), nil
	}
	number, err := classNumber(classes, class)
	return classes[number : number+1], err
}

func (e *Evaluation) occurring() (classes []string) {
	for number, rows := range e.actual {
		if rows > 0 {
			classes = append(classes, e.predictions.classes[number])
		}
	}
	return classes
}

// meanOver averages a figure of each of some classes.
func (e *Evaluation) meanOver(classes []string, figure func(class int) (float64, error)) (float64, error) {
	sum := 0.0
	for _, class := range classes {
		number, err := classNumber(e.predictions.classes, class)
		if err != nil {
			return 0, err
		}
		value, err := figure(number)
		if err != nil {
			return 0, err
		}
		sum += value
	}
	return sum / float64(len(classes)), nil
}

// AUC returns the area under the ROC curve of a class against the others: the chance that one of its rows gets a higher
// probability than another row, with ties counted as half. For "" it returns the positive class's if the decision had
// one, and otherwise the plain mean over the classes that occur.
func (e *Evaluation) AUC(c *tensor.Context, class string) (float64, error) {
	classes := []string{cmp.Or(class, e.positive)}
	if classes[0] == "" {
		classes = e.occurring()
	}
	return e.meanOver(classes, func(class int) (float64, error) {
		halves, pairs := 0, 0
		err := e.sweep(c, "auc", e.ranks, class, func(was, now cut) {
			halves, pairs = halves+(now.falseAlarms-was.falseAlarms)*(was.hits+now.hits), now.inside*now.outside
		})
		return ratio(halves, 2*pairs), err
	})
}

// AveragePrecision returns the mean of the precision at each of a class's rows, over the classes of [Evaluation.Focus].
func (e *Evaluation) AveragePrecision(c *tensor.Context, class string) (float64, error) {
	classes, err := e.Focus(c, class)
	if err != nil {
		return 0, err
	}
	return e.meanOver(classes, func(class int) (float64, error) {
		sum := 0.0
		err := e.sweep(c, "average_precision", e.ranks, class, func(was, now cut) {
			sum += float64(float64(now.hits-was.hits) * now.precision())
		})
		return sum / float64(e.actual[class]), err
	})
}

// A Curve is the corners of a line.
type Curve struct{ X, Y []float64 }

// add moves the last point instead, if the line goes straight on along an axis.
func (l *Curve) add(x, y float64) {
	if n := len(l.X); n > 1 && (pastEqual(l.X, n-2, x) == n || pastEqual(l.Y, n-2, y) == n) {
		l.X, l.Y = l.X[:n-1], l.Y[:n-1]
	}
	l.X, l.Y = append(l.X, x), append(l.Y, y)
}

// ROC returns the recall of a class over the share of the other rows that are put in it.
func (e *Evaluation) ROC(c *tensor.Context, class string) (Curve, error) {
	curve := Curve{[]float64{0}, []float64{0}}
	err := e.trace(c, "roc", class, func(_, now cut) { curve.add(now.falseRate(), now.recall()) })
	return curve, err
}

// PrecisionRecall returns the precision of a class over its recall, in the steps whose area is the average precision.
func (e *Evaluation) PrecisionRecall(c *tensor.Context, class string) (curve Curve, err error) {
	err = e.trace(c, "precision_recall", class, func(was, now cut) {
		if now.hits > was.hits {
			curve.add(was.recall(), now.precision())
			curve.add(now.recall(), now.precision())
		}
	})
	return curve, err
}

func (e *Evaluation) trace(c *tensor.Context, name, class string, visit visitor) error {
	const bytesPerRow = 96 // two points, in slices that grow
	number, err := classNumber(e.predictions.classes, class)
	if err = cmp.Or(err, c.Budget().Reserve(bytesPerRow*e.actual[number])); err != nil {
		return err
	}
	return e.sweep(c, name, e.ranks, number, visit)
}

// ThresholdMetrics lists what a threshold can be chosen for.
var ThresholdMetrics = []string{"f1", "accuracy", "balanced_accuracy", "precision", "recall"}

func (k cut) metric(name string) float64 {
	switch rejected := k.outside - k.falseAlarms; name {
	case "accuracy":
		return ratio(k.hits+rejected, k.inside+k.outside)
	case "balanced_accuracy":
		return ratio(k.hits*k.outside+rejected*k.inside, 2*k.inside*k.outside)
	case "precision":
		return k.precision()
	case "recall":
		return k.recall()
	}
	return ratio(2*k.hits, k.inside+k.hits+k.falseAlarms)
}

// BestThreshold returns the probability of the positive class, among those of the rows, at which a metric is highest.
// Of several it is the lowest, but for the recall, which the very lowest always makes 1.
func (e *Evaluation) BestThreshold(c *tensor.Context, metric string) (threshold float64, err error) {
	classes := e.predictions.classes
	switch {
	case !slices.Contains(ThresholdMetrics, metric):
		return 0, fmt.Errorf("best_threshold has no metric %s; it has %s", report.Quote(metric),
			report.QuoteAll(ThresholdMetrics))
	case len(classes) != 2:
		return 0, fmt.Errorf("best_threshold is for two classes, and the model has %d", len(classes))
	}
	focus, _ := e.Focus(c, "") // which names no class that could be unknown
	best, positive := -1.0, slices.Index(classes, focus[0])
	err = e.sweep(c, "best_threshold", e.predictions.probabilities, positive, func(_, now cut) {
		if value := now.metric(metric); value > best || value == best && metric != "recall" {
			best, threshold = value, now.score
		}
	})
	return threshold, err
}
