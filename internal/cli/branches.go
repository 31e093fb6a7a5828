package cli

import (
	"errors"
	"fmt"
	"slices"

	"gostream/internal/job"
)

// startsBranch reports whether a -mapper that follows these options has inputs of its own.
func startsBranch(uses []use) bool {
	for _, u := range slices.Backward(uses) {
		if u.name == "input" || u.name == "mapper" {
			return u.name == "input"
		}
	}
	return false
}

// branches gives each -mapper of a step the inputs before it. A step's only mapper also takes those after it.
// The output of a step before goes to the mapper that has no input before it, or to any mapper if one must take all.
func branches(uses []use, followsStep, oneMapper bool) ([]job.MapperOptions, error) {
	var list []job.MapperOptions
	var inputs []string
	for _, u := range uses {
		switch u.name {
		case "input":
			inputs = append(inputs, u.given)
		case "mapper":
			list, inputs = append(list, job.MapperOptions{Inputs: inputs, Mapper: u.given}), nil
		}
	}
	const rule = "each -mapper takes the inputs before it, as in -input a -mapper A -input b -mapper B"
	switch {
	case len(list) == 0:
		list = []job.MapperOptions{{}}
	case len(list) == 1:
	case list[0].Inputs == nil && !followsStep:
		return nil, errors.New("the first -mapper has no -input; " + rule)
	case inputs != nil:
		return nil, fmt.Errorf("-input %s has no -mapper; %s", inputs[0], rule)
	}
	first, previous := &list[0], job.MapperOptions{}
	if first.Inputs == nil || oneMapper {
		previous.Mapper = first.Mapper
	}
	if first.Inputs = append(first.Inputs, inputs...); followsStep && first.Inputs != nil {
		list = slices.Insert(list, 0, previous)
	}
	return list, nil
}
