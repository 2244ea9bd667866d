package learn

import (
	"errors"
	"fmt"
	"slices"

	"aner-kernel/devices"
	"aner-kernel/internal/tensor"
	"aner-kernel/internal/training"
)

// A Plan says what to train and where. It never changes; its methods return other plans.
type Plan struct {
	network *training.Network
	options ClassifierOptions
	profile devices.Profile
	start   *Model // nil for the network's initial weights
}

// ClassifierOptions are a plan's settings. The zero value standardizes, and minimizes cross-entropy with Adam.
type ClassifierOptions struct {
	// Unscaled leaves the features as they are, instead of giving each a mean of 0 and a variance of 1.
	Unscaled bool
	// Loss is "cross_entropy", or "mse" for the mean squared error between the outputs and one-hot rows.
	Loss string
	// Optimizer is a name among [training.Optimizers].
	Optimizer string
}

// Classifier returns a plan on the context's present profile.
func Classifier(c *tensor.Context, network *training.Network, options ClassifierOptions) (*Plan, error) {
	if network.Outputs() == 0 {
		return nil, errors.New("classifier needs a network with layers; add .dense(inputs: …, outputs: …)")
	}
	var err error
	if options.Loss, err = chooseName(training.ClassObjectives, options.Loss, training.CrossEntropy); err != nil {
		return nil, err
	}
	if options.Optimizer, err = chooseName(training.Optimizers, options.Optimizer, training.Adam); err != nil {
		return nil, err
	}
	return &Plan{network: network, options: options, profile: c.Profile()}, nil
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

// Options returns the settings, with the defaults filled in.
func (p *Plan) Options() ClassifierOptions { return p.options }

// Profile returns the requested profile.
func (p *Plan) Profile() devices.Profile { return p.profile }

// Start returns the model of a warm start, or nil.
func (p *Plan) Start() *Model { return p.start }

// String gives the network and the requested device and precision.
func (p *Plan) String() string {
	return fmt.Sprintf("Plan(%s, %s on %s)", p.network, p.profile.Precision, p.profile.Device)
}
