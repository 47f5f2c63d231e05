// Reads a quantity from each line, and prints what Kubernetes makes of it: thousandths, or "invalid".
package main

import (
	"bufio"
	"fmt"
	"os"

	"k8s.io/apimachinery/pkg/api/resource"
)

func main() {
	for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
		quantity, err := resource.ParseQuantity(lines.Text())
		if err != nil {
			fmt.Println("invalid")
			continue
		}
		quantity.RoundUp(resource.Milli)
		exact := quantity.AsDec()
		fmt.Println(exact.SetScale(exact.Scale() - 3))
	}
}
