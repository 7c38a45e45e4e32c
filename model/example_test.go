package model_test

import (
	"context"
	"fmt"
	"log"

	"github.com/weft/weft"
	"github.com/weft/weft/model"
	"github.com/weft/weft/quant"
)

func Example() {
	ctx := context.Background()
	device, err := weft.Open()
	if err != nil {
		log.Fatal(err)
	}
	defer device.Close()

	m, err := model.Load(ctx, device, "Qwen/Qwen3-0.6B", model.LoadOptions{Quantize: quant.Affine4})
	if err != nil {
		log.Fatal(err)
	}
	question := []model.Message{{Role: "user", Content: "Why is the sky blue?"}}
	for token, err := range m.Chat(ctx, question, m.Recommended()) {
		if err != nil {
			log.Fatal(err)
		}
		fmt.Print(token.Text)
	}
}

func ExampleModel_Logits() {
	ctx := context.Background()
	device, err := weft.Open()
	if err != nil {
		log.Fatal(err)
	}
	defer device.Close()

	m, err := model.Load(ctx, device, "../testdata/checkpoints/qwen3", model.LoadOptions{})
	if err != nil {
		log.Fatal(err)
	}
	logits, err := m.Logits(ctx, []int{1, 2, 3})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(len(logits)/m.Config().Vocab, "rows of", m.Config().Vocab)
	// Output: 3 rows of 320
}
