package hostmem

import "runtime"

// PieceBytes is how much of a large transfer one submission takes. On an H100 a submission
// costs as much as 2 MiB on the bus, and staging memory takes ten times longer to make than to send.
const PieceBytes = 4 << 20

// MaxLanes is the most that Lanes returns.
const MaxLanes = 8

// Lanes returns how many pieces of a transfer to have under way, so that the host prepares some while the device copies another.
func Lanes() int { return min(max(2, runtime.GOMAXPROCS(0)/2), MaxLanes) }
