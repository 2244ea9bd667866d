package learn

import (
	"cmp"
	"errors"
	"fmt"
	"math"

	"aner-kernel/internal/dataset"
	"aner-kernel/internal/report"
	"aner-kernel/internal/tensor"
)

// A Decision says how to choose between two classes. The zero value chooses the likeliest of any number, unless the
// model has a threshold of its own.
type Decision struct {
	// Positive names the class that Threshold applies to. Empty means the model's own, or else the second.
	Positive string
	// Threshold, if not nil, is the least probability at which the positive class is chosen.
	Threshold *float64
}

// settled checks a decision, and gives a copy that names its positive class as the classes do.
func (d Decision) settled(classes []string) (Decision, error) {
	switch {
	case d == Decision{}:
		return d, nil
	case classes == nil:
		return d, errors.New("positive and threshold are for two classes, and the model predicts a number")
	case len(classes) != 2:
		return d, fmt.Errorf("positive and threshold are for two classes, and the model has %d", len(classes))
	case d.Threshold != nil && (*d.Threshold < 0 || *d.Threshold > 1 || math.IsNaN(*d.Threshold)):
		return d, fmt.Errorf("threshold is a probability, from 0 to 1, not %s", report.Number(*d.Threshold))
	}
	positive, err := classNumber(classes, cmp.Or(d.Positive, classes[1]))
	d.Positive = classes[positive]
	return d.copied(), err
}

func (d Decision) copied() Decision {
	if d.Threshold != nil {
		d.Threshold = new(*d.Threshold)
	}
	return d
}

// decide gives the rule for a call that asks for a decision, and the class whose figures it asks for. Naming only the
// other class does not turn the model's own threshold round.
func (t *target) decide(asked Decision) (rule Decision, positive string, err error) {
	asked.Positive = cmp.Or(asked.Positive, t.decision.Positive)
	if asked, err = asked.settled(t.classes); asked.Threshold == nil && t.decision.Threshold != nil {
		return t.decision, asked.Positive, err
	}
	return asked, asked.Positive, err
}

// WithThreshold returns a model that chooses the positive class when its probability reaches a threshold.
func (m *Model) WithThreshold(c *tensor.Context, threshold float64, positive string) (_ *Model, err error) {
	changed := *m
	if changed.decision, _, err = m.decide(Decision{positive, &threshold}); err != nil {
		return nil, err
	}
	if positive == "" && m.decision.Positive == "" {
		warnIfSecondIsCommon(c, m.classes, m.classRows, "with_threshold")
	}
	return &changed, nil
}

// warnIfSecondIsCommon is for a call that takes the second of two classes for the positive one. By their names that may
// well be "ok" after "fraud". The rows of each class may be unknown.
func warnIfSecondIsCommon(c *tensor.Context, classes []string, rows []int, call string) {
	if rows == nil || rows[1] < 2*rows[0] {
		return
	}
	message := fmt.Sprintf("%s counts as the positive class because it comes second, but it is the common one. "+
		"For the rare one, give %s positive: %s.", report.Quote(classes[1]), call, report.Quote(classes[0]))
	c.Warn(report.Warning{
		Kind: report.Data, Code: report.PositiveIsCommon, Level: report.LevelWarning, Message: message, Subject: message,
	})
}

func classNumber(classes []string, name string) (int, error) {
	if class := dataset.FindClass(classes, name); class >= 0 {
		return class, nil
	}
	return 0, noSuchClass(classes, name)
}

func noSuchClass(classes []string, name string) error {
	return fmt.Errorf("there is no class %s; the model's are %s", report.Quote(name), report.QuoteAll(classes))
}
