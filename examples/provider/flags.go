package main

import (
	"context"
	"fmt"

	"sigs.k8s.io/karpenter/pkg/operator/options"
)

// flags are the provider's own, which Karpenter parses along with its flags. A scenario sets both in `karpenter.settings`.
type flags struct {
	ignoreReserve bool
}

type flagsKey struct{}

func (f *flags) AddFlags(set *options.FlagSet) {
	set.BoolVar(&f.ignoreReserve, "ignore-reserve", false, "Turns on a bug: all of a node's capacity counts as allocatable.")
}

func (f *flags) Parse(set *options.FlagSet, args ...string) error {
	if err := set.Parse(args); err != nil {
		return fmt.Errorf("parsing flags, %w", err)
	}
	return nil
}

func (f *flags) ToContext(ctx context.Context) context.Context {
	return context.WithValue(ctx, flagsKey{}, f)
}

func flagsFrom(ctx context.Context) *flags { return ctx.Value(flagsKey{}).(*flags) }
