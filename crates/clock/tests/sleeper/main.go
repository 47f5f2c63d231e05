// Sleeps for ten minutes and then for an hour, and prints how long each took by its own clock.
package main

import (
	"fmt"
	"time"
)

func main() {
	fmt.Println("started in", time.Now().Year())
	for _, length := range []time.Duration{10 * time.Minute, time.Hour, time.Hour} {
		start := time.Now()
		time.Sleep(length)
		fmt.Println(int(time.Since(start).Seconds()), time.Now().Unix())
	}
}
