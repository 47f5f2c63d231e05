// Sleeps for an hour, and prints how long that took by its own clock.
package main

import (
	"fmt"
	"time"
)

func main() {
	start := time.Now()
	fmt.Println("started in", start.Year())
	time.Sleep(time.Hour)
	fmt.Println(int(time.Since(start).Seconds()), time.Now().Unix())
	time.Sleep(time.Hour)
}
