package ml

import (
	"aner-kernel/devices"
	"aner-kernel/internal/learn"
	"aner-kernel/nn"
)

// A Plan says what to train and where. It never changes; its methods return other plans.
type Plan learn.Plan

func (p *Plan) inner() *learn.Plan { return (*learn.Plan)(p) }

// ClassifierOptions are a plan's settings. The zero value standardizes, and minimizes cross-entropy with Adam.
type ClassifierOptions struct {
	// Unscaled leaves the features as they are, instead of giving each a mean of 0 and a variance of 1.
	Unscaled bool
	// Loss is "cross_entropy", or "mse" for the mean squared error between the outputs and one-hot rows.
	Loss string
	// Optimizer is "adam", "sgd", or another that docs/models.md lists.
	Optimizer string
}

// Classifier returns a plan on the context's present profile.
func Classifier(c *nn.Context, network *nn.Network, options ClassifierOptions) (*Plan, error) {
	plan, err := learn.Classifier(innerContext(c), innerNetwork(network), learn.PlanOptions(options))
	return (*Plan)(plan), err
}

// On returns the plan with the fields that are set in profile replaced. Whether the device is there is found by Fit.
func (p *Plan) On(profile devices.Profile) (*Plan, error) {
	plan, err := p.inner().On(profile)
	return (*Plan)(plan), err
}

// WarmStart returns a plan that goes on from a model of the same layers, with its scaler, moments and history.
func (p *Plan) WarmStart(model *Model) (*Plan, error) {
	plan, err := p.inner().WarmStart(model.inner())
	return (*Plan)(plan), err
}

// Network returns the network to train.
func (p *Plan) Network() *nn.Network { return outerNetwork(p.inner().Network()) }

// Options returns the settings, with the defaults filled in.
func (p *Plan) Options() ClassifierOptions { return ClassifierOptions(p.inner().Options()) }

// Profile returns the requested profile.
func (p *Plan) Profile() devices.Profile { return p.inner().Profile() }

// Start returns the model of a warm start, or nil.
func (p *Plan) Start() *Model { return (*Model)(p.inner().Start()) }

// String gives the network and the requested device and precision.
func (p *Plan) String() string { return p.inner().String() }

// A Schedule scales the rate by the absolute epoch, so that a warm start goes on where its model stopped.
// The zero value keeps the rate constant.
type Schedule struct{ inner learn.Schedule }

// StepSchedule multiplies the rate by factor after every so many epochs.
func StepSchedule(every int, factor float64) (Schedule, error) {
	schedule, err := learn.StepSchedule(every, factor)
	return Schedule{schedule}, err
}

// CosineSchedule lowers the rate along half a cosine over so many epochs, and then holds its last value.
func CosineSchedule(epochs int) (Schedule, error) {
	schedule, err := learn.CosineSchedule(epochs)
	return Schedule{schedule}, err
}

// Factor returns what the rate is multiplied by in an epoch, counted from 0. It only rises or only falls.
func (s Schedule) Factor(epoch int) float64 { return s.inner.Factor(epoch) }

// String gives the call that makes the schedule.
func (s Schedule) String() string { return s.inner.String() }
