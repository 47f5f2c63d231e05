package main

// Older releases lack these fields. A build tag would not do, since a checkout may lie between two releases.

import (
	"reflect"
	"unique"

	"github.com/samber/lo"

	"sigs.k8s.io/karpenter/pkg/cloudprovider"
)

// setIfKnown sets a field, if this release has it. The value may spell out records as fields.
func setIfKnown(record any, name string, value any) {
	fill(reflect.ValueOf(record).Elem(), fields{name: value})
}

func fill(target reflect.Value, value any) {
	switch value := value.(type) {
	case fields:
		if target.Kind() == reflect.Pointer {
			target.Set(reflect.New(target.Type().Elem()))
			target = target.Elem()
		}
		for name, item := range value {
			if field := target.FieldByName(name); field.IsValid() {
				fill(field, item)
			}
		}
	case []fields:
		target.Set(reflect.MakeSlice(target.Type(), len(value), len(value)))
		for index, item := range value {
			fill(target.Index(index), item)
		}
	default:
		target.Set(reflect.ValueOf(value))
	}
}

// setDevices tells Karpenter of the ResourceSlices that a Node will publish.
func setDevices(it *cloudprovider.InstanceType, devices map[string][]string) {
	if len(devices) == 0 {
		return
	}
	slices := lo.MapToSlice(devices, func(driver string, names []string) fields {
		named := lo.Map(names, func(name string, _ int) fields { return fields{"Name": unique.Make(name)} })
		return fields{"Driver": unique.Make(driver), "Pool": fields{"Name": unique.Make(it.Name)}, "Devices": named}
	})
	set := func(slices ...fields) fields { return fields{"ResourceSliceTemplates": slices} }
	// From v1.16 on, each driver has a set of its own.
	if reflect.ValueOf(it).Elem().FieldByName("DynamicResources").Kind() == reflect.Slice {
		setIfKnown(it, "DynamicResources", lo.Map(slices, func(slice fields, _ int) fields { return set(slice) }))
	} else {
		setIfKnown(it, "DynamicResources", set(slices...))
	}
}
