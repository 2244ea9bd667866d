package render

import (
	"fmt"
	"slices"

	"aner-kernel/internal/learn"
	"aner-kernel/internal/tensor"
)

const (
	mostConfusedClasses = 20  // in a confusion matrix or a table of scores
	undefinedFigure     = "–" // a share of no rows
)

// Evaluation gives the accuracy with what it takes to judge it, the confusion matrix, and each class's figures; or a
// regression's errors.
func Evaluation(c *tensor.Context, e *learn.Evaluation) (View, error) {
	if e.Regression() {
		return valueErrors(e), nil
	}
	predictions := e.Predictions()
	low, high := e.Interval()
	commonest, baseline := e.Baseline()
	fields := Fields{
		{"accuracy", fmt.Sprintf("%s (%s of %s); 95%% interval %s to %s",
			Percent(e.Accuracy()), Integer(e.Correct()), Integer(predictions.Rows()), Percent(low), Percent(high))},
		{"baseline", fmt.Sprintf("%s, by always choosing %s", Percent(baseline), cellText(commonest))},
		{"loss", lossText(e.Loss())},
	}
	if e.Weighted() {
		fields[len(fields)-1].Value += ", weighted by class"
	}
	return View{
		Title{"Evaluation", Count(predictions.Rows(), "row")},
		append(fields, decisionFields(predictions.Decision())...),
		Row{confusionTable(e), scoresTable(c, e)},
	}, c.Err()
}

func decisionFields(decision learn.Decision) Fields {
	switch {
	case decision.Threshold != nil:
		return Fields{{"positive", fmt.Sprintf("%s, at a probability of %s or more",
			cellText(decision.Positive), Number(*decision.Threshold))}}
	case decision.Positive != "":
		return Fields{{"positive", cellText(decision.Positive)}}
	}
	return nil
}

// confusionTable shades each cell by its share of the true class's rows.
func confusionTable(e *learn.Evaluation) Table {
	classes := e.Predictions().Classes()
	shown := Corners(len(classes), mostConfusedClasses)
	table := Table{RowHeaders: true}
	table.Columns = figureColumns(pick("true ↓ predicted →", shown, func(i int) string { return classes[i] })...)
	for _, truth := range shown {
		row, shade := []string{Ellipsis}, make([]float64, 1+len(shown))
		if truth >= 0 {
			row = pick(classes[truth], shown, func(predicted int) string { return Integer(e.Count(truth, predicted)) })
			scores, _ := e.Scores(classes[truth])
			for i, predicted := range shown {
				if count := e.Count(truth, predicted); count > 0 {
					shade[1+i] = 0.15 + 0.85*float64(count)/float64(scores.Rows) // so that one mistake still shows
				}
			}
		}
		table.Rows, table.Shade = append(table.Rows, row), append(table.Shade, shade)
	}
	return table
}

func scoresTable(c *tensor.Context, e *learn.Evaluation) Table {
	figure := func(value float64, defined bool) string {
		if !defined {
			return undefinedFigure
		}
		return Fixed(value, 3)
	}
	classes := e.Predictions().Classes()
	table := Table{Columns: figureColumns("class", "rows", "precision", "recall", "F1", "AUC"), RowHeaders: true}
	table.Rows = CornerRows(len(classes), mostConfusedClasses, func(i int) []string {
		s, _ := e.Scores(classes[i]) // the name is the model's own
		auc, err := e.AUC(c, classes[i])
		return []string{
			s.Class, Integer(s.Rows), figure(s.Precision, s.Predicted > 0), figure(s.Recall, s.Rows > 0),
			figure(s.F1, s.Rows+s.Predicted > 0), figure(auc, err == nil),
		}
	})
	return table
}

// Predictions lists the first and the last rows, and how many rows each class was given.
func Predictions(p *learn.Predictions) View {
	const mostRows, mostClasses = 10, 10
	if p.Regression() {
		return predictedValues(p)
	}
	classes := p.Classes()
	shown := Corners(len(classes), mostClasses)
	table := Table{RowHeaders: true}
	table.Columns = figureColumns(pick("row", shown, func(i int) string { return "P(" + classes[i] + ")" })...)
	table.Columns = slices.Insert(table.Columns, 1, Column{Name: "prediction"})
	for _, row := range Corners(p.Rows(), mostRows) {
		cells, shade := []string{Ellipsis}, make([]float64, len(table.Columns))
		if label, err := p.Label(row); err == nil {
			cells = slices.Insert(pick(Integer(row), shown, func(class int) string {
				shade[2+slices.Index(shown, class)] = p.Probability(row, class)
				return Fixed(p.Probability(row, class), 3)
			}), 1, label)
		}
		table.Rows, table.Shade = append(table.Rows, cells), append(table.Shade, shade)
	}
	counts := ClassCounts(classes, []string{"predicted"}, [][]int{p.ClassCounts()})
	view := View{Title{"Predictions", Count(p.Rows(), "row")}}
	if fields := decisionFields(p.Decision()); fields != nil {
		view = append(view, fields)
	}
	return append(view, Row{table, counts})
}
