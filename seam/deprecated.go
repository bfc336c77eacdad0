package seam

// Lull is an earlier name.
//
// Deprecated: use [Conditions].
type Lull = Conditions

// Trigger is an earlier name.
//
// Deprecated: use [StartDecision].
type Trigger = StartDecision

// Ask is an earlier name.
//
// Deprecated: use [CompactRequest].
type Ask = CompactRequest

// Misplaced is an earlier name.
//
// Deprecated: use [AskedEarly].
const Misplaced = AskedEarly
