package ir

import "fmt"

// String returns the type as WGSL spells it.
func (t Scalar) String() string {
	switch t {
	case Bool:
		return "bool"
	case I32:
		return "i32"
	case U32:
		return "u32"
	case F32:
		return "f32"
	case F16:
		return "f16"
	}
	return fmt.Sprintf("Scalar(%d)", uint8(t))
}

// String returns the type as WGSL spells it.
func (t Vector) String() string { return fmt.Sprintf("vec%d<%s>", t.Len, t.Elem) }

// String returns the type as WGSL spells it.
func (t Array) String() string {
	if t.Len == 0 {
		return fmt.Sprintf("array<%s>", t.Elem)
	}
	return fmt.Sprintf("array<%s, %d>", t.Elem, t.Len)
}

// String returns the struct's name.
func (t *Struct) String() string { return t.Name }

// String returns the type as WGSL spells it.
func (t Atomic) String() string { return fmt.Sprintf("atomic<%s>", t.Elem) }

// String returns the type as WGSL spells it, without an access mode.
func (t Pointer) String() string { return fmt.Sprintf("ptr<%s, %s>", t.Space, t.Elem) }

// String returns the type as WGSL spells it, columns before rows.
func (t Fragment) String() string {
	return fmt.Sprintf("subgroup_matrix_%s<%s, %d, %d>", t.Use, t.Elem, t.Cols, t.Rows)
}

// String returns "left", "right" or "result".
func (u FragmentUse) String() string {
	switch u {
	case Left:
		return "left"
	case Right:
		return "right"
	case Result:
		return "result"
	}
	return fmt.Sprintf("FragmentUse(%d)", uint8(u))
}

// String returns the address space as WGSL spells it.
func (s Space) String() string {
	switch s {
	case FunctionSpace:
		return "function"
	case PrivateSpace:
		return "private"
	case WorkgroupSpace:
		return "workgroup"
	case UniformSpace:
		return "uniform"
	case StorageSpace:
		return "storage"
	}
	return fmt.Sprintf("Space(%d)", uint8(s))
}
