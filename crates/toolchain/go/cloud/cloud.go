// Package cloud calls churnlab's fake cloud, from a provider that `churnlab scenario run --provider` has started.
// Its functions may be called concurrently. docs/your-provider.md is the guide.
package cloud

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"os"
)

// Test for these with errors.Is. Any other error is a call that failed, and may be tried again.
var (
	// ErrNoCapacity means that the offering is sold out or not on offer, or that a quota is reached.
	ErrNoCapacity = errors.New("insufficient capacity")
	// ErrNotFound means that the instance has gone, or never was.
	ErrNotFound = errors.New("not found")
)

// Flavor is a kind of machine, as the cloud lists it. The scenario decides whether its figures are true.
type Flavor struct {
	Name string `json:"name"`
	// Labels are those that its Nodes get, such as kubernetes.io/arch.
	Labels map[string]string `json:"labels"`
	// Capacity and Allocatable hold Kubernetes quantities by resource, such as "memory": "3815Mi".
	Capacity    map[string]string `json:"capacity"`
	Allocatable map[string]string `json:"allocatable"`
	Offerings   []Offering        `json:"offerings"`
}

// Offering is a way to buy a flavor.
type Offering struct {
	Zone string `json:"zone"`
	// CapacityType is "on-demand", "spot" or "reserved".
	CapacityType string `json:"capacityType"`
	// Price is per hour.
	Price float64 `json:"price"`
	// Labels are those that its Nodes get beyond the flavor's, such as the id of the zone.
	Labels map[string]string `json:"labels"`
	// Left is how many more instances a reserved offering holds.
	Left int `json:"left"`
}

// Launch asks for one instance of one offering.
type Launch struct {
	// Claim is optional, and names the NodeClaim that the instance is for. Without it, the instance belongs to the
	// first claim that takes its ID as provider id.
	Claim string `json:"claim"`
	// ID is optional. It is the provider id that the Node is to have, in your own form, and no other instance may have had it.
	ID           string `json:"id,omitempty"`
	Flavor       string `json:"flavor"`
	Zone         string `json:"zone"`
	CapacityType string `json:"capacityType"`
	// Labels and Taints are those that the Node registers with. The cloud adds its own labels, and no taint.
	Labels map[string]string `json:"labels,omitempty"`
	Taints []Taint           `json:"taints,omitempty"`
	// Token is optional. A launch with the token of an instance that exists returns that instance.
	Token string `json:"token,omitempty"`
}

// Taint is a Kubernetes taint.
type Taint struct {
	Key    string `json:"key"`
	Value  string `json:"value,omitempty"`
	Effect string `json:"effect"`
}

// Instance is a machine that exists, and is billed.
type Instance struct {
	// ID is also its Node's spec.providerID, so it must be the claim's status.providerID as it is.
	ID           string `json:"id"`
	Claim        string `json:"claim"`
	Flavor       string `json:"flavor"`
	Zone         string `json:"zone"`
	CapacityType string `json:"capacityType"`
	// Labels are those of the launch and the cloud's own.
	Labels map[string]string `json:"labels"`
	// Joined means that its Node exists.
	Joined bool `json:"joined"`
	// Interrupted means that the cloud has given notice, and will take the instance back.
	Interrupted bool `json:"interrupted"`
}

// Flavors lists what is on offer now.
func Flavors(ctx context.Context) ([]Flavor, error) {
	return call[[]Flavor](ctx, "flavors", nil)
}

// Create launches an instance. Its Node appears once it has booted.
func Create(ctx context.Context, launch Launch) (Instance, error) {
	return call[Instance](ctx, "create", launch)
}

// Get describes an instance.
func Get(ctx context.Context, id string) (Instance, error) {
	return call[Instance](ctx, "get", id)
}

// List describes every instance that Create has launched and that still exists.
func List(ctx context.Context) ([]Instance, error) {
	return call[[]Instance](ctx, "list", nil)
}

// Delete asks for an instance to go, which may take time. Once it has gone, the error is ErrNotFound.
func Delete(ctx context.Context, id string) error {
	_, err := call[any](ctx, "delete", id)
	return err
}

// call has a connection to itself, so that a slow launch holds up nothing else.
func call[Result any](ctx context.Context, method string, params any) (Result, error) {
	var reply struct {
		Result Result
		Error  *struct{ Kind, Message string }
	}
	path := os.Getenv("CHURNLAB_CLOUD")
	if path == "" {
		return reply.Result, errors.New("there is no cloud yet; call it after operator.NewOperator, under `churnlab scenario run --provider`")
	}
	socket, err := new(net.Dialer).DialContext(ctx, "unix", path)
	if err != nil {
		return reply.Result, fmt.Errorf("connecting to the cloud, %w", err)
	}
	defer socket.Close()
	defer context.AfterFunc(ctx, func() { socket.Close() })()

	err = json.NewEncoder(socket).Encode(map[string]any{"id": 1, "call": map[string]any{"method": method, "params": params}})
	if err == nil {
		err = json.NewDecoder(socket).Decode(&reply)
	}
	switch {
	case err != nil && ctx.Err() != nil:
		err = ctx.Err()
	case err != nil:
		err = fmt.Errorf("calling the cloud, %w", err)
	case reply.Error == nil:
	case reply.Error.Kind == "insufficient-capacity":
		err = fmt.Errorf("%w: %s", ErrNoCapacity, reply.Error.Message)
	case reply.Error.Kind == "not-found":
		err = fmt.Errorf("%w: %s", ErrNotFound, reply.Error.Message)
	default:
		err = errors.New(reply.Error.Message)
	}
	return reply.Result, err
}
