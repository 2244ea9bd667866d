package learn

import (
	"cmp"
	"errors"
	"fmt"
	"math"

	"aner-kernel/internal/dataset"
	"aner-kernel/internal/report"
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
func (m *Model) WithThreshold(threshold float64, positive string) (_ *Model, err error) {
	changed := *m
	changed.decision, _, err = m.decide(Decision{positive, &threshold})
	return &changed, err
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
