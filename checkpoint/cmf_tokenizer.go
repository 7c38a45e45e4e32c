package checkpoint

func (m *cmfModel) readFile(name string) ([]byte, error) { return nil, m.lacksFile(name) }
func (m *cmfModel) config() (Config, error)              { return Config{}, m.lacksFile("arch") }
