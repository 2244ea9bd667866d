package report

import "slices"

// A Warning is one entry of a report. Its JSON form is what notebooks receive.
type Warning struct {
	Kind  Kind  `json:"kind"`
	Code  Code  `json:"code"`
	Level Level `json:"level"`
	Location
	Count int `json:"count"`

	// Message stays true however many repeats are merged into the entry: totals go in Count and Values.
	Message   string   `json:"message"`
	Reason    string   `json:"reason,omitempty"`
	Requested Settings `json:"requested,omitzero"`
	Effective Settings `json:"effective,omitzero"`

	Values  int      `json:"values,omitempty"`  // how many values or rows were affected, over all repeats
	Largest float64  `json:"largest,omitempty"` // the largest magnitude that became zero
	Names   []string `json:"names,omitempty"`   // the columns, tensors or bindings concerned

	// Subject keeps apart the entries of one code on one line, such as those for two columns.
	Subject string `json:"-"`
}

// Settings are the parts of a profile that a warning speaks of.
type Settings struct {
	Device    string `json:"device,omitempty"`
	Precision string `json:"precision,omitempty"`
	Policy    string `json:"policy,omitempty"`
}

// Level says whether an entry needs the user's attention.
type Level string

// The levels.
const (
	LevelNote    Level = "note"
	LevelWarning Level = "warning"
)

// Kind groups codes.
type Kind string

// The kinds.
const (
	Placement Kind = "placement"
	DType     Kind = "dtype"
	Precision Kind = "precision"
	Data      Kind = "data"
	Training  Kind = "training"
	Language  Kind = "language"
)

// Code names what happened.
type Code string

// The codes.
const (
	AutoSelected        Code = "auto_selected"
	CPUFallback         Code = "cpu_fallback"
	SlowPath            Code = "slow_path"
	Adapted             Code = "adapted"
	Fast                Code = "fast"
	Converted           Code = "converted"
	Overridden          Code = "overridden"
	EarlierProfile      Code = "earlier_profile"
	Underflow           Code = "underflow"
	RowsDropped         Code = "rows_dropped"
	Imputed             Code = "imputed"
	UnseenCategory      Code = "unseen_category"
	IdentifierFeature   Code = "identifier_feature"
	JoinUnmatched       Code = "join_unmatched"
	JoinMultiplied      Code = "join_multiplied"
	NotANumber          Code = "not_a_number"
	ZoneToUTC           Code = "zone_to_utc"
	ContinuationDiffers Code = "continuation_differs"
	Restarted           Code = "restarted"
	CheckpointFailed    Code = "checkpoint_failed"
	Resumed             Code = "resumed"
	UnevenSplit         Code = "uneven_split"
	HeldOutSeen         Code = "held_out_seen"
	PositiveIsCommon    Code = "positive_is_common"
	TargetDiffers       Code = "target_differs"
	DatesAsCategories   Code = "dates_as_categories"
	FileGuess           Code = "file_guess"
	FileKept            Code = "file_kept"
	ImageChanged        Code = "image_changed"
	StateDropped        Code = "state_dropped"
	NotCompiled         Code = "not_compiled"
	TargetLooksMeasured Code = "target_looks_measured"
	CommentLikeDivision Code = "comment_like_division"
)

// oncePerCell is true of the codes that describe the profile, not a line that used it.
func (c Code) oncePerCell() bool { return c == CPUFallback || c == Adapted || c == Fast }

func (w *Warning) absorb(repeat Warning) {
	w.Count += repeat.Count
	w.Values += repeat.Values
	w.Largest = max(w.Largest, repeat.Largest)
	if slices.Equal(w.Names, repeat.Names) { // as they mostly are, and there may be a great many columns
		return
	}
	for _, name := range repeat.Names {
		if !slices.Contains(w.Names, name) {
			w.Names = append(slices.Clip(w.Names), name)
		}
	}
}
