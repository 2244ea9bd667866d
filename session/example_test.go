package session_test

import (
	"context"
	"fmt"
	"strings"

	"aner-kernel/session"
)

func Example() {
	s, err := session.New(session.Options{})
	if err != nil {
		fmt.Println(err)
		return
	}
	defer s.Close()

	output := session.Output{Print: func(text string) { fmt.Print(text) }}
	for i, code := range []string{
		"import aner.nn\nlet x = [[1, 2], [3, 4]]\nprint(x.rows(), \"rows\")",
		"x.get(2, 0)",
		"nn.matmul(x, x)",
	} {
		result := s.Execute(context.Background(), session.Cell{Code: code, Count: i + 1, Output: output})
		if result.Value != nil {
			fmt.Println(result.Value.Text)
		}
		if result.Error != nil {
			fmt.Println(strings.SplitN(result.Error.Error(), ";", 2)[0])
		}
	}
	// Output:
	// 2 rows
	// RuntimeError: row 2, column 0 is outside a 2×2 tensor
	// Tensor 2×2 Float64 on cpu
	//     0   1
	// 0   7  10
	// 1  15  22
}
