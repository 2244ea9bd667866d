package csv

import "testing"

func TestTheLoopsInGo(t *testing.T) {
	defer func(before bool) { hasAVX2 = before }(hasAVX2)
	hasAVX2 = false
	TestPlainRowsAreSplitAsAnyOthers(t)
	TestSimpleCellsLeaveTheSameEvidenceAsAnyOthers(t)
}
