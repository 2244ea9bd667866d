package kernelspec_test

import (
	"fmt"
	"log"
	"os"

	"aner-kernel/kernelspec"
)

func Example() {
	prefix, err := os.MkdirTemp("", "environment")
	if err != nil {
		log.Fatal(err)
	}
	dataDir := kernelspec.PrefixDir(prefix)
	_, err = kernelspec.Install(dataDir, kernelspec.Spec{
		Name:        "aner-cuda",
		DisplayName: "Aner on CUDA",
		Argv:        []string{"/usr/local/bin/aner-kernel", "serve", "{connection_file}", "--device=cuda"},
	})
	if err != nil {
		log.Fatal(err)
	}
	for _, spec := range kernelspec.List([]string{dataDir}) {
		fmt.Println(spec.Name, "is shown as", spec.DisplayName)
	}
	_ = os.RemoveAll(prefix)
	// Output: aner-cuda is shown as Aner on CUDA
}
