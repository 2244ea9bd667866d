package learn

import (
	"fmt"
	"slices"

	"aner-kernel/devices"
	"aner-kernel/internal/tensor"
	"aner-kernel/internal/training"
)

// A Plan says what to train and where. It never changes; its methods return other plans.
type Plan struct {
	network    *training.Network
	options    PlanOptions
	regression bool
	profile    devices.Profile
	start      *Model // nil for the network's initial weights
}

// PlanOptions are a plan's settings. The zero value standardizes, and minimizes the task's usual loss with Adam.
type PlanOptions struct {
	// Unscaled leaves the features and a regression's target as they are, instead of standardizing them.
	Unscaled bool
	// Loss is a name among [training.ClassObjectives] or [training.Regressions].
	Loss string
	// Optimizer is a name among [training.Optimizers].
	Optimizer string
}

// Classifier returns a plan on the context's present profile.
func Classifier(c *tensor.Context, network *training.Network, options PlanOptions) (*Plan, error) {
	plan := &Plan{network: network, options: options, profile: c.Profile()}
	return completed(plan, "classifier", training.ClassObjectives, training.CrossEntropy)
}

// Regressor is like Classifier, for a network whose one output predicts a number.
func Regressor(c *tensor.Context, network *training.Network, options PlanOptions) (*Plan, error) {
	if network.Outputs() > 1 && !network.EndsInImages() {
		return nil, fmt.Errorf("regressor needs a network with one output, not %d; give the last dense layer outputs: 1",
			network.Outputs())
	}
	plan := &Plan{network: network, options: options, regression: true, profile: c.Profile()}
	return completed(plan, "regressor", training.Regressions, training.MSE)
}

func completed[T any](p *Plan, maker string, losses *training.Registry[T], usualLoss string) (_ *Plan, err error) {
	switch {
	case p.network.Outputs() == 0:
		return nil, fmt.Errorf("%s needs a network with layers; add .dense(inputs: …, outputs: …)", maker)
	case p.network.EndsInImages():
		return nil, fmt.Errorf("%s needs a network that ends in a row, but this one gives images; "+
			"add .flatten().dense(inputs: %d, outputs: …)", maker, p.network.Outputs())
	case p.network.Parameters() == 0:
		return nil, fmt.Errorf("%s needs a network with something to learn; add .dense(inputs: %d, outputs: …)",
			maker, p.network.Outputs())
	}
	if p.options.Loss, err = chooseName(losses, p.options.Loss, usualLoss); err != nil {
		return nil, err
	}
	if p.options.Optimizer, err = chooseName(training.Optimizers, p.options.Optimizer, training.Adam); err != nil {
		return nil, err
	}
	return p, nil
}

// On returns the plan with the fields that are set in profile replaced. Whether the device is there is found by Fit.
func (p *Plan) On(profile devices.Profile) (*Plan, error) {
	profile = p.profile.Override(profile)
	profile, err := devices.ParseProfile(string(profile.Device), string(profile.Precision), string(profile.Policy))
	if err != nil {
		return nil, err
	}
	moved := *p
	moved.profile = profile
	return &moved, nil
}

// WarmStart returns a plan that goes on from a model of the same layers, with its scaler, moments and history.
func (p *Plan) WarmStart(model *Model) (*Plan, error) {
	sameShape := func(a, b training.Layer) bool {
		a.Initialization = b.Initialization // which a warm start does not use
		return a == b
	}
	if p.regression != model.Regression() {
		return nil, fmt.Errorf("warm_start needs a model of the plan's task, %s, but the model's is %s",
			taskName(p.regression), taskName(model.Regression()))
	}
	if !slices.EqualFunc(p.network.Layers(), model.network.Layers(), sameShape) {
		return nil, fmt.Errorf("warm_start needs a model of the plan's network, %s, but the model's is %s; "+
			"make the plan from model.network()", p.network, model.network)
	}
	warm := *p
	warm.start = model
	return &warm, nil
}

// Network returns the network to train.
func (p *Plan) Network() *training.Network { return p.network }

// Regression reports whether the plan predicts a number.
func (p *Plan) Regression() bool { return p.regression }

// Options returns the settings, with the defaults filled in.
func (p *Plan) Options() PlanOptions { return p.options }

// Profile returns the requested profile.
func (p *Plan) Profile() devices.Profile { return p.profile }

// Start returns the model of a warm start, or nil.
func (p *Plan) Start() *Model { return p.start }

// String gives the network and the requested device and precision.
func (p *Plan) String() string {
	return fmt.Sprintf("Plan(%s, %s on %s)", p.network, p.profile.Precision, p.profile.Device)
}
