package hal

// Barrier makes the next command wait for all before it. Results never need that, since
// dependencies are found from the tensors. It keeps repeats apart that are being timed.
func (c *Commands) Barrier() {
	if c.Err() == nil {
		c.hazards = append(c.hazards, everything)
	}
}

// everything stands among the hazards for an access that conflicts with any other.
var everything access
