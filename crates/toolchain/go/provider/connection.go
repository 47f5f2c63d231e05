package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"sync"
	"sync/atomic"

	"sigs.k8s.io/karpenter/pkg/cloudprovider"
)

// connection carries every call to the cloud. Replies come in any order.
type connection struct {
	writing sync.Mutex
	encoder *json.Encoder
	lastID  atomic.Uint64
	waiting sync.Map // id to chan reply
}

type fields = map[string]any

type reply struct {
	ID     uint64          `json:"id"`
	Result json.RawMessage `json:"result"`
	Error  *refusal        `json:"error"`
}

type refusal struct {
	Kind    string `json:"kind"`
	Message string `json:"message"`
}

func dial(path string) (*connection, error) {
	socket, err := net.Dial("unix", path)
	if err != nil {
		return nil, err
	}
	c := &connection{encoder: json.NewEncoder(socket)}
	go c.deliver(json.NewDecoder(socket))
	return c, nil
}

// deliver ends the process when the cloud goes away, as the run is over then.
func (c *connection) deliver(decoder *json.Decoder) {
	for {
		var r reply
		must(decoder.Decode(&r), "reading from the cloud")
		if waiter, ok := c.waiting.Load(r.ID); ok {
			waiter.(chan reply) <- r
		}
	}
}

func call[Result any](ctx context.Context, c *connection, method string, params fields) (result Result, err error) {
	id, waiter := c.lastID.Add(1), make(chan reply, 1)
	c.waiting.Store(id, waiter)
	defer c.waiting.Delete(id)

	c.writing.Lock()
	err = c.encoder.Encode(fields{"id": id, "call": fields{"method": method, "params": params}})
	c.writing.Unlock()
	if err != nil {
		return result, fmt.Errorf("writing to the cloud, %w", err)
	}
	select {
	case <-ctx.Done():
		return result, ctx.Err()
	case r := <-waiter:
		if r.Error != nil {
			return result, r.Error.typed()
		}
		err = json.Unmarshal(r.Result, &result)
		return result, err
	}
}

func (r *refusal) typed() error {
	err := errors.New(r.Message)
	switch r.Kind {
	case "insufficient-capacity":
		return cloudprovider.NewInsufficientCapacityError(err)
	case "not-found":
		return cloudprovider.NewNodeClaimNotFoundError(err)
	default:
		return err
	}
}
