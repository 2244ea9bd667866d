package learn

import (
	"fmt"
	"slices"

	"aner-kernel/internal/report"
	"aner-kernel/internal/tensor"
)

// MetricNames lists the figures of a regression's evaluation, or of a classifier's.
func MetricNames(regression bool) []string {
	if regression {
		return []string{"rmse", "mae", "r2", "loss"}
	}
	return []string{"accuracy", "precision", "recall", "f1", "auc", "average_precision", "loss"}
}

func findMetric(regression bool, name string) (int, error) {
	names := MetricNames(regression)
	if at := slices.Index(names, name); at >= 0 {
		return at, nil
	}
	return 0, fmt.Errorf("a %s has no metric %s; it has %s",
		taskName(regression), report.Quote(name), report.QuoteAll(names))
}

// Metric returns a figure by its name. The class may be empty, and plays no part in a figure of all the rows.
func (e *Evaluation) Metric(c *tensor.Context, name, class string) (float64, error) {
	if _, err := findMetric(e.Regression(), name); err != nil {
		return 0, err
	}
	switch name {
	case "loss":
		return e.loss, nil
	case "rmse":
		return e.errors[0].RMSE, nil
	case "mae":
		return e.errors[0].MAE, nil
	case "r2":
		return e.r2()
	case "accuracy":
		return e.Accuracy(), nil
	case "auc":
		return e.AUC(c, class)
	case "average_precision":
		return e.AveragePrecision(c, class)
	}
	scores, err := e.Scores(class)
	return map[string]float64{"precision": scores.Precision, "recall": scores.Recall, "f1": scores.F1}[name], err
}
