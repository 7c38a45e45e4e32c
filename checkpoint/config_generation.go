package checkpoint

import (
	"encoding/json"
	"math"
	"slices"
)

// Sampling holds the settings that a model's generation_config.json or CMF header
// recommends. It is zero if there are none, or they ask for greedy decoding.
type Sampling struct {
	Temperature float64
	TopP        float64 // 1 keeps every token
	TopK        int     // 0 keeps every token
}

// addGeneration adds the keys of generation_config.json to c.
func (c *Config) addGeneration(root object) {
	c.addTokens(root)
	if root.flag("do_sample", false) {
		c.Sampling = readSampling(root)
	}
}

// addTokens adds the special tokens that c lacks.
func (c *Config) addTokens(root object) {
	if c.BOS < 0 {
		c.BOS = readBOS(root)
	}
	c.EOS = appendEOS(c.EOS, root, "eos_token_id")
}

func readSampling(root object) Sampling {
	return Sampling{
		Temperature: root.number("temperature", 1, 0, math.MaxFloat32),
		TopP:        root.number("top_p", 1, 0, 1),
		// Files written for vLLM turn top-k off with -1.
		TopK: max(root.integer("top_k", 50, -1, math.MaxInt32), 0),
	}
}

func readBOS(root object) int { return root.integer("bos_token_id", -1, -1, math.MaxInt32) }

// maxEOS bounds the list, which is searched for every token.
const maxEOS = 1 << 12

// appendEOS appends the tokens of a key, a number or a list, that eos
// lacks. Some files write -1 for none.
func appendEOS(eos []int, root object, key string) []int {
	var tokens []int
	if json.Unmarshal(root.values[key], &tokens) != nil {
		tokens = []int{-1}
		root.decode(key, &tokens[0], "a token id or a list of them")
	}
	if len(tokens) > maxEOS {
		root.invalid(key, "want at most %d tokens", maxEOS)
		return eos
	}
	for _, token := range tokens {
		if token >= 0 && !slices.Contains(eos, token) {
			eos = append(eos, token)
		}
	}
	return eos
}
