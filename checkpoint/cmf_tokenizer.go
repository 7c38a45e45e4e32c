package checkpoint

import (
	"encoding/json"
	"math"
)

const (
	tokenizerFile       = "tokenizer.json"
	tokenizerConfigFile = "tokenizer_config.json"
)

func (m *cmfModel) readFile(name string) ([]byte, error) {
	first := m.shards[0]
	switch {
	case first.Tokenizer.Length == 0:
	case name == tokenizerFile:
		data := make([]byte, first.Tokenizer.Length)
		if err := first.readAt(data, int64(first.Tokenizer.Offset)); err != nil {
			return nil, err
		}
		return data, nil
	case name == tokenizerConfigFile:
		return m.tokenizerConfig()
	}
	return nil, m.lacksFile(name)
}

// tokenizerConfig rebuilds what a chat template needs of the file that cortiq
// converted. The header keeps only the ids of the special tokens, and templates
// want their texts.
func (m *cmfModel) tokenizerConfig() ([]byte, error) {
	config, ids := map[string]string{}, map[string]int{}
	err := m.withHeader(func(header object) {
		stated := header.child("tokenizer_config")
		if stated.has("chat_template") {
			config["chat_template"] = stated.text("chat_template", "")
		}
		ids["bos_token"], ids["pad_token"] = readBOS(stated), stated.integer("pad_token_id", -1, -1, math.MaxInt32)
		if eos := appendEOS(nil, stated, "eos_token_ids"); len(eos) > 0 {
			ids["eos_token"] = eos[0]
		}
	})
	if err != nil {
		return nil, err
	}
	texts, err := m.addedTokens()
	if err != nil {
		return nil, err
	}
	for key, id := range ids {
		if text, found := texts[id]; found {
			config[key] = text
		}
	}
	return json.Marshal(config)
}

// addedTokens returns the texts of the tokenizer's special tokens, by id.
func (m *cmfModel) addedTokens() (map[int]string, error) {
	tokenizer, err := m.readFile(tokenizerFile)
	if err != nil {
		return nil, err
	}
	var added []struct {
		ID      int    `json:"id"`
		Content string `json:"content"`
	}
	err = withObject(m.shards[0].name+": the tokenizer", tokenizer, func(root object) {
		root.decode("added_tokens", &added, "a list of tokens")
	})
	texts := map[int]string{}
	for _, token := range added {
		texts[token.ID] = token.Content
	}
	return texts, err
}
