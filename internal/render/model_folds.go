package render

import (
	"fmt"
	"math"

	"aner-kernel/internal/learn"
)

// CrossValidation has a row for each fold, and then each metric's mean and spread, over a baseline to judge them by.
func CrossValidation(v *learn.CrossValidation) View {
	const mostFolds = 20
	folds, e := v.Table(), v.Evaluation()
	metrics := folds.Columns[2:]
	text := func(metric string, value float64) string {
		switch {
		case metric == "rmse" || metric == "mae" || metric == "loss" && e.Regression():
			mean, _, _ := v.Spread(metric) // every fold has these
			return valuesLike(mean)(value)
		case metric == "loss" && !math.IsNaN(value):
			return lossText(value)
		}
		return shareText(value)
	}
	table := Table{Columns: figureColumns(folds.Names()...), RowHeaders: true}
	table.Rows = CornerRows(folds.Rows, mostFolds, func(fold int) []string {
		row := []string{Integer(fold), Integer(folds.Columns[1].Integers[fold])}
		for _, metric := range metrics {
			if metric.IsMissing(fold) {
				row = append(row, undefinedFigure)
			} else {
				row = append(row, text(metric.Name, metric.Numbers[fold]))
			}
		}
		return row
	})
	means, deviations := []string{"mean", ""}, []string{"std", ""}
	for _, metric := range metrics {
		if mean, deviation, err := v.Spread(metric.Name); err == nil {
			means, deviations = append(means, text(metric.Name, mean)), append(deviations, text(metric.Name, deviation))
		} else {
			means, deviations = append(means, undefinedFigure), append(deviations, undefinedFigure)
		}
	}
	table.Rows = append(table.Rows, means, deviations)
	detail := fmt.Sprintf("%s of %s", Count(folds.Rows, "fold"), Count(e.Predictions().Rows(), "row"))
	if group := v.Folding().Group; group != "" {
		detail += ", grouped by " + cellText(group)
	}
	return View{Title{"Cross-validation", detail}, table, foldsNote(e)}
}

func foldsNote(e *learn.Evaluation) Note {
	if e.Regression() {
		_, baseline := e.Errors()
		return Note(fmt.Sprintf("Always predicting the training mean has an rmse of %s and an mae of %s.",
			valueText(baseline.RMSE), valueText(baseline.MAE)))
	}
	commonest, accuracy := e.Baseline()
	note := fmt.Sprintf("Always choosing %s has an accuracy of %s.", cellText(commonest), shareText(accuracy))
	switch classes := e.Predictions().Classes(); {
	case e.Positive() != "":
		return Note(fmt.Sprintf("%s The figures of a class are those of %s.", note, cellText(e.Positive())))
	case len(classes) == 2:
		return Note(fmt.Sprintf("%s average_precision is that of %s; precision, recall and f1 are means over the classes.",
			note, cellText(classes[1])))
	}
	return Note(note + " The figures of a class are means over the classes.")
}
